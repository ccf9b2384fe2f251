"""Reads a place again before anyone is accused of what the first reading may have made up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import median

from tamperlens import Page
from tamperlens.toolkit.ocr import read_again
from tamperlens.toolkit.pdf import PDF_OBJECTS
from tamperlens.toolkit.text.numbers import digits
from tamperlens.toolkit.text.rows import Span, plain
from tamperlens.toolkit.words import Word

SURE = 0.9
SURE_AGAIN = 0.8
WORN_SHARE, WORN_COUNT = 0.06, 2  # a page with more doubtful numbers than both of these has worn print
WIDE_MARGIN = 2.0  # in heights


class SecondLook:
    """Checks what OCR read on some pages. A PDF's own text needs no check."""

    def __init__(self, pages: Sequence[Sequence[Word]], load: Callable[[int], Page]) -> None:
        self._worn = [_is_worn(words) for words in pages]
        self._load = lru_cache(maxsize=1)(load)

    def confirms(self, span: Span, essence: Callable[[str], str] = digits, min_confidence: float = SURE_AGAIN) -> bool:
        """Whether every further reading is sure of the same `essence`, such as the same digits."""
        if span.confidence is None:
            return True
        first = essence("".join(token.text for token in span.tokens))
        readings = self._read(span, 0)
        agreed = bool(readings) and all(essence(text) == first for text, _ in readings)
        return agreed and median(confidence for _, confidence in readings) >= min_confidence

    def finds_around(self, span: Span, wanted: str) -> bool:
        """Whether these digits appear once more of the line is taken in, as when a word was cut short."""
        if span.confidence is None:
            return False
        near = span.row.text[max(0, span.start - len(wanted)) : span.start + len(span.text) + len(wanted)]
        readings = (text for margin in (WIDE_MARGIN, 0) for text, _ in self._read(span, margin))
        return wanted in digits(near) or any(wanted in digits(text) for text in readings)

    def is_covered(self, span: Span, wanted: str) -> bool:
        """Whether a PDF has these digits out of sight above a place, as when a browser prints its header over a row."""
        objects = self._load(span.page).extract(PDF_OBJECTS) if span.confidence is None else None
        hidden = (*objects.hidden, *objects.overprinted) if objects else ()
        return any(digits(it.text) == wanted and it.box[1] + it.box[3] <= span.box[1] for it in hidden)

    def is_worn(self, page: int) -> bool:
        """Whether the print is faded or broken, so that a digit may have lost strokes without looking doubtful."""
        return self._worn[page]

    def _read(self, span: Span, margin: float) -> list[tuple[str, float]]:
        readings = read_again(self._load(span.page).rgb, span.strip.grown(margin, 0))
        return [(plain(it.text), it.confidence or 0.0) for it in readings]


def _is_worn(words: Sequence[Word]) -> bool:
    confidences = [it.confidence for it in words if it.confidence is not None and digits(it.text)]
    return sum(it < SURE for it in confidences) > max(WORN_COUNT, WORN_SHARE * len(confidences))
