"""Reads dates that a narrow column breaks over several lines, or in which OCR took digits for letters."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from tamperlens.toolkit.facts.layout import Item, Layout
from tamperlens.toolkit.facts.statements.columns import Heading
from tamperlens.toolkit.facts.statements.ledger import MAX_WRAP
from tamperlens.toolkit.facts.vocabulary import Label
from tamperlens.toolkit.text.dates import dates_in, weekday_of
from tamperlens.toolkit.text.look_alikes import as_digits
from tamperlens.toolkit.text.rows import Row, Span, rows_from

MAX_PIECES = 4
MAX_LETTERS = 24  # of one piece


def wrapped_date(layout: Layout, row: Row, heading: Heading) -> tuple[Item, list[Span]] | None:
    """The date that starts in this row's first cell, with its pieces, unless the cell is a whole date as it stands."""
    first = _piece(row, heading)
    if not first:
        return None
    pieces = [first, *islice(_pieces_below(layout, first, heading), MAX_PIECES - 1)]
    for count in range(len(pieces), 0 if not _is_a_date(layout, first) else 1, -1):
        text = re.sub(r"(?<=[-/]) ", "", " ".join(it.text for it in pieces[:count]))
        text = re.sub(r"\b[\dOIl]{1,4}\b", lambda it: as_digits(it[0].upper()), text) if layout.is_ocr else text
        for date in dates_in(rows_from(text), yearless=True):
            before, after = text[: date.span.start].strip(" ,"), text[date.span.end :].strip(" .")
            if not after and (not before or weekday_of(before) is not None):
                return Item(first, 0, Label(), date=date._replace(span=first)), pieces[:count]
    return None


def _piece(row: Row, heading: Heading) -> Span | None:
    cell = row.cells[0]
    return cell if len(cell.text) <= MAX_LETTERS and heading.role_at(cell) == "date" else None


def _pieces_below(layout: Layout, last: Span, heading: Heading) -> Iterator[Span]:
    for row in layout.rows_from(last.row, 1):
        if row.y - last.row.y > MAX_WRAP * layout.height:
            return
        if piece := _piece(row, heading):
            if _is_a_date(layout, piece):
                return
            yield (last := piece)


def _is_a_date(layout: Layout, piece: Span) -> bool:
    return any(it.date and it.cell == 0 for it in layout.items[piece.row.index])
