"""Finds a statement's opening and closing balances."""

from __future__ import annotations

import datetime
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from tamperlens.toolkit.facts.days import Days
from tamperlens.toolkit.facts.layout import Item, Layout
from tamperlens.toolkit.facts.statements.ledger import Entry, Ledger
from tamperlens.toolkit.facts.statements.lines import balance_value
from tamperlens.toolkit.facts.vocabulary import Label
from tamperlens.toolkit.text.numbers import Number


class Balance(NamedTuple):
    """A printed balance. `before` counts the entries above it, and `day` is the one that its label names."""

    number: Number
    value: Decimal
    label: Label
    before: int
    day: Item | None

    @property
    def is_named(self) -> bool:
        """Whether its label says which end of the period it is, and not merely of a page."""
        return not self.label.has("forward") and self.label.has("opening") != self.label.has("closing")


def balances_in(layout: Layout, ledger: Ledger, rows: Sequence[int]) -> Iterator[Balance]:
    lines = {line.row.index: line for line in ledger.summaries}
    entry_rows = [it.amount.row.index for it in ledger.entries]
    for index in rows:
        items = layout.items[index]
        before, line = bisect_left(entry_rows, index), lines.get(index)
        for item in items:
            if not item.amount:
                continue
            labelled = layout.labelled(item)
            is_own = (
                item.amount is (line.balance or line.amount)
                if line and line.balance and len(line.words) == 1
                else not labelled.place
            )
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


def opening_and_closing(
    balances: list[Balance], days: Days, near: datetime.date | None, count: int, newest_first: bool
) -> tuple[Balance | None, Balance | None]:
    """By their names; else by their dates; else by standing at the table's ends."""
    named = sorted((it for it in balances if it.is_named), key=lambda it: it.label.unknown)
    opening = next((it for it in named if it.label.has("opening")), None)
    closing = next((it for it in named if it.label.has("closing")), None)
    others = [it for it in balances if not it.is_named and it.label.unknown <= bool(it.day)]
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


def of_further_accounts(balances: list[Balance]) -> Iterator[tuple[str, Balance]]:
    """The balances of a combined statement's other accounts, each of which names both of its own."""
    sides = {
        f"{side}_balance": list(
            {it.value: it for it in balances if it.is_named and not it.label.unknown and it.label.has(side)}.values()
        )
        for side in ("opening", "closing")
    }
    if len(sides["opening_balance"]) == len(sides["closing_balance"]):
        yield from ((name, it) for name, each in sides.items() for it in each[1:])


def implied_balances(
    entries: list[Entry], amounts: list[Decimal | None], newest_first: bool
) -> tuple[Decimal | None, Decimal | None]:
    """The opening and closing balances by the running ones."""
    if not entries:
        return None, None
    first, last = (-1, 0) if newest_first else (0, -1)
    after_first, after_last, amount = entries[first].balance, entries[last].balance, amounts[first]
    opening = balance_value(after_first) - amount if after_first and amount else None
    return opening, balance_value(after_last) if after_last else None


def printed_apart(layout: Layout, rows: Sequence[int], value: Decimal) -> Number | None:
    """An amount outside the entries that has this value and some label, whatever that says."""
    for index in rows:
        for item in layout.items[index]:
            if item.amount and item.amount.value == value and item.amount.alone:
                labelled = layout.labelled(item)
                if (labelled.beside.unknown or labelled.stacked.unknown) and not labelled.label.has("other_balance"):
                    return item.amount
    return None
