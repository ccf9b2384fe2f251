"""The words that a reader sees on a page, with their places.

An analyzer lists `WORDS` in `requires`, and calls `page.extract(WORDS)` for a list of `Word` on `page.rgb`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from tamperlens.api.extractor import Extractor
from tamperlens.toolkit.ocr import Strip, Word, read_words
from tamperlens.toolkit.pdf import PDF_OBJECTS, PdfObjects, PdfWord, Sheet

if TYPE_CHECKING:
    from tamperlens.api.page import Page

__all__ = ["WORDS", "Strip", "Word"]

FEW_WORDS = 20  # may be a stamp or a caption, on a page whose real text is a picture or drawn in outlines
MANY_SHAPES = 100
LARGE_PICTURE_SHARE = 0.5
MIN_LEGIBLE_SHARE = 0.7  # fonts that do not say which letters they draw give control codes and symbols
ASCENT = 0.85  # of the font's size; the rest lies below the baseline


def _words_of(page: Page) -> list[Word]:
    """A PDF's own visible text where it has some, and otherwise OCR. A scan's invisible text layer is never used."""
    objects = page.extract(PDF_OBJECTS)
    if objects is None or not _holds_its_text(objects):
        return read_words(page.rgb)
    return [Word(word.text, _strip(word, objects.sheet)) for word in objects.words if word.upright]


def _holds_its_text(objects: PdfObjects) -> bool:
    if not objects.complete:
        return False
    legible = sum(word.text.isprintable() and any(map(str.isalnum, word.text)) for word in objects.words)
    if legible < MIN_LEGIBLE_SHARE * sum(len(word.text) > 1 for word in objects.words):
        return False
    if len(objects.words) >= FEW_WORDS:
        return True
    width, height = objects.sheet.size
    pictured = sum(shape.area.extent for shape in objects.shapes if shape.kind == "picture")
    return len(objects.shapes) < MANY_SHAPES and pictured < LARGE_PICTURE_SHARE * width * height


def _strip(word: PdfWord, sheet: Sheet) -> Strip:
    top = word.main.baseline - ASCENT * word.size
    x, y, width, height = sheet.box(word.area._replace(top=top, bottom=top + word.size))
    length, across = (height, width) if sheet.turns % 2 else (width, height)
    return Strip(x + width / 2, y + height / 2, length, across, 90.0 * sheet.turns)


WORDS = Extractor("words", "1.1", _words_of, stored_as=list[Word], requires=(PDF_OBJECTS,))
