"""A document's amounts, indexed by place and by value."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from tamperlens import Facts, PageSummary
from tamperlens.toolkit.text.notation import ONE, PLACES, style_of
from tamperlens.toolkit.text.numbers import Number, numbers_in
from tamperlens.toolkit.text.rows import Row
from tamperlens_content.arithmetic.meanings import Meanings

MAX_ROWS_BETWEEN = 40  # two amounts of one column
WINDOW = 6


class Table:
    """The numbers of some rows.

    Attributes:
        amounts: Those that are money and not zero, in reading order.
        step: The smallest unit in which amounts are printed.
        numbers_of, amounts_of: Those of each row, by the row's index.
        above: For an amount, the previous one of its column, which may be on the page before.
        amounts_on: Those of each page that has any.
    """

    def __init__(self, rows: Sequence[Row], pages: Sequence[PageSummary], facts: Facts) -> None:
        self.rows = rows
        self.numbers = numbers_in(rows)
        if not any(it.marker == "DR" for it in self.numbers):  # then a credit is the opposite of the unmarked amounts
            for credit in (it for it in self.numbers if it.marker == "CR"):
                credit.marker = "-"
        self.amounts = [it for it in self.numbers if it.money and it.size]
        self.meanings = Meanings(rows, [it for it in self.numbers if it.money], pages, facts)
        self.amounts_on = {page: list(group) for page, group in groupby(self.amounts, lambda it: it.row.page)}
        self.largest_on = {page: max(it.size for it in amounts) for page, amounts in self.amounts_on.items()}
        has_cents = any(it.size % ONE for it in self.amounts)
        self.decimals = style_of(it.span.text for it in self.numbers).decimals or 2 * has_cents
        self.step: int = 10 ** (PLACES - self.decimals)
        self.numbers_of: list[list[Number]] = [[] for _ in rows]
        self.amounts_of: list[list[Number]] = [[] for _ in rows]
        self._by_value: dict[tuple[int, int], list[Number]] = defaultdict(list)
        for number in self.numbers:
            self.numbers_of[number.row.index].append(number)
        for amount in self.amounts:
            self.amounts_of[amount.row.index].append(amount)
            for page in range(amount.row.page - 1, amount.row.page + 2):
                self._by_value[page, amount.size].append(amount)
        self.above = {amount: above for amount in self.amounts if (above := self._above(amount))}
        self.position = {amount: index for index, amount in enumerate(self.amounts)}

    def _above(self, amount: Number) -> Number | None:
        index = amount.row.index
        for earlier in reversed(self.amounts_of[max(0, index - MAX_ROWS_BETWEEN) : index]):
            at = bisect_left(earlier, amount.span.right, key=lambda it: it.span.left)
            if at and earlier[at - 1].is_above_or_below(amount):
                return earlier[at - 1]
        return None

    def around(self, amount: Number) -> list[Number]:
        """The amounts just before and after one, in reading order."""
        at = self.position[amount]
        return self.amounts[max(0, at - WINDOW) : at] + self.amounts[at + 1 : at + 1 + WINDOW]

    def copies(self, amount: Number, value: int | None = None) -> list[Number]:
        """The other amounts of the same value, or of this one, on the amount's page and those next to it."""
        return [it for it in self._by_value.get((amount.row.page, value or amount.size), ()) if it is not amount]
