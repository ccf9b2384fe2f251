"""Sorts one row of a statement's table into its date, its words, its amount and its balance."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise

from tamperlens.toolkit.facts.layout import Item, Layout
from tamperlens.toolkit.facts.statements.columns import DATES, MONEY, MOVEMENTS, Heading
from tamperlens.toolkit.facts.vocabulary import Label, label_of
from tamperlens.toolkit.text.numbers import Number
from tamperlens.toolkit.text.rows import Row, Span

MAX_TITLE_WORDS = 6

_OVERDRAWN = re.compile(r" {0,2}[DS](?:$|  )")


@dataclass(eq=False)
class Line:
    """A row of a table.

    Attributes:
        side: The role of the column in which its amount stands.
        label: What its words mean.
    """

    row: Row
    date: Item | None = None
    amount: Number | None = None
    side: str = "amount"
    balance: Number | None = None
    words: list[Span] = field(default_factory=list)
    label: Label = field(default_factory=Label)

    @property
    def is_summary(self) -> bool:
        """Whether it gives a balance or a total. A shop may be called "Total" or "New Balance" too."""
        label = self.label
        if self.date and self.amount and self.balance and not label.has("forward"):
            is_repeated = self.amount.size in (0, self.balance.size)
            return is_repeated and not label.unknown and label.has("balance") and label.has("opening", "closing")
        is_qualified = label.has("opening", "closing", "forward", "start", "end", "other_balance", "debit", "credit")
        if label.has("balance") or (label.has("forward") and not label.unknown):
            return not label.unknown or not self.amount or (is_qualified and not self.date and label.unknown <= 2)
        is_named_first = bool(self.words) and label_of(self.words[0].text.split()[0]).has("total")
        is_sum = not label.unknown or (
            not self.balance and ((is_named_first and label.known > 1) or label.has("quantity"))
        )
        return label.has("total", "subtotal") and not self.date and is_sum


def balance_value(number: Number) -> Decimal:
    """Some banks mark only an overdrawn balance, with a lone letter."""
    return -abs(number.value) if _OVERDRAWN.match(number.row.text, number.span.end) else number.value


def line_of(layout: Layout, row: Row, heading: Heading | None, first_cell: int = 0) -> Line:
    line, items = Line(row), [it for it in layout.items[row.index] if it.cell >= first_cell]
    dates = {it: role for it in items if it.date and (role := _date_role(it, items, heading))}
    line.date = next((it for wanted in DATES for it, role in dates.items() if role == wanted), None)
    amounts = _amounts(items, heading)
    for item, role in amounts.items():
        if role == "balance":
            line.balance = item.amount
        elif item.amount and (item.amount.size or not line.amount):
            line.amount, line.side = item.amount, role
    taken = {*dates, *amounts, *(it for it, date in pairwise(items) if date in dates and _is_weekday(it, date))}
    rest = [it for it in items if it not in taken]
    for cell in sorted({it.cell for it in rest if it.label.words or _is_reference(it, heading)}):
        within = [it for it in rest if it.cell == cell]
        line.words.append(row.span(within[0].span.start, within[-1].span.end))
    line.label = layout.label(" ".join(it.span.text for it in rest if it.label.words))
    return line


def _is_reference(item: Item, heading: Heading | None) -> bool:
    is_described = heading is not None and heading.role_at(item.span) == "description"
    return is_described and bool(re.search(r"\w\w", item.span.text)) and any(map(str.isdigit, item.span.text))


def _is_weekday(text: Item, date: Item) -> bool:
    return date.date is not None and date.date.weekday is not None and " " not in text.span.text


def _date_role(item: Item, items: list[Item], heading: Heading | None) -> str | None:
    """One of `DATES`, "other" for a date in some other column, or None for one within a description."""
    wordy = [it for it in items if it.label.words and not _is_weekday(it, item)]
    opens_row = not wordy or wordy[0].span.start > item.span.start
    is_alone = all(it.cell != item.cell for it in wordy)
    if not (heading and heading.count(*DATES)):
        return "date" if opens_row or is_alone else None
    role, first = heading.role_at(item.span), heading.columns[0]
    if role in DATES:
        return role if opens_row or is_alone or item.span.left < first.span.right else None
    is_at_margin = item.span.left < first.span.right and (first.role != "description" or len(item.row.cells) == 1)
    if opens_row and is_at_margin:
        return "date"
    return "other" if is_alone and role != "description" else None


def _amounts(items: list[Item], heading: Heading | None) -> dict[Item, str]:
    """The amounts that stand in columns, and not within a description, each with its column's role."""
    last_words = {it.cell: it.span.start for it in items if it.label.words}
    amounts = [it for it in items if it.amount and last_words.get(it.cell, -1) < it.span.start]
    if heading:
        # A long description may run up to the amount, but then reaches under the amount's heading.
        roles = {it: heading.role_at(it.span) for it in amounts if it.cell not in last_words or heading.covers(it.span)}
        found = {it: role for it, role in roles.items() if role and role in MONEY}
        if (
            items
            and items[0].date
            and not any(role in MOVEMENTS and it.amount and it.amount.size for it, role in found.items())
        ):
            nearest = {it: heading.nearest(it.span).role for it in roles if it not in found}  # left of its heading
            found |= {it: role for it, role in nearest.items() if role and role in MOVEMENTS}
        return found
    return dict(zip([it for it in amounts if it.cell not in last_words][-2:], ("amount", "balance"), strict=False))


def title_of(layout: Layout, row: Row) -> Label | None:
    """What a row means, if it could be the title of a part of the table, such as "Deposits"."""
    items = layout.items[row.index]
    label = items[0].label
    is_short = label.known and label.unknown <= 2 and label.words <= MAX_TITLE_WORDS
    is_total = any(it.amount for it in items) and (label.has("total", "balance") or any(it.date for it in items))
    names_a_part = label.has("debit", "credit", "pending", "balance", "description", "statement", "paid")
    return label if is_short and names_a_part and not is_total else None


def section_of(title: Label) -> str | None:
    if title.has("pending"):
        return "pending"
    if title.has("balance"):
        return "balance" if title.has("daily", "heading") else None
    if title.has("debit") != title.has("credit"):
        return "debit" if title.has("debit") else "credit"
    return None
