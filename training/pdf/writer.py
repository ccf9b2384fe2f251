"""Writes PDFs object by object, so that a test decides exactly what is in one."""

import zlib

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.formats.pictures import encoded

WIDTH, HEIGHT = 300, 400
FULL_PAGE = f"q {WIDTH} 0 0 {HEIGHT} 0 0 cm /Scan Do Q "
AMOUNT = (200, 280, 100, 32)  # x, y, width and height of "120.00" on `scan()`


def scan():
    """A bill on a page of 600×800 pixels, two to the point."""
    image = Image.new("RGB", (2 * WIDTH, 2 * HEIGHT), (245, 245, 240))
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(28)
    for y, words in ((60, "Invoice 2041"), (160, "Two chairs and a table"), (280, "Total"), (500, "Name")):
        pen.text((60, y), words, (20, 20, 20), font)
    pen.text(AMOUNT[:2], "120.00", (20, 20, 20), font)
    pen.line((200, 530, 500, 530), (20, 20, 20), 1)
    return np.asarray(image)


def text(words, x=30, y=350, mode=0):
    return f"BT 0 g /F 14 Tf {mode} Tr {x} {y} Td ({words}) Tj ET "


class Pdf:
    def __init__(self):
        self.objects = {1: b"<</Type/Catalog/Pages 2 0 R>>", 2: b""}
        self.kids, self.saved, self.data, self.previous = [], {}, b"%PDF-1.7\n", ""

    def add(self, body, number=None):
        number = number or max(self.objects) + 1
        self.objects[number] = body.encode() if isinstance(body, str) else body
        return number

    def stream(self, content, entries=""):
        return self.add(f"<<{entries}/Length {len(content)}>>stream\n".encode() + content + b"\nendstream")

    def image(self, rgb, entries="", jpeg=True):
        content, coding = (encoded(rgb, quality=90), "DCT") if jpeg else (zlib.compress(rgb.tobytes()), "Flate")
        size = f"/Width {rgb.shape[1]}/Height {rgb.shape[0]}/BitsPerComponent 8"
        return self.stream(content, f"/Subtype/Image{size}/ColorSpace/DeviceRGB/Filter/{coding}Decode{entries}")

    def stencil(self, ink):
        size = f"/Width {ink.shape[1]}/Height {ink.shape[0]}"
        return self.stream(np.packbits(~ink, axis=1).tobytes(), f"/Subtype/Image{size}/ImageMask true")

    def annotation(self, entries, box, drawing, replacing=None):
        """`box` is x, y, width and height in points, and `drawing` is measured from its corner."""
        x, y, width, height = box
        look = self.stream(drawing.encode(), f"/Subtype/Form/BBox[0 0 {width} {height}]{_resources({})}")
        area = f"/Rect[{x} {y} {x + width} {y + height}]"
        return self.add(f"<</Type/Annot{entries}/F 4{area}/AP<</N {look} 0 R>>>>", replacing)

    def field(self, value, box, replacing=None):
        """A text field with a white ground, which is the form's only one."""
        drawing = f"1 g 0 0 {box[2]} {box[3]} re f {text(value, 2, 4)}"
        number = self.annotation(f"/Subtype/Widget/FT/Tx/T(name)/V({value})", box, drawing, replacing)
        self.add(f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{number} 0 R]>>>>", 1)
        return number

    def page(self, content, entries="", annotations=(), replacing=None, **objects):
        contents, annots = self.stream(content.encode()), _references(annotations)
        body = f"/Parent 2 0 R/MediaBox[0 0 {WIDTH} {HEIGHT}]/Contents {contents} 0 R/Annots[{annots}]"
        number = self.add(f"<</Type/Page{body}{_resources(objects)}{entries}>>", replacing)
        self.kids += [] if replacing else [number]
        return number

    def save(self):
        """The whole file. Saving again appends an incremental update."""
        self.add(f"<</Type/Pages/Count {len(self.kids)}/Kids[{_references(self.kids)}]>>", 2)
        data, table = bytearray(self.data), "xref\n0 1\n0000000000 65535 f \n"
        for number, body in self.objects.items():
            if self.saved.get(number) != body:
                table += f"{number} 1\n{len(data):010} 00000 n \n"
                data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
        trailer = f"trailer<</Size {max(self.objects) + 1}/Root 1 0 R{self.previous}>>\nstartxref\n{len(data)}\n%%EOF\n"
        self.saved, self.previous = dict(self.objects), f"/Prev {len(data)}"
        self.data = bytes(data) + (table + trailer).encode()
        return self.data


def scanned(content=FULL_PAGE, entries="", rgb=None):
    pdf = Pdf()
    pdf.page(content, entries, Scan=pdf.image(scan() if rgb is None else rgb))
    return pdf.save()


def _references(numbers):
    return " ".join(f"{number} 0 R" for number in numbers)


def _resources(objects):
    named = "".join(f"/{name} {number} 0 R" for name, number in objects.items())
    return f"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<<{named}>>>>"
