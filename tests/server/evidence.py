"""Files for the analyzers in evidence_plugin."""

import calendar
import io

import numpy as np
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from tests.server.evidence_plugin.evidence_analyzers import AMOUNT, COPY, UNSEEN

SIZE = (200, 150)
CHANGED_BOX = (20, 30, 40, 20)


@pytest.fixture
def facts_read(trial, monkeypatch):
    """Reads files' facts, but looks for no mirror images, which statements would pass for. Ask before the site."""
    monkeypatch.setenv("TAMPERLENS_ANALYZERS__FACTS__ENABLED", "true")
    monkeypatch.setenv("TAMPERLENS_ANALYZERS__MIRROR__ENABLED", "false")


def png(rgb, **options):
    saved = io.BytesIO()
    Image.fromarray(rgb).save(saved, "PNG", **options)
    return saved.getvalue()


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")).astype(int)


def scripted_files(site):
    return {
        "amount.png": site.png(1, red=True, mood=AMOUNT, size=SIZE),
        "copy.png": site.png(2, mood=COPY, size=SIZE),
        "form.png": site.png(3, mood=UNSEEN, size=SIZE),
    }


def photograph(site, seed, taken):
    """A picture that says when and where it was taken, and with what."""
    exif = Image.Exif()
    exif[0x010F], exif[0x0110] = "Acme", "Pocket 7"
    exif[0x8769], exif[0x8825] = {0x9003: taken}, {1: "N", 2: (51.0, 30.0, 0.0), 3: "W", 4: (0.0, 7.0, 30.0)}
    return site.png(seed, exif=exif)


def statement(month, opening, pages=1, password=None):
    """A bank statement for a month of 2026, on each of whose pages four payments of 25.00 leave the account."""
    pdf, name, balance = io.BytesIO(), calendar.month_name[month], opening
    canvas = Canvas(pdf, (595, 400), encrypt=password)

    def row(y, *cells):
        for x, cell in zip((40, 150, 440, 550), cells, strict=False):
            (canvas.drawString if x < 400 else canvas.drawRightString)(x, y, cell)

    row(370, "Harbour Bank"), row(350, "Bank statement"), row(330, "Account number 12345678")
    row(310, f"Statement period 1 {name} 2026 to {calendar.monthrange(2026, month)[1]} {name} 2026")
    row(280, "Opening balance", "", "", f"{opening:,.2f}")
    row(260, "Closing balance", "", "", f"{opening - 100 * pages:,.2f}")
    for number in range(1, pages + 1):
        row(220, "Date", "Description", "Paid out", "Balance")
        for line, shop in enumerate(("Baker", "Grocer", "Garage", "Chemist")):
            balance -= 25
            row(
                200 - 20 * line,
                f"{min(number, 28)} {name[:3]} 2026",
                f"Card payment {shop}",
                "25.00",
                f"{balance:,.2f}",
            )
        canvas.showPage()
    canvas.save()
    return pdf.getvalue()


def statements():
    """Three that leave out March. February follows on from January, but April does not from February."""
    return {"january.pdf": statement(1, 2000), "february.pdf": statement(2, 1900), "april.pdf": statement(4, 5000)}


def related_pair(site):
    """Screens a ramp of grey, and in another case its mirror image with a white patch. Gives both cases."""
    ramp = np.tile(np.linspace(40, 180, SIZE[0]).astype(np.uint8)[None, :, None], (SIZE[1], 1, 3))
    changed, (x, y, width, height) = ramp[:, ::-1].copy(), CHANGED_BOX
    changed[y : y + height, x : x + width] = 255
    first = site.screened({"first.png": png(ramp)}, reference="CLM-1", party="Harbour Stores")
    return first, site.screened({"second.png": png(changed)}, reference="CLM-2", party="Corner Shop")
