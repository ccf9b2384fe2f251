"""The period that a document covers."""

from __future__ import annotations

import calendar
import datetime
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tamperlens.toolkit.facts.days import DAY_BEFORE_RANGE, TOP_ROWS, Days
from tamperlens.toolkit.facts.layout import WRAPPED_LINE, Item, Reading
from tamperlens.toolkit.facts.vocabulary import KINDS, Label
from tamperlens.toolkit.text.dates import months_in
from tamperlens.toolkit.text.rows import Span

MAX_PERIOD = datetime.timedelta(days=400)
BEFORE_THE_END = datetime.timedelta(days=170)  # a start without a year is sought round this far from the end


class Period(NamedTuple):
    start: datetime.date
    end: datetime.date
    spans: tuple[Span, Span]


def period_facts(days: Days, rows: Sequence[int], period: Period | None) -> Iterator[Reading]:
    """The period's ends, or else an end that is printed alone, as in "Period ending 30 June"."""
    if period:
        yield Reading("period_start", period.start.isoformat(), period.spans[:1])
        yield Reading("period_end", period.end.isoformat(), period.spans[1:])
        return
    for item, day, label in days.labelled(rows):
        if label.has("end") and label.has("period", "statement", "current") and not label.unknown:
            yield Reading("period_end", day.isoformat(), [item.span])
            return


def period_in(days: Days, rows: Sequence[int], *, whole_month: bool) -> Period | None:
    """The first range of dates in these rows, a labelled one before others. Failing that, a month by its name."""
    unlabelled = None
    for index in rows:
        for period in _ranges(days, days.layout.items[index]):
            span = period.spans[0]
            label = days.layout.label(span.row.text[: span.start].rstrip().rpartition("  ")[2])
            over = days.layout.labelled(
                next(it for it in days.layout.items[index] if it.date and it.span.end > span.start)
            )
            if label.has("year_to_date", "other_date", "expiry"):
                continue
            if any(it.has("period", *KINDS) for it in (label, over.stacked)):
                return period
            unlabelled = unlabelled or period
    return _two_fields(days, rows) or unlabelled or (_named_month(days, rows) if whole_month else None)


def _ranges(days: Days, items: list[Item]) -> Iterator[Period]:
    dates = [it for it in items if it.date]
    pairs = [pair for pair in pairwise(dates) if days.joins(pair[0].row.text[pair[0].span.end : pair[1].span.start])]
    pairs += [(it, below) for it in dates if (below := _end_on_next_line(days, it))]
    for first, last in pairs:
        end = days.of(last) or days.of(last, days.of(first) or days.first)
        start = days.of(first, end - BEFORE_THE_END) if end else None
        is_clear = first.has_year or last.has_year or (first.date and first.date.form in ("named", "/"))
        if start and end and is_clear and start <= end < start + MAX_PERIOD:
            yield Period(start, end, (first.span, last.span))
    for last in dates if not pairs else ():  # "1 to 30 April 2026"
        day, end = DAY_BEFORE_RANGE.search(last.row.text, 0, last.span.start), days.of(last)
        if day and end and days.joins(day[2]) and 0 < int(day[1]) < end.day:
            yield Period(end.replace(day=int(day[1])), end, (last.row.span(*day.span(1)), last.span))


def _end_on_next_line(days: Days, first: Item) -> Item | None:
    """The second date of a range that a narrow box wraps."""
    cell = first.row.cells[first.cell]
    below = days.layout.cell_below(cell, WRAPPED_LINE) or days.layout.cell_below(first.span, WRAPPED_LINE)
    items = days.layout.items[below.row.index] if below else []
    last = next((it for it in items if it.date and below and below.start <= it.span.start < below.end), None)
    if not (below and last):
        return None
    between = cell.text[first.span.end - cell.start :] + below.text[: last.span.start - below.start]
    return last if days.joins(between) else None


def _two_fields(days: Days, rows: Sequence[int]) -> Period | None:
    """A start and an end that each have a label."""
    found: dict[str, tuple[datetime.date, Span]] = {}
    for item, day, label in days.labelled(rows):
        sides = [it for it in ("start", "end") if label.has(it)]
        if len(sides) == 1 and not label.unknown and not label.has("balance", "other_date", "employee", "due"):
            found[sides[0]] = day, item.span  # an earlier "Start date" that fitted no end was the employment's
        if len(found) == 2 and found["start"][0] <= found["end"][0] < found["start"][0] + MAX_PERIOD:
            return Period(found["start"][0], found["end"][0], (found["start"][1], found["end"][1]))
    return None


def _named_month(days: Days, rows: Sequence[int]) -> Period | None:
    layout, ranked = days.layout, []
    for month in months_in([layout.rows[index] for index in rows[: 4 * TOP_ROWS]]):
        span, is_named = month.span, month.span.text[0].isalpha()
        before = layout.label(span.row.text[: span.start].rstrip().rpartition("  ")[2])
        above = layout.neighbour(Item(span, 0, Label()), -1)
        label = before if before.words or not above else above.label
        is_titled = label.has("period", "payslip") or (label.has(*KINDS, "pay") and is_named)
        is_plain = not before.words and span.row.index < rows[0] + TOP_ROWS and is_named
        if (is_titled or is_plain) and not label.has("other_date", "birth", "expiry", "year_to_date", "number"):
            ranked.append((not is_titled, span.row.index, span.start, month))
    if not ranked:
        return None
    span, year, number = min(ranked)[-1]
    first = datetime.date(year, number, 1)
    return Period(first, first.replace(day=calendar.monthrange(year, number)[1]), (span, span))
