"""Finds labels whose value is text or a code, and the places where that value may stand."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tamperlens.toolkit.facts.layout import Layout, part
from tamperlens.toolkit.facts.vocabulary import Label, Term, label_from
from tamperlens.toolkit.text.rows import Span

_BETWEEN_WORDS = re.compile(r"[ ./()'’°-]{0,3}|, ")
_BEFORE_VALUE = re.compile(r"[\s:;.,°#)=_–—-]*")
_BOUNDARY = re.compile(r"(?:^|\d\S*|[|·•,;:(]| [–—-]|\.(?= ))\W*$")


class Field(NamedTuple):
    """A label with what may be its value.

    Attributes:
        beside: The rest of the label's cell, or else the next cell.
        below: The cell under a label that ends its cell, or the one over it if that is clearly nearer.
        starts: No other word comes before the label, so it is not the end of a longer one or part of a sentence.
    """

    label: Label
    span: Span
    beside: Span | None
    below: Span | None
    starts: bool

    @property
    def is_in_a_sentence(self) -> bool:
        return self.span.text[0].islower() and self.span.start > 0 and self.span.row.text[self.span.start - 2] != " "

    @property
    def values(self) -> list[Span]:
        return [it for it in (self.beside, self.below) if it]


def fields_in(layout: Layout, rows: Iterable[int]) -> list[Field]:
    fields = []
    for index in rows:
        cells = layout.rows[index].cells
        for at, cell in enumerate(cells):
            for run in _runs(cell.text, layout.terms(cell.text)):
                span = part(cell, run[0].start, run[-1].end)
                rest = _value_in(cell, run[-1].end)
                beside = rest or next((it for other in cells[at + 1 :] if (it := _value_in(other, 0))), None)
                beside = beside or next(_half_a_line_off(layout, cell), None)
                below = None if rest else layout.cell_below(cell) or layout.cell_below(span)
                above = None if rest or cell.text.endswith(":") else layout.cell_above(cell)
                if above and (not below or below.row.y - cell.row.y > 1.25 * (cell.row.y - above.row.y)):
                    below = above
                starts = bool(_BOUNDARY.search(cell.text[: run[0].start]))
                fields.append(Field(label_from(run), span, beside, below, starts))
    return [it for it in fields if it.label.known]


def _half_a_line_off(layout: Layout, label: Span) -> Iterator[Span]:
    for row in layout.half_rows(label.row):
        cell = next((it for it in row.cells if it.right > label.left), None)
        if cell and cell.left > label.right:
            yield cell


def _runs(text: str, terms: Iterable[Term]) -> Iterator[list[Term]]:
    """Each run of known words. A title such as "Mr" belongs to the value, as do letters that start a code."""
    run: list[Term] = []
    for term in terms:
        is_title = "title" in term.meanings and term.end - term.start > 1
        is_code = bool(re.match(r"[-/]?\d", text[term.end :])) and text[term.start : term.end].isupper()
        is_code &= term.end - term.start == 1 or (bool(run) and "number" not in term.meanings)
        is_known = bool(term.meanings) and not is_title and not is_code
        if run and not (is_known and _BETWEEN_WORDS.fullmatch(text[run[-1].end : term.start])):
            yield _without_last_fillers(text, run)
            run = []
        if is_known:
            run.append(term)
    if run:
        yield _without_last_fillers(text, run)


def _without_last_fillers(text: str, run: list[Term]) -> list[Term]:
    """Leaves an initial or a capital "De" to the name that follows."""
    while len(run) > 1 and text[run[-1].end : run[-1].end + 1] not in ("", ":") and text[run[-1].start].isupper():
        if not run[-1].meanings & {"filler", "title", "start", "and"} or "number" in run[-1].meanings:
            break
        run = run[:-1]
    return run


def _value_in(cell: Span, start: int) -> Span | None:
    skipped = _BEFORE_VALUE.match(cell.text, start)
    start = skipped.end() if skipped else start
    return part(cell, start) if start < len(cell.text) else None
