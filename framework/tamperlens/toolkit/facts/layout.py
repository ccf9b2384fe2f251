"""Cuts a document's rows into amounts, dates and text, and finds the labels that belong to each value."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any, NamedTuple

from tamperlens.toolkit.facts.vocabulary import Label, Term, label_from, label_of, terms_in
from tamperlens.toolkit.text.dates import PrintedDate, dates_in
from tamperlens.toolkit.text.numbers import Number, amounts_in
from tamperlens.toolkit.text.rows import Row, Span

NEXT_LINE = 2.8  # in heights, from middle to middle: the most by which a value lies under its label
WRAPPED_LINE = 1.7  # and the most between two lines of one label
COLUMN_ROWS = 14  # a column may be empty for this many rows
ALIGNED = 0.8  # in heights

_CODE = re.compile(r".*\d{3}\S* (?=.*[^\W\d]{2})")
_FORMULA = re.compile(r"\([^()]*(?: [-+–] |\b[A-Z\d][-+][A-Z\d]\b)[^()]*\)")
_MARKER = re.compile(r"\W*(?:CR|DR|Cr|Dr|OD|Af|Bij|[A-Z])\W*")


class Reading(NamedTuple):
    """A fact, with the words that it was read from. All of them, and the `pieces` of its value, lie on one page.

    Their pages count from `first_page`, the index of the page on which their paper starts.
    """

    name: str
    value: Any
    spans: Sequence[Span]
    pieces: Mapping[str, Span] = {}
    first_page: int = 0


@dataclass(eq=False)
class Item:
    """An amount, a date, or the text between such values within a cell.

    Attributes:
        cell: Counts the cells of its row.
        label: What a text means. It has no words if the item is a value, a sign or a currency.
    """

    span: Span
    cell: int
    label: Label
    amount: Number | None = None
    date: PrintedDate | None = None

    @property
    def row(self) -> Row:
        return self.span.row

    @property
    def has_year(self) -> bool:
        return self.date is not None and next(iter(self.date.meanings.values())).year is not None

    @property
    def is_value(self) -> bool:
        return bool(self.amount or self.date)


class Labelled(NamedTuple):
    """A value with what is written round it.

    Attributes:
        beside: The label to its left.
        place: Counts the values that share that label, from 0.
        heading: What stands at the top of its column.
        stacked: The label directly over it, or under it if that is nearer, which has no value beside it.
    """

    item: Item
    beside: Label
    place: int
    heading: Label
    stacked: Label

    @property
    def label(self) -> Label:
        """The likelier of its labels: the one with fewer unknown words, and else the one beside it."""
        labels = self.labels if not self.place else [self.stacked]
        return min(labels, key=lambda it: it.unknown / max(1, it.words), default=Label())

    @property
    def labels(self) -> list[Label]:
        """Those that may be its own."""
        return [it for it in (self.beside, self.stacked) if it.known]


class Layout:
    """The rows of a document, and the items of each."""

    def __init__(self, rows: Sequence[Row], amounts: Sequence[Number] | None = None) -> None:
        self.rows = rows
        self.is_ocr = any(row.tokens[0].word.confidence is not None for row in rows)
        self.height = median(token.height for row in rows for token in row.tokens)
        amounts = amounts_in(rows) if amounts is None else amounts
        in_row, dates = defaultdict(list), defaultdict(list)
        for amount in amounts:
            in_row[amount.row].append(amount)
        for date in dates_in(rows, yearless=True):
            dates[date.span.row].append(date)
        marks = Counter(re.sub(r"\d", "", it.span.text)[-1:] for it in amounts)
        self._has_decimal_commas = marks[","] * 2 > marks["."]
        self.items = [self._items_of(row, in_row[row], dates[row]) for row in rows]
        self._headings: dict[Item, Item | None] = {}

    def label(self, text: str) -> Label:
        return label_of(text, self.is_ocr)

    def terms(self, text: str) -> tuple[Term, ...]:
        return terms_in(text, self.is_ocr)

    @cached_property
    def amounts(self) -> list[Item]:
        return [item for items in self.items for item in items if item.amount]

    @cached_property
    def dates(self) -> list[Item]:
        return [item for items in self.items for item in items if item.date]

    @cached_property
    def texts(self) -> list[Item]:
        return [item for items in self.items for item in items if item.label.words]

    def labelled(self, item: Item) -> Labelled:
        beside, place = self._beside(item)
        top = self._top_of_column(item)
        heading = self._heading_label(top, item) if top else Label()
        is_over = top and top is self.neighbour(item, -1) and not self._has_value_beside(top, item)
        under = self.neighbour(item, 1)
        if under and under.label.known and not self._has_value_beside(under, item) and self._labels_above(under, item):
            is_rival = top and is_over and heading.known and not self._labels_above(top, self.neighbour(top, -1))
            if not (is_rival and top and item.row.y - top.row.y < 1.4 * (under.row.y - item.row.y)):
                return Labelled(item, beside, place, heading, self._label_for(under, item))
        return Labelled(item, beside, place, heading, heading if is_over else Label())

    def neighbour(self, item: Item, step: int) -> Item | None:
        """The item on the next line above (-1) or below (1) that overlaps this one most."""
        return next(self._in_column(item.span, step, NEXT_LINE), None)

    def cell_below(self, span: Span, reach: float = NEXT_LINE) -> Span | None:
        """The cell on the next line that starts, ends or is centred where this span is."""
        return self._aligned_cell(span, 1, reach)

    def cell_above(self, span: Span, reach: float = NEXT_LINE) -> Span | None:
        return self._aligned_cell(span, -1, reach)

    def _aligned_cell(self, span: Span, step: int, reach: float) -> Span | None:
        for row in self.rows_from(span.row, step):
            if abs(row.y - span.row.y) > reach * max(span.height, self.height):
                break
            for cell in row.cells:
                left, right = cell.left - span.left, cell.right - span.right
                if min(abs(left), abs(right), abs(left + right) / 2) < ALIGNED * span.height:
                    return cell
        return None

    def half_rows(self, row: Row) -> list[Row]:
        """Those less than a line above or below, the nearer first. A slant may part a value from its label so."""
        rows = (next(self.rows_from(row, step), None) for step in (-1, 1))
        return sorted(
            (it for it in rows if it and abs(it.y - row.y) < 0.9 * self.height), key=lambda it: abs(it.y - row.y)
        )

    def rows_from(self, row: Row, step: int) -> Iterator[Row]:
        """The nearest rows of the same page, above (-1) or below (1)."""
        for index in range(row.index + step, row.index + step * (COLUMN_ROWS + 1), step):
            if not 0 <= index < len(self.rows) or self.rows[index].page != row.page:
                return
            yield self.rows[index]

    def _items_of(self, row: Row, amounts: list[Number], dates: list[PrintedDate]) -> list[Item]:
        dates = [it for it in dates if not self._is_an_amount(it, amounts)]
        values = [Item(it.span, 0, Label(), date=it) for it in dates]
        values += [Item(it.span, 0, Label(), it) for it in amounts if not any(_share(it.span, d.span) for d in dates)]
        values.sort(key=lambda it: it.span.start)
        items: list[Item] = []
        at = 0
        for value in [*values, None]:
            end = value.span.start if value else len(row.text)
            for match in re.compile(r"\S+(?: \S+)*").finditer(row.text, at, max(at, end)):
                is_marker = items and items[-1].amount and _MARKER.fullmatch(match[0])
                items.append(Item(row.span(*match.span()), 0, Label() if is_marker else self.label(match[0])))
            if value:
                items.append(value)
                at = value.span.end
        for item in items:
            item.cell = row.text.count("  ", 0, item.span.start)
        return items

    def _is_an_amount(self, date: PrintedDate, amounts: list[Number]) -> bool:
        """Whether something like "12.10" is an amount. As a date it opens its row, or the amounts have commas."""
        if not any(_share(date.span, it.span) for it in amounts) or date.form.endswith("y"):
            return False
        if date.form == "named":
            return any(it.notation.decimals for it in amounts if _share(date.span, it.span))
        text, span = date.span.row.text, date.span
        if not re.fullmatch(r"\d\d\.\d\d\.?", span.text):
            return not date.form.startswith("iso")
        opens = not self.label(text[: span.start]).words and re.search(r"[^\W\d]{4}", text[span.end :])
        return not (opens or (self._has_decimal_commas and amounts[-1].span.start > span.end))

    def _beside(self, item: Item) -> tuple[Label, int]:
        items = self.items[item.row.index]
        place = 0
        for at in range(items.index(item) - 1, -1, -1):
            other = items[at]
            if other.label.words:
                text = other.span.text
                # An amount's label may have a date in the middle, as in "Balance on 1 May, sheet 4".
                while item.amount and at and items[at - 1].cell == other.cell and not items[at - 1].amount:
                    at -= 1
                    text = text if items[at].date else f"{items[at].span.text} {text}"
                return self.label((_CODE if item.date else _FORMULA).sub("", text)), place
            place += bool(other.amount if item.amount else other.is_value)
        for row in self.half_rows(item.row) if not place else ():
            last = next((it for it in reversed(self.items[row.index]) if it.label.words or _is_like(it, item)), None)
            if last and last.label.known and last.span.right < item.span.left:
                return last.label, place
        return Label(), place

    def _in_column(self, span: Span, step: int, reach: float) -> Iterator[Item]:
        for row in self.rows_from(span.row, step):
            if abs(row.y - span.row.y) > reach * max(span.height, self.height):
                return
            items = [it for it in self.items[row.index] if it.is_value or it.label.words]
            best = max(items, key=lambda it: overlap(it.span, span), default=None)
            if best and overlap(best.span, span) > -0.5 * span.height:
                yield best

    def _above_in_column(self, item: Item) -> Item | None:
        """An amount that is flush right may lie wholly to the right of its heading."""
        found = next(self._in_column(item.span, -1, 2 * COLUMN_ROWS), None)
        items = self.items[item.row.index]
        left = max((it.span.right for it in items if it.cell < item.cell), default=None)
        for row in self.rows_from(item.row, -1) if item.amount and left is not None else ():
            others = self.items[row.index]
            if (found and row is found.row) or any(it.is_value for it in others):
                break
            if beside := [it for it in others if it.label.known and left and left < it.span.left < item.span.left]:
                return beside[-1]
        return found

    def _top_of_column(self, item: Item) -> Item | None:
        """The first text above a value, past other values."""
        passed = []
        top: Item | None = item
        while top and top.is_value and top not in self._headings:
            passed.append(top)
            top = self._above_in_column(top)
        top = self._headings.get(top, top) if top else None
        self._headings.update(dict.fromkeys(passed, top))
        return top

    def _heading_label(self, top: Item, item: Item) -> Label:
        label, first = self._label_for(top, item), self.neighbour(top, -1)
        is_wrapped = first and first.label.known and distance(first.span, top.span) < WRAPPED_LINE
        if first and is_wrapped and label == top.label and not any(it.is_value for it in self.items[first.row.index]):
            joined = self.label(f"{first.span.text} {top.span.text}")
            return label if joined.unknown > label.unknown else joined
        return label

    def _label_for(self, text: Item, item: Item) -> Label:
        """The part of a text that is nearest to a value, since the labels of narrow columns run together."""
        rivals = [it for it in self.items[item.row.index] if it.is_value and overlap(it.span, text.span) > 0]
        if len(rivals) < 2 or len({it.cell for it in rivals}) < 2:
            return text.label
        terms = self.terms(text.span.text)
        spans = [part(text.span, term.start, term.end) for term in terms]
        nearest = [max(rivals, key=lambda it: overlap(it.span, span)) for span in spans]
        return label_from(term for term, value in zip(terms, nearest, strict=True) if value is item)

    def _has_value_beside(self, text: Item, like: Item) -> bool:
        items = self.items[text.row.index]
        after = next((it for it in items[items.index(text) + 1 :] if it.label.words or _is_like(it, like)), None)
        return after is not None and after.is_value

    def _labels_above(self, text: Item, value: Item | None) -> bool:
        """Whether a text is nearer to the value above it than to whatever lies below."""
        if not (value and value.is_value):
            return False
        below = self.neighbour(text, 1)
        return below is None or below.row.y - text.row.y > 1.1 * (text.row.y - value.row.y)


def overlap(one: Span, other: Span) -> float:
    """The width that two spans share, in pixels, or less than zero by the gap between them."""
    return min(one.right, other.right) - max(one.left, other.left)


def distance(one: Span, other: Span) -> float:
    """From the middle of one line to that of the other, in heights of the larger print."""
    return abs(one.tokens[0].y - other.tokens[0].y) / max(one.height, other.height, 1)


def part(span: Span, start: int, end: int | None = None) -> Span:
    """Where `span.text[start:end]` is printed."""
    return span.row.span(span.start + start, span.end if end is None else span.start + end)


def _share(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _is_like(item: Item, other: Item) -> bool:
    return bool(item.amount if other.amount else item.date)
