"""Which day each printed date means, and which of them is the document's own."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from tamperlens.toolkit.facts.layout import Item, Layout, Reading
from tamperlens.toolkit.facts.money import OTHER_DOLLARS
from tamperlens.toolkit.facts.vocabulary import KINDS, Label
from tamperlens.toolkit.text.dates import months_in, order_of

YEARS = range(1990, 2060)  # a date outside them was misread, or is a code
TOP_ROWS = 12
SAME_MONTH = datetime.timedelta(days=25)

US_ADDRESS = re.compile(
    r"[A-Za-z],? ?(?:A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]"
    r"|UT|V[AT]|W[AIVY])(?<![A-Z]{3}),? ?\d{5}\b(?! [A-Z][a-z])"
)
_TIME = re.compile(r"\d:[0-5]\d")
DAY_BEFORE_RANGE = re.compile(
    r"(?<![\d./:])(\d\d?)(?:\.|st|nd|rd|th|er)? ?([-–—]|[^\W\d]{1,5}(?: [^\W\d]{2,3})*|t/m) ?$"
)
_OF_DATES = {*KINDS, "date", "pay", "payable", "paid", "due", "issue", "period", "start", "end", "birth", "expiry"}
_OF_DATES |= {"other_date", "value_date"}
_NOT_ITS_DATE = ("birth", "expiry", "other_date", "year_to_date", "balance", "payable", "other_number", "forward")


class Days:
    """Reads all the dates of a document in one order of day and month."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        dates = [it.date for it in layout.dates if it.date]
        self.order = (
            order_of(it for it in dates if it.form.endswith("y"))
            or order_of(it for it in dates if it.span.start == 0)
            or self._order_by_named_months()
            or ("mdy" if self._is_american() else "dmy")
        )

    def _order_by_named_months(self) -> str | None:
        """The only order that puts the dates near a month which the document spells out."""
        rows = self.layout.rows[: 4 * TOP_ROWS]
        dates = [it.date for it in self.layout.dates if it.date and it.has_year and it.row.index < len(rows)]
        named = [datetime.date(it.year, it.month, 15) for it in months_in(rows) if it.span.text[0].isalpha()]
        named += [day for it in dates if it.form == "named" and (day := it.date())]
        fitting = [
            order
            for order in ("dmy", "mdy")
            if any(
                abs(day - near) < SAME_MONTH
                for it in dates
                if len(it.meanings) > 1 and (day := it.date(order))
                for near in named
            )
        ]
        return fitting[0] if len(fitting) == 1 else None

    def _is_american(self) -> bool:
        texts = [row.text for row in self.layout.rows]
        has_dollars = any(it.amount and it.amount.currency == "$" for it in self.layout.amounts)
        return any(map(US_ADDRESS.search, texts)) or (has_dollars and not any(map(OTHER_DOLLARS.search, texts)))

    @cached_property
    def first(self) -> datetime.date | None:
        """The first day that is printed with its year."""
        return next((day for it in self.layout.dates if (day := self.of(it))), None)

    def of(self, item: Item, near: datetime.date | None = None) -> datetime.date | None:
        """The day that an item stands for. One without a year needs a day that it lies `near`."""
        # A weekday decides nothing here, since a wrong one is evidence.
        day = item.date._replace(weekday=None).date(self.order, near) if item.date else None
        return day if day and day.year in YEARS else None

    def joins(self, text: str) -> bool:
        """Whether the text between two dates makes them a range."""
        label, text = self.layout.label(text), text.strip()
        is_a_dash = 0 < len(text) <= 2 and text not in ",:|" and not label.has("and")  # or what OCR left of a word
        is_a_word = label.has("end") and label.words <= 2
        return (is_a_dash or is_a_word) and not label.unknown and not re.search(r"\d", text)

    def labelled(self, rows: Sequence[int]) -> Iterator[tuple[Item, datetime.date, Label]]:
        """The full dates in these rows. A text above or below one is its label only if it speaks of a date."""
        for item in (it for index in rows for it in self.layout.items[index]):
            if day := self.of(item):
                found = self.layout.labelled(item)
                yield item, day, found.label if found.label is found.beside or found.label.has(*_OF_DATES) else Label()

    def issued(self, rows: Sequence[int], kind: str) -> Reading | None:
        """The day of issue or purchase, or a payslip's pay day."""
        ranked = []
        for item, day, label in self.labelled(rows):
            items = self.layout.items[item.row.index]
            is_an_entry = kind != "receipt" and items[0] is item and any(it.amount for it in items)
            if self._is_in_range(item) or (is_an_entry and not label.has(*KINDS, "pay", "paid", "issue")):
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
        if (day := DAY_BEFORE_RANGE.search(text, 0, item.span.start)) and self.joins(day[2]):
            return item.date is not None and item.date.form == "named"
        return any(item in pair and self.joins(text[pair[0].span.end : pair[1].span.start]) for pair in pairwise(dates))


def _rank_as_day_of_issue(label: Label, kind: str) -> int | None:
    """Higher for a surer label, 0 for none, and None for the label of another date."""
    if label.has("invoice") and label.has("date") and not label.has("due", "period", "opening"):
        return 5 - min(label.unknown, 2)
    if label.has("order") and label.has("date") and not label.unknown:
        return 1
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
