"""What a number is held against: its line, its column and the habits of its page."""

from __future__ import annotations

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property

from tamperlens.toolkit.pdf import Run
from tamperlens.toolkit.text.currencies import is_currency
from tamperlens.toolkit.text.numbers import is_number
from tamperlens_pdf.fonts import face_of
from tamperlens_pdf.layout import Layout, Phrase

MAX_ADDED_RUNS = 8  # an edit adds a few; a font with more is the producer's, or a filled form's
MAX_ADDED_LINES = 3
MIN_PEERS = 2
EXACT = 0.06  # points
SIMILAR_SIZE = 0.2  # of the font's size
_BLANK = re.compile(r"_{3}|\.{5}|…{2}")


@dataclass(frozen=True)
class Context:
    """What is known beside the page's objects.

    Attributes:
        appended_texts: How many of the page's last text objects are stored as an addition.
        edited: An editor has touched the file.
        issuer_fonts: The families that an enrolled issuer uses.
    """

    appended_texts: int = 0
    edited: bool = False
    issuer_fonts: Set[str] = frozenset()


class PageHabits:
    """What is worked out once for all of a page's numbers.

    Attributes:
        appended: The orders of the text objects that are stored as an addition.
        rare_fonts: The numbers of the fonts that draw no more than an edit would.
        copied_fonts: Those of them whose typeface an earlier font has too.
        blanks: Rows of dots or underscores.
    """

    def __init__(self, layout: Layout, context: Context) -> None:
        self.layout, self.context = layout, context
        own = sorted({run.order for run in layout.runs if run.layer == "page"})
        self.appended = set(own[-context.appended_texts :]) if 0 < context.appended_texts <= MAX_ADDED_RUNS else set()
        self.rare_fonts = {
            number
            for number, runs in layout.runs_by_font.items()
            if len(runs) <= MAX_ADDED_RUNS and len({round(run.baseline) for run in runs}) <= MAX_ADDED_LINES
        }
        self.fonts = [runs[0].font for runs in layout.runs_by_font.values()]
        first_copies = {face_of(font.name): font.number for font in reversed(self.fonts)}
        copies = self.rare_fonts - set(first_copies.values())
        # A flattened form has a copy of the font for each of its fields.
        self.copied_fonts = copies if len(copies) <= MAX_ADDED_LINES else set()
        words = (*layout.objects.words, *layout.objects.overprinted)
        self.blanks = [word.area for word in words if _BLANK.search(word.text)]


class Suspect:
    """A number, the run of it that was drawn last, and what stands around it."""

    def __init__(self, phrase: Phrase, page: PageHabits) -> None:
        self.phrase, self.page, self.layout, self.run = phrase, page, page.layout, phrase.latest

    @cached_property
    def written_with(self) -> set[Run]:
        """The runs that came with it, if it was added: those of its rare font, of its comment or of its object."""
        fellows = self.layout.runs_by_font[self.run.font.number]
        if self.run.layer == "comment":
            return {run for run in fellows if run.layer == "comment"}
        if self.run.font.number in self.page.rare_fonts:
            return set(fellows)
        return {word.main for word in self.layout.beside(self.phrase) if word.main.order == self.run.order}

    @cached_property
    def line(self) -> list[Run]:
        """What else stands in its line, the nearest first."""
        others = [run for run in self.phrase.runs if run.order != self.run.order]
        others += [word.main for word in self.layout.beside(self.phrase) if any(map(str.isalnum, word.text))]
        return [run for run in others if run.layer == "page" and run not in self.written_with]

    @cached_property
    def column(self) -> list[Phrase]:
        """The amounts above and below it, the nearest first."""
        peers = self.layout.column_of(self.phrase) if self.phrase.is_amount else []
        return [peer for peer in peers if peer.latest.layer == "page" and peer.latest not in self.written_with]

    @cached_property
    def around(self) -> list[Run]:
        return self.line[:MIN_PEERS] + [peer.latest for peer in self.column]


def is_wording(run: Run) -> bool:
    return any(map(str.isalpha, run.text)) and not is_number(run.text) and not is_currency(run.text)


def similar_size(one: Run, other: Run) -> bool:
    return abs(one.size / other.size - 1) <= SIMILAR_SIZE
