"""Writes the files that `make demo` screens: python -m docs.samples FOLDER

The photographs come with scikit-image: the coffee cup (Rachel Michetti, CC0), the cat (Stefan van der Walt, CC0) and
the rocket (SpaceX, public domain). The receipts, statements and payslips are generated.
"""

import sys
from pathlib import Path

import typst
from PIL import Image, ImageDraw, ImageFilter
from skimage import data

from training.applications import write_sample
from training.document.synthetic import Family

OPENING_BALANCE = 81240  # pence
ENTRIES = [
    ("Card payment, Corner Grocer", -6818),
    ("Direct debit, City Water", -4834),
    ("Card payment, Fuel Stop", -7755),
    ("Cash withdrawal, High Street", -5000),
    ("Salary, Sample Works Ltd", 125000),
    ("Standing order, rent", -67500),
    ("Card payment, Corner Grocer", -2757),
    ("Direct debit, Example Mobile", -1899),
    ("Card payment, Page Turner Books", -1462),
]
STATEMENT = """
#set page(paper: "a4")
#set document(date: none)
= Example Bank plc
Current account statement for Alex Sample, 1 to 30 November 2026

#table(
  columns: (auto, 1fr, 6em, 6em, 6em), align: (left, left, right, right, right), stroke: none,
  [*Date*], [*Description*], [*Paid out*], [*Paid in*], [*Balance*], table.hline(),
  {cells}
)

Example Bank plc is an invented bank, and this statement is a specimen.
"""


def statement(salary_shown="1,250.00"):
    """A bank statement as a PDF. The balances are those of the true salary, whatever is shown."""
    balance = OPENING_BALANCE
    cells = ["", "Opening balance", "", "", f"{balance / 100:,.2f}"]
    for index, (description, amount) in enumerate(ENTRIES):
        balance += amount
        paid = (f"{-amount / 100:,.2f}", "") if amount < 0 else ("", salary_shown)
        cells += [f"{2 + 3 * index} Nov 2026", description, *paid, f"{balance / 100:,.2f}"]
    cells += ["", "Closing balance", "", "", f"{balance / 100:,.2f}"]
    return typst.compile(STATEMENT.format(cells=", ".join(f"[{cell}]" for cell in cells)).encode())


def pasted(picture, donor, oval, corner, scale=1.0):
    """The picture, with an oval of the donor laid on it."""
    piece = donor.crop(oval)
    piece = piece.resize((round(piece.width * scale), round(piece.height * scale)))
    mask = Image.new("L", piece.size)
    ImageDraw.Draw(mask).ellipse((2, 2, piece.width - 3, piece.height - 3), 255)
    forged = picture.copy()
    forged.paste(piece, corner, mask.filter(ImageFilter.GaussianBlur(0.6)))
    return forged


def samples():
    coffee, cat, rocket = (Image.fromarray(load()) for load in (data.coffee, data.chelsea, data.rocket))
    yield "incoming/cat.jpg", cat
    yield "incoming/coffee-as-taken.jpg", coffee
    yield "incoming/coffee-with-a-second-spoon.jpg", pasted(coffee, coffee, (315, 225, 405, 330), (150, 250))
    yield "incoming/coffee-with-a-cat.jpg", pasted(coffee, cat, (90, 40, 400, 290), (420, 240), 0.52)
    yield "incoming/rocket.jpg", rocket
    shop = Family("receipt")
    for number in range(20):
        yield f"known-good/{number:02}.png", Image.fromarray(shop.page(number))
    yield "incoming/receipt.png", Image.fromarray(shop.page(20))
    yield "incoming/receipt-retyped.png", Image.fromarray(shop.edited(21, "retype")[0])
    yield "incoming/receipt-with-a-copied-word.png", Image.fromarray(shop.edited(22, "copy")[0])


def write_samples(folder):
    for name, image in samples():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(folder / name, quality=92)
    # An original's name sorts before its forgeries', since `reuse` flags the later of two files that differ.
    (folder / "incoming/statement-as-issued.pdf").write_bytes(statement())
    (folder / "incoming/statement-with-a-raised-salary.pdf").write_bytes(statement("4,250.00"))
    write_sample(folder / "application")


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]))
