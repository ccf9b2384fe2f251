"""A small statement, written operator by operator so that a test can change exactly one thing in it."""

import io

import pikepdf
from reportlab.pdfbase.pdfmetrics import stringWidth

ROWS = [
    ("Opening balance", "310.00"),
    ("Salary", "1,250.00"),
    ("Corner shop", "18.40"),
    ("Rent", "640.00"),
    ("Fuel", "52.15"),
    ("Closing balance", "849.45"),
]
RIGHT, TOP, STEP = 500, 700, 20
SALARY_Y = TOP - STEP
PATCH = f"1 g {RIGHT - 40} {SALARY_Y - 2} 41 11 re f "
FONTS = {"F": "Helvetica", "Copy": "Helvetica", "Bold": "Helvetica-Bold", "Other": "Times-Roman"}


def text(words, x, y, font="F", size=10, colour="0 g"):
    return f"BT {colour} /{font} {size} Tf {x} {y} Td ({words}) Tj ET "


def amount(words, y=SALARY_Y, font="F", size=10, colour="0 g"):
    return text(words, RIGHT - stringWidth(words, FONTS[font], size), y, font, size, colour)


def drawing(salary=None, rows=ROWS, customer="Alex Sample"):
    """The page's content, with `salary` in place of the operators that draw that amount."""
    content = text("Example Bank statement of account", 40, 780, "Bold", 16) + text(customer, 40, 750)
    for number, (name, value) in enumerate(rows):
        y = TOP - STEP * number
        content += text(name, 40, y) + (amount(value, y) if salary is None or name != "Salary" else salary)
    return content + text("Please pay into the account EX12345678 and quote your name on each payment", 40, 300)


def pdf_of(content, producer="Statement Engine 4", fonts=FONTS, rotate=0, attached=None, then=None):
    """`then` may change the PDF and its page before it is saved."""
    pdf, names = pikepdf.new(), pikepdf.Name
    page = pdf.add_blank_page(page_size=(595, 842))
    page.Contents, page.Rotate, pdf.docinfo["/Producer"] = pdf.make_stream(content.encode()), rotate, producer
    for name, base in fonts.items():
        font = pikepdf.Dictionary(Type=names.Font, Subtype=names.Type1, BaseFont=names(f"/{base}"))
        page.add_resource(pdf.make_indirect(font), names.Font, names(f"/{name}"))
    if attached:
        pdf.attachments["factur-x.xml"] = attached.encode()
    if then:
        then(pdf, page)
    pdf.save(saved := io.BytesIO())
    return saved.getvalue()
