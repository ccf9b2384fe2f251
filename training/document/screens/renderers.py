"""Draws a design or a PDF with the text renderers that real screenshots come from."""

from __future__ import annotations

import html
import io
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2
from PIL import Image, ImageDraw

from training.document.screens.designs import Design
from training.document.synthetic.artwork import Typeface

DIGIT_HEIGHT = 0.71  # of a font's size, roughly
PDF_RENDERERS = ("pdfium", "pdfium-lcd", "poppler", "cairo")
_NUMBER = re.compile(r"\d(?:[.,]?\d)*")
_CHARACTER_EDGES = """[...document.querySelectorAll('text')].map(text => {
    const count = text.getNumberOfChars();
    const starts = [...Array(count).keys()].map(at => text.getStartPositionOfChar(at).x);
    return [...starts, text.getEndPositionOfChar(count - 1).x];
})"""


@dataclass(frozen=True)
class PrintedNumber:
    """A number on a screenshot. `edges` holds the x of each character's left side, then of the last one's right."""

    text: str
    edges: np.ndarray
    baseline: float
    height: float
    typeface: Typeface | None = None


@dataclass(frozen=True)
class Screenshot:
    rgb: np.ndarray
    numbers: Sequence[PrintedNumber]


def _numbers_in(design: Design, edges: Sequence[Sequence[float]]) -> Iterator[PrintedNumber]:
    for run, places in zip(design.texts, edges, strict=True):
        _, top, _, bottom = run.style.typeface.sized(100).getbbox("1")
        height = (bottom - top) / 100 * run.style.size
        for found in _NUMBER.finditer(run.text):
            own = np.array(places[found.start() : found.end() + 1])
            yield PrintedNumber(found[0], own, run.baseline, height, run.style.typeface)


def drawn_by_pillow(design: Design) -> Screenshot:
    """Hinted glyphs on whole pixels."""
    image, edges = Image.new("RGB", (design.width, design.height), design.ground), []
    pen = ImageDraw.Draw(image)
    for fill in design.fills:
        pen.rounded_rectangle(fill.sides, fill.radius, fill.colour)
    for run in design.texts:
        font = run.style.typeface.sized(run.style.size)
        left = round(run.x - run.anchor * font.getlength(run.text))
        pen.text((left, round(run.baseline)), run.text, run.style.colour, font, anchor="ls")
        edges.append(left + np.cumsum([0, *map(font.getlength, run.text)]))
    return Screenshot(np.asarray(image), list(_numbers_in(design, edges)))


def drawn_by_browser(design: Design, tab: Any, hinted: bool) -> Screenshot:
    """Chromium's rendering, in a Playwright page that may read the fonts' files."""
    faces = {run.style.typeface.path for run in design.texts if run.style.typeface.path}
    css = "".join(f"@font-face{{font-family:'{path.stem}';src:url('{path.resolve().as_uri()}')}}" for path in faces)
    css += f"body{{margin:0;background:rgb{design.ground}}}text{{white-space:pre}}"
    css += "" if hinted else "text{text-rendering:geometricPrecision}"
    shapes = [
        f'<rect x="{left}" y="{top}" width="{right - left}" height="{bottom - top}" rx="{fill.radius}" '
        f'fill="rgb{fill.colour}"/>'
        for fill in design.fills
        for left, top, right, bottom in [fill.sides]
    ]
    shapes += [
        f'<text x="{run.x}" y="{run.baseline}" font-size="{run.style.size}" fill="rgb{run.style.colour}" '
        f'font-family="{Path(run.style.typeface.path or "").stem}" '
        f'text-anchor="{["start", "middle", "end"][int(2 * run.anchor)]}">{html.escape(run.text)}</text>'
        for run in design.texts
    ]
    tab.set_viewport_size({"width": design.width, "height": design.height})
    tab.set_content(f'<style>{css}</style><svg width="{design.width}" height="{design.height}">{"".join(shapes)}</svg>')
    tab.evaluate("Promise.all([...document.fonts].map(font => font.load())).then(() => 0)")
    rgb = np.asarray(Image.open(io.BytesIO(tab.screenshot())).convert("RGB"))
    return Screenshot(rgb, list(_numbers_in(design, tab.evaluate(_CHARACTER_EDGES))))


def drawn_as_pdf(design: Design, renderer: str) -> Screenshot:
    """The design as a PDF, drawn by one of `PDF_RENDERERS`."""
    from reportlab.pdfbase import pdfmetrics, ttfonts
    from reportlab.pdfgen.canvas import Canvas

    stream, edges = io.BytesIO(), []
    canvas = Canvas(stream, (design.width, design.height))
    canvas.setFillColorRGB(*np.divide(design.ground, 255))
    canvas.rect(0, 0, design.width, design.height, stroke=0, fill=1)
    for fill in design.fills:
        left, top, right, bottom = fill.sides
        canvas.setFillColorRGB(*np.divide(fill.colour, 255))
        canvas.roundRect(left, design.height - bottom, right - left, bottom - top, fill.radius, stroke=0, fill=1)
    for run in design.texts:
        name = str(run.style.typeface.path or "Helvetica")
        if run.style.typeface.path and name not in pdfmetrics.getRegisteredFontNames():
            pdfmetrics.registerFont(ttfonts.TTFont(name, name))
        advances = np.cumsum([0, *(pdfmetrics.stringWidth(each, name, run.style.size) for each in run.text)])
        edges.append(run.x - run.anchor * advances[-1] + advances)
        canvas.setFillColorRGB(*np.divide(run.style.colour, 255))
        canvas.setFont(name, run.style.size)
        canvas.drawString(edges[-1][0], design.height - run.baseline, run.text)
    canvas.save()
    return Screenshot(_rasterised(stream.getvalue(), 1, renderer), list(_numbers_in(design, edges)))


def first_page_of(pdf: Path, dpi: float, renderer: str) -> Screenshot:
    """A real PDF's first page, drawn by one of `PDF_RENDERERS`."""
    data, scale, numbers = pdf.read_bytes(), dpi / 72, []
    page = pypdfium2.PdfDocument(data)[0]
    text, (left, _, _, top) = page.get_textpage(), page.get_cropbox()
    characters = "".join(chr(pypdfium2.raw.FPDFText_GetUnicode(text, at)) for at in range(text.count_chars()))
    for found in _NUMBER.finditer(characters) if page.get_rotation() == 0 else ():
        cells = np.array([text.get_charbox(at, loose=True) for at in range(*found.span())])
        _, low, _, high = text.get_charbox(found.start())
        edges = (np.append(cells[:, 0], cells[-1, 2]) - left) * scale
        if found[0].isascii() and (np.diff(edges) > 0).all():
            numbers.append(PrintedNumber(found[0], edges, (top - low) * scale, (high - low) * scale * 0.98))
    return Screenshot(_rasterised(data, scale, renderer), numbers)


def _rasterised(pdf: bytes, scale: float, renderer: str) -> np.ndarray:
    if renderer.startswith("pdfium"):
        mode = "lcd" if renderer == "pdfium-lcd" else None
        image = pypdfium2.PdfDocument(pdf)[0].render(scale, optimize_mode=mode).to_pil()
    else:
        program = ["pdftoppm"] if renderer == "poppler" else ["pdftocairo", "-png"]
        output = [] if renderer == "poppler" else ["-"]
        command = [*program, "-cropbox", "-singlefile", "-r", str(72 * scale), "-", *output]
        image = Image.open(io.BytesIO(subprocess.run(command, input=pdf, capture_output=True, check=True).stdout))
    return np.asarray(image.convert("RGB"))
