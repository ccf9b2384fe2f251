"""Which day each printed date means, which of them is the document's own, and the period that it covers."""

from __future__ import annotations

import calendar
import datetime
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tamperlens.toolkit.facts.layout import Item, Layout, Reading
from tamperlens.toolkit.facts.vocabulary import Label
from tamperlens.toolkit.text.dates import month_of, months_in, order_of
from tamperlens.toolkit.text.rows import Span

MAX_PERIOD = datetime.timedelta(days=400)
YEARS = range(1990, 2060)  # a date outside them was misread, or is a code
TOP_ROWS = 12

US_ADDRESS = re.compile(
    r"[A-Za-z],? ?(?:A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]"
    r"|UT|V[AT]|W[AIVY])(?<![A-Z]{3}),? ?\d{5}\b(?! [A-Z][a-z])"
)
_TIME = re.compile(r"\d:[0-5]\d")
_DAY_BEFORE_RANGE = re.compile(
    r"(?<![\d./:])(\d\d?)(?:\.|st|nd|rd|th|er)? ?([-–—]|[^\W\d]{1,5}(?: [^\W\d]{2,3})*|t/m) ?$"
)
_OWN_KIND = ("invoice", "receipt", "statement", "card_statement", "payslip")
_OF_DATES = (
    "pay",
    "payable",
    "due",
    "issue",
    "period",
    "start",
    "end",
    "paid",
    "birth",
    "expiry",
    "other_date",
    "value_date",
    *_OWN_KIND,
)
_NOT_ITS_DATE = ("birth", "expiry", "other_date", "year_to_date", "balance", "payable", "other_number", "forward")


class Period(NamedTuple):
    start: datetime.date
    end: datetime.date
    spans: tuple[Span, Span]

    @property
    def readings(self) -> list[Reading]:
        days = {"period_start": self.start, "period_end": self.end}
        return [
            Reading(name, day.isoformat(), [span]) for (name, day), span in zip(days.items(), self.spans, strict=True)
        ]


class Days:
    """Reads all the dates of a document in one order of day and month."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        dates = [it.date for it in layout.dates if it.date]
        self.order = order_of(it for it in dates if it.form.endswith("y")) or order_of(
            it for it in dates if it.span.start == 0
        )
        self.order = self.order or ("mdy" if self._is_american() else "dmy")

    def _is_american(self) -> bool:
        if any(US_ADDRESS.search(row.text) for row in self.layout.rows):
            return True
        dollars = any(it.amount and it.amount.currency == "$" for it in self.layout.amounts)
        texts = (row.text for row in self.layout.rows)
        return dollars and not any(re.search(r"\b(?:GST|HST|TPS|ABN|BSB|IVA|[AC][AU]D|NZD|SGD)\b", it) for it in texts)

    def of(self, item: Item, near: datetime.date | None = None) -> datetime.date | None:
        """The day that an item stands for. One without a year needs a day that it lies `near`."""
        if not item.date:
            return None
        # A weekday decides nothing here, since a wrong one is evidence.
        day = item.date._replace(weekday=None).date(self.order, near)
        return day if day and day.year in YEARS else None

    def period(self, rows: Sequence[int], *, whole_month: bool) -> Period | None:
        """The first range of dates in these rows, a labelled one before others. Failing that, a month by its name."""
        ranges = [found for index in rows for found in self._ranges(self.layout.items[index])]
        best = max(ranges, key=lambda it: it[0], default=None)
        if best and best[0]:
            return best[1]
        named = self._named_month(rows) if whole_month else None
        return self._two_fields(rows) or (best[1] if best else named)

    def _ranges(self, items: list[Item]) -> Iterator[tuple[int, Period]]:
        dates = [it for it in items if it.date]
        for first, last in pairwise([None, *dates]):
            end = self.of(last) if last else None
            if not (last and end):
                continue
            text = last.row.text
            if first and self._joins(text[first.span.end : last.span.start]):
                start, span = self.of(first, end - datetime.timedelta(days=150)), first.span
            elif (day := _DAY_BEFORE_RANGE.search(text, 0, last.span.start)) and self._joins(day[2]):
                start = end.replace(day=int(day[1])) if 0 < int(day[1]) < end.day else None
                first, span = None, last.row.span(*day.span(1))
            else:
                continue
            labelled = self.layout.labelled(first or last)
            label = self.layout.label(text[: span.start].rstrip().rpartition("  ")[2])
            labels = [label, labelled.stacked]
            if start and start <= end < start + MAX_PERIOD and not label.has("year_to_date", "other_date", "expiry"):
                yield any(it.has("period", *_OWN_KIND) for it in labels), Period(start, end, (span, last.span))

    def _joins(self, text: str) -> bool:
        """Whether the text between two dates makes them a range."""
        label, text = self.layout.label(text), text.strip()
        if label.unknown or re.search(r"\d", text):
            return False
        return (label.has("end") and label.words <= 2) or (
            0 < len(text) <= 2 and text not in ",:|" and not label.has("and")
        )

    def _two_fields(self, rows: Sequence[int]) -> Period | None:
        """A start and an end that each have a label."""
        found: dict[str, tuple[datetime.date, Span]] = {}
        for item, day, label in self._labelled(rows):
            sides = [it for it in ("start", "end") if label.has(it)]
            if len(sides) == 1 and not label.unknown and not label.has("balance", "other_date", "employee", "due"):
                found.setdefault(sides[0], (day, item.span))
        if len(found) == 2 and found["start"][0] <= found["end"][0] < found["start"][0] + MAX_PERIOD:
            return Period(found["start"][0], found["end"][0], (found["start"][1], found["end"][1]))
        return None

    def _named_month(self, rows: Sequence[int]) -> Period | None:
        ranked = []
        for month in months_in([self.layout.rows[index] for index in rows[: 4 * TOP_ROWS]]):
            span = month.span
            before = self.layout.label(span.row.text[: span.start].rstrip().rpartition("  ")[2])
            above = self.layout.neighbour(Item(span, 0, Label()), -1)
            label = before if before.words or not above else above.label
            is_titled = label.has("period", "payslip") or (label.has(*_OWN_KIND, "pay") and month_of(span.text[:3]))
            is_plain = not before.words and span.row.index < TOP_ROWS and span.text[0].isalpha()
            if (is_titled or is_plain) and not label.has("other_date", "birth", "expiry", "year_to_date", "number"):
                ranked.append((not is_titled, span.row.index, span.start, month))
        if not ranked:
            return None
        span, year, number = min(ranked)[-1]
        first = datetime.date(year, number, 1)
        return Period(first, first.replace(day=calendar.monthrange(year, number)[1]), (span, span))

    def _labelled(self, rows: Sequence[int]) -> Iterator[tuple[Item, datetime.date, Label]]:
        for index in rows:
            for item in self.layout.items[index]:
                if day := self.of(item):
                    labelled = self.layout.labelled(item)
                    label = labelled.label
                    yield (
                        item,
                        day,
                        label if label.has("date") or label is labelled.beside or label.has(*_OF_DATES) else Label(),
                    )

    def period_end(self, rows: Sequence[int]) -> Reading | None:
        """An end that is printed without a start, as in "Period ending 30 June"."""
        for item, day, label in self._labelled(rows):
            if label.has("end") and label.has("period", "statement", "current") and not label.unknown:
                return Reading("period_end", day.isoformat(), [item.span])
        return None

    def issued(self, rows: Sequence[int], kind: str) -> Reading | None:
        """The day of issue or purchase, or a payslip's pay day."""
        ranked = []
        for item, day, label in self._labelled(rows):
            items = self.layout.items[item.row.index]
            is_an_entry = kind != "receipt" and items[0] is item and any(it.amount for it in items)
            if self._is_in_range(item) or (is_an_entry and not label.has(*_OWN_KIND, "pay", "paid", "issue")):
                continue
            rank = _rank_as_pay_day(label) if kind == "payslip" else _rank_as_day_of_issue(label, kind)
            if kind != "payslip" and rank is not None:
                rank = max(rank, self._rank_by_phrase(item))
            if rank == 0 and _rank_as_day_of_issue(self.layout.labelled(item).stacked, kind) is None:
                rank = None
            if kind == "receipt" and _TIME.search(item.row.text) and not label.has("due", "expiry", "other_date"):
                rank = (rank or 0) + 1
            if rank is not None and (rank or kind in ("invoice", "receipt")):
                ranked.append((rank, day, item))
        if not ranked:
            return None
        rank, day, item = max(ranked, key=lambda it: it[0])
        is_in_doubt = not rank and len({it[1] for it in ranked}) > 1 and item.row.index > TOP_ROWS
        return None if is_in_doubt else Reading("date", day.isoformat(), [item.span])

    def _rank_by_phrase(self, item: Item) -> int:
        """For a date in the like of "Invoice 42 of 3 May 2026" or "Leeds, 3 May 2026"."""
        before = item.row.text[: item.span.start].rstrip().rpartition("  ")[2]
        title, _, rest = re.sub(r"\S*\d\S*", "\n", before).rpartition("\n")
        title_label, link = self.layout.label(title), self.layout.label(rest)
        if title_label.has("invoice", "receipt") and not title_label.has("other_number") and not link.unknown:
            return 4 if rest.strip() and not link.has("end", "period") else 0
        return 2 if re.fullmatch(r"[A-Z][^\d,]{2,30},(?: [a-zì]{1,3})?", before) else 0

    def _is_in_range(self, item: Item) -> bool:
        dates, text = [it for it in self.layout.items[item.row.index] if it.date], item.row.text
        if (day := _DAY_BEFORE_RANGE.search(text, 0, item.span.start)) and self._joins(day[2]):
            return item.date is not None and item.date.form == "named"
        return any(
            item in pair and self._joins(text[pair[0].span.end : pair[1].span.start]) for pair in pairwise(dates)
        )


def _rank_as_day_of_issue(label: Label, kind: str) -> int | None:
    """Higher for a surer label, 0 for none, and None for the label of another date."""
    if label.has("invoice") and label.has("date") and not label.has("due", "period", "opening"):
        return 5 - min(label.unknown, 2)
    if label.has("due", *_NOT_ITS_DATE) or (label.has("period", "paid") and not label.has("issue")):
        return None
    if label.unknown > 2:
        return 0
    if label.has("date") and label.has("invoice", "receipt", "statement"):
        return 5
    if label.has("issue"):
        return 4
    if label.has("date"):
        return 1 if label.unknown or label.has("description", "value_date") else 3
    return 2 if kind != "bank_statement" and label.has("invoice", "receipt") else 0


def _rank_as_pay_day(label: Label) -> int | None:
    if label.has(*_NOT_ITS_DATE, "period", "start", "employee") and not label.has("payable"):
        return None
    if label.has("paid", "pay", "credit", "payable", "value_date"):
        return 3 - bool(label.unknown)
    return 1 if label.has("date") and not label.has("issue") and label.known == 1 and not label.unknown else 0
