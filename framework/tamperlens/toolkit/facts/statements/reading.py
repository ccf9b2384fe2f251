"""A bank or card statement's balances and transactions."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise

from tamperlens.toolkit.facts.days import Days
from tamperlens.toolkit.facts.layout import Layout, Reading
from tamperlens.toolkit.facts.money import amount_reading, written
from tamperlens.toolkit.facts.periods import Period, period_facts, period_in
from tamperlens.toolkit.facts.statements.balances import (
    Balance,
    balances_in,
    implied_balances,
    of_further_accounts,
    opening_and_closing,
    printed_apart,
)
from tamperlens.toolkit.facts.statements.ledger import Entry, Ledger
from tamperlens.toolkit.facts.statements.lines import balance_value
from tamperlens.toolkit.facts.statements.lists import read_list
from tamperlens.toolkit.facts.statements.signs import signed_amounts
from tamperlens.toolkit.facts.statements.tables import read_tables

HALF_YEAR = datetime.timedelta(days=170)


def ledger_of(layout: Layout) -> Ledger:
    """The entries of the tables. A heading without any, such as that of a table of fees, may stand beside a list."""
    ledger = read_tables(layout)
    return ledger if ledger and ledger.entries else read_list(layout)


def statement_facts(layout: Layout, days: Days, ledger: Ledger, rows: Sequence[int]) -> Iterator[Reading]:
    """`rows` are those outside the table's entries."""
    period, issued = period_in(days, rows, whole_month=True), days.issued(rows, "bank_statement")
    near = _middle(days, period, issued)
    dates = [days.of(it.date, near) if it.date else None for it in ledger.entries]
    steps = [b - a for a, b in pairwise(it.toordinal() for it in dates if it)]
    newest_first = sum(it < 0 for it in steps) > sum(it > 0 for it in steps)
    balances = list(balances_in(layout, ledger, rows))
    opening, closing = opening_and_closing(balances, days, near, len(ledger.entries), newest_first)
    period = period or _period_between(balances, (opening, closing), days, near, dates)
    yield from [issued] if issued else []
    yield from period_facts(days, rows, period)
    is_card = any(it.label.has("card_statement") and it.label.words < 6 for it in layout.texts)
    ends = (opening and opening.value, closing and closing.value)
    amounts = signed_amounts(ledger.entries, *ends, newest_first=newest_first, is_card=is_card)
    implied = implied_balances(ledger.entries, amounts, newest_first)
    for name, balance, value in zip(("opening_balance", "closing_balance"), (opening, closing), implied, strict=True):
        if balance:
            yield amount_reading(name, balance.number, balance.value)
        elif value is not None and (number := printed_apart(layout, rows, value)):
            yield amount_reading(name, number, value)
    for name, balance in of_further_accounts(balances):
        yield amount_reading(name, balance.number, balance.value)
    for entry, day, amount in zip(ledger.entries, dates, amounts, strict=True):
        if day and amount is not None:
            yield _transaction(entry, day, amount)


def _period_between(
    balances: list[Balance],
    ends: tuple[Balance | None, Balance | None],
    days: Days,
    near: datetime.date | None,
    dates: list[datetime.date | None],
) -> Period | None:
    """From the days that are printed with the opening and closing balances, wherever those are repeated."""
    first, last = (
        next((it.day for it in [side, *balances] if it.day and it.value == side.value), None) if side else None
        for side in ends
    )
    if not (first and last and (start := days.of(first, near)) and (end := days.of(last, near)) and start < end):
        return None
    # A balance that is carried over has the last day of the period before.
    following = start + datetime.timedelta(1)
    is_carried = start not in dates and (following.day == 1 or start.day == end.day)
    return Period(following if is_carried else start, end, (first.span, last.span))


def _middle(days: Days, period: Period | None, issued: Reading | None) -> datetime.date | None:
    """A day within half a year of the entries, which gives a year to those that are printed without."""
    if period:
        return period.start + (period.end - period.start) / 2
    if issued:
        return datetime.date.fromisoformat(issued.value) - HALF_YEAR / 2
    return days.first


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
