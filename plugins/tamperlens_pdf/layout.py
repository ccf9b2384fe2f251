"""A page's numbers, and what stands beside, above and below each."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tamperlens.toolkit.pdf import Area, PdfObjects, PdfWord, Run, Shape
from tamperlens.toolkit.text.currencies import is_currency
from tamperlens.toolkit.text.numbers import is_amount, is_number

# Distances are shares of the font's size.
SAME_LINE = 0.45
SPACE = 0.65
COLUMN_REACH = 25
MAX_PEERS = 6
BENEATH = 0.9  # the share of a text's area that its background holds
WHITE = (255, 255, 255)
_GROUP = re.compile(r"[^\d.,]{0,3}\d{1,3}[.,]?")


@dataclass(frozen=True, eq=False)
class Phrase:
    """Words that are read as one thing, as a rule a number such as "1 250,00 €"."""

    words: tuple[PdfWord, ...]

    @cached_property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @cached_property
    def area(self) -> Area:
        return self.words[0].area if len(self.words) == 1 else Area.around(word.area for word in self.words)

    @cached_property
    def runs(self) -> list[Run]:
        """Those that hold digits, if any do. A currency's sign often comes from another font."""
        runs = [run for word in self.words for run in word.runs]
        return [run for run in runs if any(map(str.isdecimal, run.text))] or runs

    @cached_property
    def latest(self) -> Run:
        """The digits that were drawn last, which are an editor's if any are."""
        return max(self.runs, key=lambda run: run.order)

    @cached_property
    def is_amount(self) -> bool:
        return is_amount(self.text) or any(is_amount(word.text) for word in self.words)


class Layout:
    """Answers questions about the upright words of one page."""

    def __init__(self, objects: PdfObjects) -> None:
        self.objects = objects
        self.words = sorted((word for word in objects.words if word.upright), key=lambda word: word.main.baseline)
        self._baselines = [word.main.baseline for word in self.words]
        self.runs = sorted((run for word in objects.words for run in word.runs), key=lambda run: run.order)
        self._orders = [run.order for run in self.runs]

    @cached_property
    def numbers(self) -> list[Phrase]:
        return [Phrase(tuple(words)) for line in self._lines() for words in _numbers_in(line)]

    @cached_property
    def amounts(self) -> list[Phrase]:
        return sorted((phrase for phrase in self.numbers if phrase.is_amount), key=lambda found: found.latest.baseline)

    @cached_property
    def runs_by_font(self) -> dict[int, list[Run]]:
        found = defaultdict(list)
        for run in self.runs:
            found[run.font.number].append(run)
        return found

    @cached_property
    def sizes(self) -> Counter[float]:
        return Counter(run.size for run in self.runs)

    @cached_property
    def colours(self) -> Counter[tuple[int, int, int]]:
        return Counter(run.colour for run in self.runs)

    @cached_property
    def ends(self) -> Counter[int]:
        """How many amounts end at each whole point across the page."""
        return Counter(round(phrase.area.right) for phrase in self.amounts)

    def line_at(self, baseline: float, size: float) -> list[PdfWord]:
        reach = SAME_LINE * size
        return self.words[
            bisect_left(self._baselines, baseline - reach) : bisect_right(self._baselines, baseline + reach)
        ]

    def beside(self, phrase: Phrase) -> list[PdfWord]:
        """The other words of its line, the nearest first."""
        area = phrase.area
        others = [word for word in self.line_at(phrase.latest.baseline, phrase.latest.size) if word not in phrase.words]
        return sorted(others, key=lambda word: max(word.area.left - area.right, area.left - word.area.right))

    def column_of(self, phrase: Phrase) -> list[Phrase]:
        """The amounts above and below it, the nearest first."""
        lefts, rights, baselines = self._amount_places
        distances = np.abs(baselines - phrase.latest.baseline) / phrase.latest.size
        near = (distances > SAME_LINE) & (distances < COLUMN_REACH)
        found = np.flatnonzero(near & (lefts < phrase.area.right) & (rights > phrase.area.left))
        return [self.amounts[at] for at in found[np.argsort(distances[found], kind="stable")][:MAX_PEERS]]

    def drawn_between(self, first: int, last: int) -> int:
        """How many runs are drawn after the order `first` and before `last`."""
        return max(0, bisect_left(self._orders, last) - bisect_right(self._orders, first))

    def drawn_before(self, order: int) -> Run | None:
        at = bisect_left(self._orders, order)
        return self.runs[at - 1] if at else None

    def drawn_after(self, order: int, count: int) -> list[Run]:
        at = bisect_right(self._orders, order)
        return self.runs[at : at + count]

    def shapes_at(self, area: Area, share: float) -> list[Shape]:
        """The shapes whose bounds hold this share of the area, in drawing order."""
        lows, highs = self._shape_bounds[:, :2], self._shape_bounds[:, 2:]
        shared = (np.minimum(highs, area[2:]) - np.maximum(lows, area[:2])).clip(0).prod(axis=1)
        return [self.objects.shapes[at] for at in np.flatnonzero(shared > share * area.extent)]

    def paper_under(self, area: Area, order: int) -> tuple[int, int, int] | None:
        """The colour of what is drawn there before `order`, or None for a picture."""
        below = [shape for shape in self.shapes_at(area, BENEATH) if shape.order < order and shape.kind != "line"]
        return below[-1].colour if below else WHITE

    @cached_property
    def _shape_bounds(self) -> np.ndarray:
        return np.reshape([shape.area for shape in self.objects.shapes], (-1, 4))

    @cached_property
    def _amount_places(self) -> np.ndarray:
        return np.reshape([(one.area.left, one.area.right, one.latest.baseline) for one in self.amounts], (-1, 3)).T

    def _lines(self) -> Iterator[list[PdfWord]]:
        start = 0
        while start < len(self.words):
            first = self.words[start]
            end = bisect_right(self._baselines, first.main.baseline + SAME_LINE * first.size, lo=start + 1)
            yield sorted(self.words[start:end], key=lambda word: word.area.left)
            start = end


def colour_distance(one: Sequence[int], other: Sequence[int]) -> int:
    return max(abs(a - b) for a, b in zip(one, other, strict=True))


def _numbers_in(line: list[PdfWord]) -> Iterator[list[PdfWord]]:
    """Each number of a line, with the groups of digits and the currency that belong to it."""
    at = 0
    while at < len(line):
        if not is_number(line[at].text):
            at += 1
            continue
        start, end = at, at + 1
        while end < len(line) and _close(line[end - 1], line[end]) and _continues(line[end - 1], line[end]):
            end += 1
        if start and _is_sign(line[start - 1].text) and _close(line[start - 1], line[start]):
            start -= 1
        elif end < len(line) and _is_sign(line[end].text) and _close(line[end - 1], line[end]):
            end += 1
        yield line[start:end]
        at = end


def _close(left: PdfWord, right: PdfWord) -> bool:
    return right.area.left - left.area.right < SPACE * min(left.size, right.size)


def _continues(left: PdfWord, right: PdfWord) -> bool:
    """Whether the right word is more of the same number: a group of thousands, or digits that were put there later."""
    if not is_number(right.text):
        return False
    apart = abs(left.main.order - right.main.order) > 1 or left.main.font != right.main.font
    if _GROUP.fullmatch(left.text):
        return bool(re.match(r"\d{3}(?!\d)", right.text)) or (apart and is_amount(right.text))
    return apart and right.text.isdecimal() and bool(_GROUP.fullmatch(right.text)) and is_amount(left.text)


def _is_sign(text: str) -> bool:
    return (len(text) == 1 and not text.isascii() and is_currency(text)) or text == "$"
