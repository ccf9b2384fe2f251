"""Changes one amount on a PDF's first page, in the ways that editors and scripts do."""

import ctypes
import random
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pypdfium2 as pdfium
from PIL import Image, ImageDraw, ImageFont
from pypdf.annotations import FreeText, Rectangle
from pypdfium2 import raw
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from training.pdf import handling
from training.pdf.drawing import annotated, appended, merged, saved, text, with_appearance

AMOUNT = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[.,]?\d{3})*[.,]\d\d(?![\d%]|[.,/]\d| %)")
registerFont(TTFont("Vera", "Vera.ttf"))


class Impossible(Exception):
    """This page does not lend itself to this edit."""


@dataclass(frozen=True)
class Target:
    """An amount, found without the analyzer's help. Coordinates are the page's own."""

    data: bytes
    indices: list[int]
    was: str
    now: str
    left: float
    right: float
    baseline: float
    size: float
    colour: tuple[float, ...]
    paper: tuple[float, ...]

    @property
    def patch(self) -> tuple[float, float, float, float]:
        return self.left - 0.4, self.baseline - 0.2 * self.size, self.right + 0.4, self.baseline + 0.8 * self.size

    @property
    def outline(self) -> str:
        left, bottom, right, top = self.patch
        return f"{left} {bottom} {right - left} {top - bottom} re "

    @property
    def cover(self) -> str:
        return "{} {} {} rg {}f ".format(*self.paper, self.outline)

    def typed(self, words: str, right: float) -> str:
        left = right - stringWidth(words, "Helvetica", self.size)
        return text(words, left, self.baseline, self.size, "{} {} {} rg".format(*self.colour))


def target_in(data: bytes, rng: random.Random) -> Target:
    with pdfium.PdfDocument(data) as document:
        page = document[0]
        characters = page.get_textpage()
        letters, indices = _letters(characters)
        found = list(AMOUNT.finditer(letters))
        if not found or page.get_rotation():
            raise Impossible
        match = rng.choice(found)
        places, was = indices[match.start() : match.end()], match[0]
        first = places[0]
        x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
        raw.FPDFText_GetCharOrigin(characters, first, x, y)
        raw.FPDFText_GetMatrix(characters, first, matrix)
        size = abs(raw.FPDFText_GetFontSize(characters, first) * matrix.d)
        right = characters.get_charbox(places[-1], loose=True)[2]
        if not (4 < size < 40 and right > x.value):
            raise Impossible
        colour = [ctypes.c_uint() for _ in "rgba"]
        raw.FPDFText_GetFillColor(characters, first, *colour)
        crop = np.subtract((x.value, y.value - 1, right, y.value + size), page.get_bbox()) * (1, 1, -1, -1)
        if crop.min() < 0:
            raise Impossible
        shown = page.render(2, crop=tuple(crop)).to_pil().convert("RGB")
        _, paper = max(shown.getcolors(shown.width * shown.height))
    # A digit that the page has already is in its fonts' subsets.
    now = (
        rng.choice(
            sorted(set("".join(other[0] for other in found)) - set(f".,0{was[0]}")) or ["9" if was[0] != "9" else "8"]
        )
        + was[1:]
    )
    colours = (tuple(level / 255 for level in levels) for levels in ([c.value for c in colour[:3]], paper))
    return Target(data, places, was, now, x.value, right, y.value, round(size, 2), *colours)


def _letters(characters: pdfium.PdfTextPage) -> tuple[str, list[int]]:
    """The page's text, and PDFium's index of each letter. Its own line breaks can fall inside a word."""
    letters, indices, end = "", [], (0.0, 0.0)
    for at in range(characters.count_chars()):
        if not raw.FPDFText_IsGenerated(characters, at):
            left, bottom, right, _ = characters.get_charbox(at, loose=True)
            gap = " " * (abs(left - end[0]) > 1.5 or abs(bottom - end[1]) > 2)
            letters += gap + chr(raw.FPDFText_GetUnicode(characters, at))
            indices += [at] * (len(gap) + 1)
            end = right, bottom
    return letters, indices


def covered(target: Target) -> bytes:
    return appended(target.data, target.cover + target.typed(target.now, target.right))


def covered_by_overlay(target: Target) -> bytes:
    def draw(canvas: Canvas) -> None:
        canvas.addLiteral(target.cover)
        canvas.setFillColorRGB(*target.colour)
        canvas.setFont("Vera", 0.9 * target.size)
        canvas.drawString(target.left, target.baseline, target.now)

    return merged(target.data, draw)


def covered_by_picture(target: Target) -> bytes:
    left, bottom, right, top = target.patch
    paper, ink = (tuple(round(255 * level) for level in colour) for colour in (target.paper, target.colour))
    picture = Image.new("RGB", (round(4 * (right - left)), round(4 * (top - bottom))), paper)
    ImageDraw.Draw(picture).text((0, -target.size / 2), target.now, ink, ImageFont.load_default(3.6 * target.size))
    return merged(
        target.data, lambda canvas: canvas.drawImage(ImageReader(picture), left, bottom, right - left, top - bottom)
    )


def clipped(target: Target) -> bytes:
    hole = f"q 0 0 9999 9999 re {target.outline} W* n"
    return appended(target.data, target.typed(target.now, target.right), before=hole)


def under_annotation(target: Target) -> bytes:
    return with_appearance(target.data, "FreeText", target.patch, target.cover + target.typed(target.now, target.right))


def under_bare_annotations(target: Target) -> bytes:
    paper = "".join(f"{round(255 * level):02x}" for level in target.paper)
    typed = FreeText(text=target.now, rect=target.patch, font_size=f"{target.size}pt", border_color=None)
    return annotated(target.data, Rectangle(target.patch, interior_color=paper), typed, incremental=True)


def digit_typed_beside(target: Target) -> bytes:
    with pdfium.PdfDocument(target.data) as document:
        _, bottom, _, top = target.patch
        if (
            document[0]
            .get_textpage()
            .get_text_bounded(target.left - 0.7 * target.size, bottom, target.left - 0.5, top)
            .strip()
        ):
            raise Impossible
    return appended(target.data, target.typed(target.now[0], target.left))


def retyped(target: Target) -> bytes:
    return appended(_rewritten(target, ""), target.typed(target.now, target.right))


def retyped_as_comment(target: Target) -> bytes:
    left, bottom, right, top = target.patch
    area = (left - target.size, bottom, right, top)
    return with_appearance(_rewritten(target, ""), "FreeText", area, target.typed(target.now, target.right))


def retyped_then_printed(target: Target) -> bytes:
    return handling.printed_by_cairo(retyped(target))


def covered_then_compressed(target: Target) -> bytes:
    return handling.compressed_by_ghostscript(covered(target))


def retyped_in_own_font(target: Target) -> bytes:
    """The old text is removed, and the new has its font object, size, colour and place, but is drawn last."""
    return _rewritten(target, "", add=True)


def changed_in_place(target: Target) -> bytes:
    return _rewritten(target, target.now)


def lengthened_in_place(target: Target) -> bytes:
    return _rewritten(target, target.now[0] + target.was)


def _rewritten(target: Target, instead: str, *, add: bool = False) -> bytes:
    """With PDFium, which writes the page's content afresh."""
    with pdfium.PdfDocument(target.data) as document:
        page = document[0]
        characters = page.get_textpage()
        owners = [characters.get_textobj(at) for at in target.indices]
        addresses = [owner and ctypes.addressof(owner.raw.contents) for owner in owners]
        top_level = {ctypes.addressof(item.raw.contents): item for item in page.get_objects(max_depth=1)}
        if not set(addresses) <= top_level.keys():
            raise Impossible
        parts = [owners[addresses.index(address)].extract() for address in dict.fromkeys(addresses)]
        first, *others = (top_level[address] for address in dict.fromkeys(addresses))
        before, _, after = "".join(part.strip("\r\n") for part in parts).partition(target.was)
        if len(after.strip()) > len("EUR") or "  " in before:  # what follows would move
            raise Impossible
        characters.close()
        if add:
            _add_like(first, target, page)
        if rest := (before + instead + after if instead else before).rstrip():
            _set_text(first, rest)
        for item in others + [first] * (not rest):
            page.remove_obj(item)
            item.close()
        page.gen_content()
        data = saved(document)
    with pdfium.PdfDocument(data) as document:
        if (target.now if add else instead) not in _letters(document[0].get_textpage())[0]:
            raise Impossible  # the font lacks a digit
    return data


def _add_like(model: pdfium.PdfObject, target: Target, page: pdfium.PdfPage) -> None:
    size, matrix = ctypes.c_float(), model.get_matrix()
    raw.FPDFTextObj_GetFontSize(model, size)
    added = raw.FPDFPageObj_CreateTextObj(page.pdf, raw.FPDFTextObj_GetFont(model), size)
    _set_text(added, target.now)
    raw.FPDFPageObj_SetFillColor(added, *(round(255 * level) for level in target.colour), 255)
    raw.FPDFPageObj_Transform(added, matrix.a, matrix.b, matrix.c, matrix.d, target.left, target.baseline)
    raw.FPDFPage_InsertObject(page, added)


def _set_text(item: object, words: str) -> None:
    buffer = ctypes.create_string_buffer(f"{words}\0".encode("utf-16-le"))
    raw.FPDFText_SetText(item, ctypes.cast(buffer, raw.FPDF_WIDESTRING))


Forgery = Callable[[Target], bytes]
USUAL: list[Forgery] = [
    covered,
    covered_by_overlay,
    covered_by_picture,
    covered_then_compressed,
    clipped,
    under_annotation,
    under_bare_annotations,
    digit_typed_beside,
    retyped,
    retyped_as_comment,
    retyped_then_printed,
]
CAREFUL: list[Forgery] = [retyped_in_own_font, lengthened_in_place, changed_in_place]
