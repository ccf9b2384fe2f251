"""The words that a reader sees on a page, with their places.

An analyzer lists `WORDS` in `requires`, and calls `page.extract(WORDS)` for a list of `Word` on `page.rgb`.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from tamperlens.api.extractor import Extractor
from tamperlens.toolkit import boxes
from tamperlens.toolkit.ocr import Strip, Word, read_words
from tamperlens.toolkit.pdf import PDF_OBJECTS, Area, PdfWord, Sheet
from tamperlens.toolkit.pdf.model import MANY_DRAWN_WORDS

if TYPE_CHECKING:
    from tamperlens.api.page import Page

__all__ = ["WORDS", "Strip", "Word"]

DRAWN_SHARE = 0.25  # of the words that are text; fewer are in logos and slogans
MIN_DRAWN = 8
REGION_MARGIN = 30  # points, for the short words and large headings beside them
ASCENT = 0.85  # of the font's size; the rest lies below the baseline


def _words_of(page: Page) -> list[Word]:
    """A PDF's own visible text where it has some, and otherwise OCR. A scan's invisible text layer is never used."""
    objects = page.extract(PDF_OBJECTS)
    if objects is None or not (objects.born_digital and objects.legible):
        return read_words(page.rgb)
    words = [Word(word.text, _strip(word, objects.sheet)) for word in objects.words if word.upright]
    if len(objects.drawn_words) < min(max(MIN_DRAWN, DRAWN_SHARE * len(words)), MANY_DRAWN_WORDS):
        return words
    rest = page.rgb.copy()
    for word in objects.words:
        rest[boxes.slices(boxes.grown(word.box, 2, rest.shape))] = page.rgb[word.box[1], max(0, word.box[0] - 3)]
    x, y, *_ = region = objects.sheet.box(Area.around(objects.drawn_words).grown(REGION_MARGIN))
    drawn = read_words(rest[boxes.slices(region)])
    return words + [replace(it, strip=replace(it.strip, x=it.strip.x + x, y=it.strip.y + y)) for it in drawn]


def _strip(word: PdfWord, sheet: Sheet) -> Strip:
    top = word.main.baseline - ASCENT * word.size
    x, y, width, height = sheet.box(word.area._replace(top=top, bottom=top + word.size))
    length, across = (height, width) if sheet.turns % 2 else (width, height)
    return Strip(x + width / 2, y + height / 2, length, across, 90.0 * sheet.turns)


WORDS = Extractor("words", "2.0", _words_of, stored_as=list[Word], requires=(PDF_OBJECTS,))
