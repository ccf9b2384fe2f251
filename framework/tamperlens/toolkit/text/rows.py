"""Sets a page's words straight and sorts them into rows."""

from __future__ import annotations

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from tamperlens.toolkit.words import Strip, Word

if TYPE_CHECKING:
    from tamperlens.api.result import Box

SAME_ROW = 0.55  # the most by which the middles of two words in one row differ, in heights
MAX_SLANT_DEGREES = 15  # a word that runs further off the page's direction is a stamp or a margin note
HEADING_CELLS = 3
NARROW_GAP = 1.0  # in heights; a wider gap parts two cells of a table
SMALLER, RAISED, TOUCHING = 0.82, 0.08, 0.4  # raised cents against their number, in its heights

_WHOLE, _CENTS = re.compile(r"(?<![\d.,])\d+(?:[.,'’]\d{3})*[.,]?$"), re.compile(r"\d\d(?:[^\w\s]|[CD]R)?")
_SUPERSCRIPT_CENTS = re.compile(r"(\d[\d.,]*)([⁰¹²³⁴-⁹]{2})")
_MISREAD_ZERO = re.compile(r"O\d|(?=.*\d)(?:\W*|RM)[\dOo]+(?:[.,/-][\dOo]+)+\W*")
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_MARKS = str.maketrans({"٫": ".", "٬": ",", "٪": "%", **dict.fromkeys("\u200e\u200f\u061c\u200b")})


@dataclass(slots=True, eq=False)
class Token:
    """A word in the straightened page, with its text as `plain` gives it. Lengths are in pixels."""

    text: str
    word: Word
    left: float
    right: float
    y: float
    height: float


@dataclass(eq=False)
class Row:
    """The words at one height of a page, from left to right.

    Attributes:
        page: The index of its page among those that are checked together.
        index: Counts the rows through all those pages.
    """

    page: int
    index: int
    tokens: list[Token] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        """The words, with one space between those of a cell and two between cells."""
        pieces = [self.tokens[0].text]
        for before, token in zip(self.tokens, self.tokens[1:], strict=False):
            narrow = token.left - before.right < NARROW_GAP * min(before.height, token.height)
            pieces += [" " if narrow else "  ", token.text]
        return "".join(pieces)

    @cached_property
    def _starts(self) -> list[int]:
        starts, at = [], 0
        for token in self.tokens:
            starts.append(self.text.index(token.text, at))
            at = starts[-1] + len(token.text)
        return starts

    @cached_property
    def cells(self) -> list[Span]:
        """The runs of words between wide gaps."""
        return [self.span(*match.span()) for match in re.finditer(r"\S+(?: \S+)*", self.text)]

    @cached_property
    def is_heading(self) -> bool:
        """Whether it names the columns of a table."""
        return self.text.count("  ") >= HEADING_CELLS - 1 and not re.search(r"\d", self.text)

    @cached_property
    def y(self) -> float:
        return sum(token.y for token in self.tokens) / len(self.tokens)

    def span(self, start: int, end: int) -> Span:
        """Where `self.text[start:end]` is printed."""
        first, last = bisect_right(self._starts, start) - 1, bisect_right(self._starts, end - 1) - 1
        head, tail = self.tokens[first], self.tokens[last]
        opening = (start - self._starts[first]) / len(head.text)
        closing = min(1.0, (end - self._starts[last]) / len(tail.text))
        left = head.left + opening * (head.right - head.left)
        right = tail.left + closing * (tail.right - tail.left)
        return Span(self, start, self.text[start:end], left, right, tuple(self.tokens[first : last + 1]))


@dataclass(frozen=True, slots=True, eq=False)
class Span:
    """Some consecutive characters of a row, with the whole words that hold them."""

    row: Row
    start: int
    text: str
    left: float
    right: float
    tokens: tuple[Token, ...]

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def page(self) -> int:
        return self.row.page

    @property
    def box(self) -> Box:
        return self.strip.box

    @property
    def height(self) -> float:
        return self.tokens[0].height

    @property
    def confidence(self) -> float | None:
        """That of its least certain word, or None for a PDF's own text."""
        return min((it.word.confidence for it in self.tokens if it.word.confidence is not None), default=None)

    @property
    def strip(self) -> Strip:
        """Its whole words on the picture."""
        first, last = self.tokens[0].word.strip.part(0, 0), self.tokens[-1].word.strip.part(1, 1)
        height = max(token.height for token in self.tokens)
        length = math.hypot(last.x - first.x, last.y - first.y)
        return Strip((first.x + last.x) / 2, (first.y + last.y) / 2, length, height, first.angle)


def plain(text: str) -> str:
    """A text in Unicode's compatibility form, with the digits and separators of any script as 0 to 9, "." and ","."""
    if text.isascii():
        return text
    text = _SUPERSCRIPT_CENTS.sub(lambda it: _with_cents(it[1], it[2]), text)
    text = unicodedata.normalize("NFKC", text).translate(_MARKS)
    return _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def rows_from(text: str) -> list[Row]:
    """Plain text as the rows of one page, as if each character were one pixel wide. Two spaces part two cells."""
    rows: list[Row] = []
    for line in filter(str.strip, plain(text).splitlines()):
        rows.append(row := Row(0, len(rows)))
        for word in re.finditer(r"\S+", line):
            strip = Strip((word.start() + word.end()) / 2, 2 * row.index + 1, len(word[0]), 2)
            row.tokens.append(Token(word[0], Word(word[0], strip), *word.span(), strip.y, strip.height))
    return rows


def rows_of(pages: Sequence[Sequence[Word]]) -> list[Row]:
    """The rows of all the pages, from the top of the first."""
    rows: list[Row] = []
    for page, words in enumerate(pages):
        middle, height = -math.inf, 0.0
        for token in sorted(_with_raised_cents(_straightened(words)), key=lambda token: token.y):
            if token.y - middle > SAME_ROW * min(height, token.height):
                rows.append(Row(page, len(rows)))
                middle, height = token.y, token.height
            rows[-1].tokens.append(token)
            middle += (token.y - middle) / len(rows[-1].tokens)
            height += (token.height - height) / len(rows[-1].tokens)
    for row in rows:
        row.tokens.sort(key=lambda token: token.left)
    return rows


def _with_raised_cents(tokens: list[Token]) -> list[Token]:
    """Joins two small, raised digits to the number before them."""
    small = [it for it in tokens if _CENTS.fullmatch(it.text)]
    wholes = sorted((it for it in tokens if small and _WHOLE.search(it.text)), key=lambda it: it.y)
    joined = set()
    for cents in small:
        first = bisect_right(wholes, cents.y, key=lambda it: it.y)
        for whole in wholes[first : bisect_right(wholes, cents.y + 2 * cents.height, key=lambda it: it.y)]:
            size = whole.height
            if (
                cents.height < SMALLER * size
                and RAISED * size < whole.y - cents.y < SAME_ROW * size
                and abs(cents.left - whole.right) < TOUCHING * size
                and _WHOLE.search(whole.text)
            ):
                whole.text, whole.right = _with_cents(whole.text, cents.text), cents.right
                strip = whole.word.strip.part(0, (whole.right - whole.left) / (whole.word.strip.length or 1))
                whole.word = replace(whole.word, text=whole.text, strip=strip)
                joined.add(cents)
                break
    return [it for it in tokens if it not in joined]


def _with_cents(whole: str, cents: str) -> str:
    mark = "" if whole[-1] in ".," else "," if re.search(r"\d\.\d", whole) else "."
    return whole + mark + cents


def _straightened(words: Sequence[Word]) -> list[Token]:
    """Undoes the page's rotation, and the fanning of its lines that a tilted camera causes."""
    import numpy as np

    if not words:
        return []
    x, y, length, angle = np.array([(it.strip.x, it.strip.y, it.strip.length, it.strip.angle) for it in words]).T
    weighted = length * np.exp(1j * np.radians(angle))
    turn = np.exp(-1j * np.angle(weighted.sum()))
    level = np.abs(np.angle(weighted * turn, deg=True)) < MAX_SLANT_DEGREES
    if not level.any():
        return []
    turn = np.exp(-1j * np.angle(weighted[level].sum()))
    place, slope = (x + 1j * y) * turn, np.angle(weighted * turn)
    centre = np.average(place[level], weights=length[level] + 1)
    across, down = (place - centre).real, (place - centre).imag
    fanning = (length * slope * down)[level].sum() / ((length * down**2)[level].sum() + 1)
    straight = place.imag - fanning * down * across
    tokens = []
    for word, middle, height, keep in zip(words, place.real.tolist(), straight.tolist(), level.tolist(), strict=True):
        text, half = "".join(plain(word.text).split()), word.strip.length / 2
        if word.confidence is not None and _MISREAD_ZERO.fullmatch(text):
            text = text.replace("O", "0").replace("o", "0")
        if keep and text:
            tokens.append(Token(text, word, middle - half, middle + half, height, word.strip.height))
    return tokens
