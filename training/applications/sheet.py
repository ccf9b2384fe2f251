"""A page to set text on from the top down, and the files that papers and photographs are saved as."""

from __future__ import annotations

import io
from collections.abc import Sequence
from datetime import date
from random import Random

import numpy as np
import pikepdf
import pypdfium2
from PIL import ExifTags, Image, ImageFilter
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from training.applications.locales import Style
from training.applications.papers import Photo

FONTS = (("Helvetica", "Helvetica-Bold"),) * 3 + (("Times-Roman", "Times-Bold"), ("Courier", "Courier-Bold"))
COLOURS = ("#000000", "#0b4870", "#7a1426", "#14602e", "#43307a")
PRODUCERS = ("Document Composer 7", "Apache FOP Version 2.8", "iText 7.2.5", "PDFlib 9.3", "Crystal Reports")
Pairs = Sequence[tuple[str, str]]


class Sheet:
    """`y` is the baseline of the next line, in points from the top."""

    def __init__(self, style: Style, size: tuple[int, int] | None = None):
        self.style, self.buffer = style, io.BytesIO()
        self.width, self.height = size or ((612, 792) if style.country.code == "US" else (595, 842))
        self.canvas = Canvas(self.buffer, (self.width, self.height), invariant=True)
        self.fonts, self.colour = style.pick("font", FONTS), style.pick("colour", COLOURS)
        self.size = style.pick("size", (8.5, 9, 9.5, 8))
        self.step = self.size * style.pick("leading", (1.5, 1.75, 2, 1.35))
        self.left = style.pick("margin", (36, 48, 56, 30))
        self.right, self.y = self.width - self.left, 56.0

    def at(self, share: float) -> float:
        return self.left + share * (self.right - self.left)

    def text(
        self, x: float, text: str, bold: bool = False, right: bool = False, room: float = 0, scale: float = 1
    ) -> None:
        """Writes at `x`, or up to it if `right`, in smaller type if need be to fit in `room`."""
        font, size = self.fonts[bold], self.size * scale
        if room and text:
            size = min(size, room / stringWidth(text, font, 1))
        self.canvas.setFont(font, size)
        self.canvas.setFillColor(self.colour if scale > 1.2 else "#111111")
        (self.canvas.drawRightString if right else self.canvas.drawString)(x, self.height - self.y, text)

    def lines(self, x: float, lines: Sequence[str], bold: bool = False, scale: float = 1, end: float = 1) -> None:
        for line in lines:
            self.text(x, line, bold, room=self.at(end) - x, scale=scale)
            self.y += self.size * scale * 1.4

    def row(self, cells: Sequence[str], edges: Sequence[float], words: int = 1, bold: bool = False) -> None:
        """A table's row. `edges` are shares of the width. The first `words` cells are set flush left."""
        rules = self.style.pick("rules", ("none", "lines", "shaded", "grid"))
        x, wide = self.at(edges[0]), self.at(edges[-1]) - self.at(edges[0])
        low = self.height - self.y - (self.step - self.size * 0.7) / 2
        self.canvas.setStrokeColor("#b8bcc2")
        self.canvas.setLineWidth(0.4)
        if bold and rules == "shaded":
            self.canvas.setFillColor("#e4ebf2")
            self.canvas.rect(x, low, wide, self.step, stroke=0, fill=1)
        elif rules == "grid":
            self.canvas.grid([self.at(edge) for edge in edges], [low, low + self.step])
        elif rules == "lines" or bold:
            self.canvas.line(x, low, x + wide, low)
        for index, cell in enumerate(cells):
            start, end = self.at(edges[index]) + 3, self.at(edges[index + 1]) - 3
            self.text(start if index < words else end, cell, bold, index >= words, end - start - 4)
        self.y += self.step

    def fields(self, pairs: Pairs, start: float = 0, end: float = 1, way: str | None = None) -> None:
        """Labelled values: after their labels, in a column beside them, or beneath them."""
        way = way or self.style.pick("fields", ("inline", "column", "beneath", "flush"))
        x, room = self.at(start), self.at(end) - self.at(start)
        across = max(1, round(room / 170)) if way == "beneath" else 1
        for first in range(0, len(pairs), across):
            for index, (label, value) in enumerate(pairs[first : first + across]):
                if way == "inline":
                    self.text(x, f"{label}{':' * self.style.does('colons', 0.7)} {value}", room=room)
                elif way == "beneath":
                    self.text(x + index * room / across, label, scale=0.85)
                    self.y += self.size * 1.3
                    self.text(x + index * room / across, value, True, room=room / across - 12)
                    self.y -= self.size * 1.3
                else:
                    split = min(room * 0.44, 130)
                    self.text(x, label, room=split - 8)
                    self.text(x + (room if way == "flush" else split), value, right=way == "flush", room=room - split)
            self.y += self.size * (3.2 if way == "beneath" else 1.5)
        self.y += self.size

    def turn(self) -> None:
        self.canvas.showPage()
        self.y = 56

    def pdf(self, created: date) -> bytes:
        self.canvas.save()
        saved, stamp = io.BytesIO(), f"D:{created:%Y%m%d}061500Z"
        with pikepdf.open(self.buffer) as pdf:
            info = {"/Producer": self.style.pick("producer", PRODUCERS), "/CreationDate": stamp, "/ModDate": stamp}
            pdf.trailer.Info = pdf.make_indirect(pikepdf.Dictionary(info))
            pdf.save(saved, deterministic_id=True)
        return saved.getvalue()


def _pages(pdf: bytes, scale: float) -> list[Image.Image]:
    with pypdfium2.PdfDocument(pdf) as document:
        return [page.render(scale=scale).to_pil().convert("RGB") for page in document]


def _encoded(picture: Image.Image, form: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, form, **options)
    return buffer.getvalue()


def screenshot(pdf: bytes, rng: Random) -> bytes:
    """A scrolling screenshot of all the pages in a viewer, as a PNG."""
    pages = _pages(pdf, rng.uniform(1.5, 2.1))
    wide, high = pages[0].width + 24, pages[0].height + 12
    screen = Image.new("RGB", (wide, high * len(pages) + 12), "#d5d7db")
    for index, page in enumerate(pages):
        screen.paste(page, (12, 12 + index * high))
    return _encoded(screen, "PNG", compress_level=3)


def photographed(pdf: bytes, rng: Random) -> bytes:
    """A card lying a little askew on a table, as a JPEG."""
    card = _pages(pdf, 3)[0].convert("RGBA").rotate(rng.uniform(-2.5, 2.5), Image.Resampling.BICUBIC, expand=True)
    table = Image.new("RGB", (card.width + 120, card.height + 120), tuple(rng.randint(70, 140) for _ in "rgb"))
    table.paste(card, (60, 60), card)
    pixels = np.asarray(table.filter(ImageFilter.GaussianBlur(0.7)), np.float32)
    pixels *= np.linspace(rng.uniform(0.8, 1), rng.uniform(0.8, 1), table.width)[:, None]
    pixels += np.random.default_rng(rng.getrandbits(32)).normal(0, 3, (*pixels.shape[:2], 1))
    return _encoded(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), "JPEG", quality=90)


def camera_file(photo: Photo, rng: Random, jpeg: bytes | None = None) -> bytes:
    """A JPEG with the photo's capture facts. It shows the picture `jpeg`, which must have no EXIF, or else clouds."""
    if jpeg is None:
        noise = np.random.default_rng(rng.getrandbits(32))
        layers = [Image.fromarray(noise.integers(0, 256, (3 * n, 4 * n, 3), np.uint8)) for n in (1, 4, 16, 160)]
        pixels = np.average([layer.resize((640, 480)) for layer in layers], 0, (8, 4, 2, 1))
        jpeg = _encoded(Image.fromarray(pixels.astype(np.uint8)), "JPEG", quality=92)
    if photo.taken is None:
        return jpeg
    exif = Image.Exif()
    exif.update({ExifTags.Base.Make: "Example", ExifTags.Base.Model: "Phone 8"})
    capture = exif.get_ifd(ExifTags.IFD.Exif)
    capture[ExifTags.Base.DateTimeOriginal] = f"{photo.taken:%Y:%m:%d %H:%M:%S}"
    if photo.taken.tzinfo:
        capture[ExifTags.Base.OffsetTimeOriginal] = photo.taken.isoformat()[-6:]
    for tag, sides, degrees in zip((1, 3), ("NS", "EW"), photo.place or (), strict=False):
        minutes, seconds = divmod(abs(degrees) * 3600, 60)
        position = {tag: sides[degrees < 0], tag + 1: (*divmod(minutes, 60), round(seconds, 2))}
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(position)
    segment = exif.tobytes()
    return jpeg[:2] + b"\xff\xe1" + (len(segment) + 2).to_bytes(2) + segment + jpeg[2:]
