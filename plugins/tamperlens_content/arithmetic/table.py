"""A document's amounts, indexed by place and by value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from tamperlens_content.figures import Figure, figures_in
from tamperlens_content.layout import Row
from tamperlens_content.numbers import ONE, PLACES

MAX_ROWS_BETWEEN = 40  # two amounts of one column
WINDOW = 6
MAX_AMOUNTS = 400  # of one page; more are a table of data, and are left alone


class Table:
    """The figures of some rows.

    Attributes:
        amounts: Those that are money and not zero, in reading order.
        step: The smallest unit in which amounts are printed.
        figures_of, amounts_of: Those of each row, by the row's index.
        above: For an amount, the previous one of its column, which may be on the page before.
        amounts_on: Those of each page that has any.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.figures, self.style = figures_in(rows)
        amounts = [it for it in self.figures if it.money and it.value]
        by_page = ((page, list(group)) for page, group in groupby(amounts, lambda it: it.row.page))
        self.amounts_on = {page: group for page, group in by_page if len(group) <= MAX_AMOUNTS}
        self.amounts = [it for group in self.amounts_on.values() for it in group]
        self.decimals = self.style.decimals or (2 if any(it.value % ONE for it in self.amounts) else 0)
        self.step: int = 10 ** (PLACES - self.decimals)
        self.figures_of: list[list[Figure]] = [[] for _ in rows]
        self.amounts_of: list[list[Figure]] = [[] for _ in rows]
        self._by_value: dict[tuple[int, int], list[Figure]] = defaultdict(list)
        for figure in self.figures:
            self.figures_of[figure.row.index].append(figure)
        for amount in self.amounts:
            self.amounts_of[amount.row.index].append(amount)
            for page in range(amount.row.page - 1, amount.row.page + 2):
                self._by_value[page, amount.value].append(amount)
        self.above = {amount: above for amount in self.amounts if (above := self._above(amount))}
        self._position = {amount: index for index, amount in enumerate(self.amounts)}

    def _above(self, amount: Figure) -> Figure | None:
        index = amount.row.index
        for earlier in reversed(self.amounts_of[max(0, index - MAX_ROWS_BETWEEN) : index]):
            for other in reversed(earlier):
                if other.is_above_or_below(amount):
                    return other
        return None

    def around(self, amount: Figure) -> list[Figure]:
        """The amounts just before and after one, in reading order."""
        at = self._position[amount]
        return self.amounts[max(0, at - WINDOW) : at] + self.amounts[at + 1 : at + 1 + WINDOW]

    def copies(self, amount: Figure, value: int | None = None) -> list[Figure]:
        """The other amounts of the same value, or of this one, on the amount's page and those next to it."""
        return [it for it in self._by_value.get((amount.row.page, value or amount.value), ()) if it is not amount]
