"""A bank or card statement's balances and transactions."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from tamperlens.toolkit.facts.days import Days, Period
from tamperlens.toolkit.facts.layout import Item, Layout, Reading
from tamperlens.toolkit.facts.money import amount_reading, written
from tamperlens.toolkit.facts.statements.lines import balance_value
from tamperlens.toolkit.facts.statements.signs import signed_amounts
from tamperlens.toolkit.facts.statements.table import Entry, Table
from tamperlens.toolkit.facts.vocabulary import Label
from tamperlens.toolkit.text.numbers import Number

HALF_YEAR = datetime.timedelta(days=170)


class Balance(NamedTuple):
    """A printed balance. `before` counts the entries above it, and `day` is the one that its label names."""

    number: Number
    value: Decimal
    label: Label
    before: int
    day: Item | None


def statement_facts(layout: Layout, days: Days, table: Table, rows: Sequence[int]) -> Iterator[Reading]:
    """`rows` are those outside the table's entries."""
    period, issued = days.period(rows, whole_month=True), days.issued(rows, "bank_statement")
    near = _middle(days, period, issued)
    dates = [days.of(it.date, near) if it.date else None for it in table.entries]
    steps = [b - a for a, b in pairwise(it.toordinal() for it in dates if it)]
    newest_first = sum(it < 0 for it in steps) > 2 * sum(it > 0 for it in steps)
    balances = list(_balances(layout, table, rows))
    opening, closing = _opening_and_closing(balances, days, near, len(table.entries), newest_first)
    if not period and opening and closing and opening.day and closing.day:
        start, end = days.of(opening.day, near), days.of(closing.day, near)
        if start and end and start < end:
            # A balance that is carried over has the last day of the period before.
            is_carried = start not in dates and (start + datetime.timedelta(1)).day in (1, end.day + 1)
            period = Period(start + datetime.timedelta(is_carried), end, (opening.day.span, closing.day.span))
    yield from [issued] if issued else []
    yield from period.readings if period else filter(None, [days.period_end(rows)])
    is_card = any(it.label.has("card_statement") and it.label.words < 6 for it in layout.texts)
    ends = (opening and opening.value, closing and closing.value)
    amounts = signed_amounts(table.entries, *ends, newest_first=newest_first, is_card=is_card)
    implied = _implied_balances(table.entries, amounts, newest_first)
    for name, balance, value in zip(("opening_balance", "closing_balance"), (opening, closing), implied, strict=True):
        if balance:
            yield amount_reading(name, balance.number, balance.value)
        elif value is not None and (number := _printed_apart(layout, rows, value)):
            yield amount_reading(name, number, value)
    for entry, day, amount in zip(table.entries, dates, amounts, strict=True):
        if day and amount is not None:
            yield _transaction(entry, day, amount)


def _middle(days: Days, period: Period | None, issued: Reading | None) -> datetime.date | None:
    """A day within half a year of the entries, which gives a year to those that are printed without."""
    if period:
        return period.start + (period.end - period.start) / 2
    if issued:
        return datetime.date.fromisoformat(issued.value) - HALF_YEAR / 2
    return next((day for it in days.layout.dates if (day := days.of(it))), None)


def _transaction(entry: Entry, day: datetime.date, amount: Decimal) -> Reading:
    value: dict[str, object] = {
        "date": day.isoformat(),
        "description": entry.description,
        "amount": written(amount),
        "balance": written(balance_value(entry.balance)) if entry.balance else None,
    }
    row = entry.amount.row
    if entry.date and entry.date.date and entry.date.date.weekday is not None:
        value["weekday"] = entry.date.date.weekday
    pieces = {"date": entry.date, "amount": entry.amount, "balance": entry.balance}
    spans = {name: it.span for name, it in pieces.items() if it and it.span.page == row.page}
    return Reading("transaction", value, [row.span(0, len(row.text))], spans)


def _balances(layout: Layout, table: Table, rows: Sequence[int]) -> Iterator[Balance]:
    in_table = {line.row.index: (before, line) for before, line in table.summaries}
    first = table.entries[0].amount.row.index if table.entries else len(layout.rows)
    for index in rows:
        items = layout.items[index]
        before, line = in_table.get(index, (0 if index < first else len(table.entries), None))
        for item in items:
            if not item.amount:
                continue
            labelled = layout.labelled(item)
            is_own = item.amount is (line.balance or line.amount) if line and line.balance else not labelled.place
            labels = [it for it in (labelled.stacked, labelled.beside if is_own else Label()) if _is_balance(it)]
            if not labels:
                continue
            label = labels[-1]
            is_debit = label.has("debit") and not label.has("credit")
            is_debit |= line is not None and line.amount is item.amount and line.side == "debit"
            value = -abs(item.amount.value) if is_debit else balance_value(item.amount)
            left = reversed(items[: items.index(item)])
            day = next((it for it in left if it.is_value), None) or _date_over(layout, item)
            yield Balance(item.amount, value, label, before, day if day and day.date else None)


def _date_over(layout: Layout, item: Item) -> Item | None:
    over = layout.neighbour(item, -1)
    return next((it for it in layout.items[over.row.index] if it.date and it.cell == over.cell), None) if over else None


def _is_balance(label: Label) -> bool:
    is_balance = label.has("balance", "forward") or (label.has("opening", "closing") and label.words == 1)
    return is_balance and label.unknown <= 2 and label.words <= 6 and not label.has("other_balance", "pending")


def _opening_and_closing(
    balances: list[Balance], days: Days, near: datetime.date | None, count: int, newest_first: bool
) -> tuple[Balance | None, Balance | None]:
    """By their names; else by their dates; else by standing at the table's ends."""
    named = [
        it for it in balances if not it.label.has("forward") and it.label.has("opening") != it.label.has("closing")
    ]
    named.sort(key=lambda it: it.label.unknown)
    opening = next((it for it in named if it.label.has("opening")), None)
    closing = next((it for it in named if it.label.has("closing")), None)
    others = [it for it in balances if it not in named and it.label.unknown <= bool(it.day)]
    dated = [(day, it) for it in others if it.day and not it.label.has("forward") and (day := days.of(it.day, near))]
    if len({day for day, _ in dated}) > 1:
        opening = opening or min(dated, key=lambda it: it[0])[1]
        closing = closing or max(dated, key=lambda it: it[0])[1]
    if count:
        top = [it for it in others if it.before == 0 and it is not opening and it is not closing]
        bottom = [it for it in others if it.before == count and it is not opening and it is not closing]
        earliest, latest = (bottom, top) if newest_first else (top, bottom)
        opening = opening or next((it for it in earliest if it.day or it.label.has("forward")), None)
        closing = closing or next((it for it in reversed(latest) if not it.label.has("opening")), None)
    return opening, closing or next((it for it in others if it.before == 0 and it.label.has("closing")), None)


def _implied_balances(
    entries: list[Entry], amounts: list[Decimal | None], newest_first: bool
) -> tuple[Decimal | None, Decimal | None]:
    """The opening and closing balances by the running ones."""
    if not entries:
        return None, None
    first, last = (-1, 0) if newest_first else (0, -1)
    after_first, after_last, amount = entries[first].balance, entries[last].balance, amounts[first]
    return after_first and amount and balance_value(after_first) - amount, after_last and balance_value(after_last)


def _printed_apart(layout: Layout, rows: Sequence[int], value: Decimal) -> Number | None:
    """An amount outside the entries that has this value and some label, whatever that says."""
    for index in rows:
        for item in layout.items[index]:
            if item.amount and item.amount.value == value and item.amount.alone:
                labelled = layout.labelled(item)
                if (labelled.beside.unknown or labelled.stacked.unknown) and not labelled.label.has("other_balance"):
                    return item.amount
    return None
