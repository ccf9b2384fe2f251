"""All the relations of a document, and which amounts they account for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise

from tamperlens.toolkit.text.notation import ONE
from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic.balances import running_balances
from tamperlens_content.arithmetic.columns import column_sums
from tamperlens_content.arithmetic.meanings import ENTRIES, Meaning
from tamperlens_content.arithmetic.nearby import nearby_relations
from tamperlens_content.arithmetic.relation import SUMS, Relation
from tamperlens_content.arithmetic.rows import row_relations
from tamperlens_content.arithmetic.stated import stated_sums
from tamperlens_content.arithmetic.table import Table

ESTABLISHED_FROM = 3.0
SETTLED_FROM = 8.0  # the prior of a running balance
LISTED = (*ENTRIES, Meaning.YEAR_TO_DATE)  # need no sum to explain them
PARALLEL_BITS = 4.0  # another column adds up between the same two rows
TOTALS_PRIOR = -5.0
NEXT_AMOUNT_BITS = 2.5  # it is the first amount after the two totals
RECENT_TOTALS = 4
TOTALS_ROWS = 12


class Ledger:
    """What holds and what fails.

    Attributes:
        holding: For each amount, the relations that it takes part in and that are likelier meant than chance.
        failing: Relations that the layout suggests and that do not hold.
        totals: The amounts that are the result of an established sum.
        quantities: The numbers that count the pieces in an established product.
        entries: The amounts between two balances that agree, whether they are booked or still pending.
        unexplained: Each page's amounts that are not borne out.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.holding: dict[Number, list[Relation]] = defaultdict(list)
        self.failing: list[Relation] = []
        self._support: dict[Number, float] = defaultdict(float)
        self.quantities: set[Number] = set()
        self.totals: set[Number] = set()

        # Most of a statement is settled by its running balance, and needs no other arithmetic.
        steps = running_balances(table)
        settled = {it for step in steps if step.holds and step.prior >= SETTLED_FROM for it in step.members}
        settled -= {it for step in steps if not step.holds for it in step.members}
        self.entries = {it for step in steps if step.holds and len(step.terms) > 1 for it in _passed_over(table, step)}
        unsettled = [it for it in table.amounts if it not in settled and table.meanings.get(it) not in ENTRIES]
        columns = column_sums(table, unsettled)
        _credit_parallel_sums(columns)
        for relation in (*columns, *row_relations(table, unsettled), *steps):
            self._add(relation)
        for amount in unsettled:
            for relation in nearby_relations(table, amount, amount.size):
                self._add(relation)
        for relation in [*self._sums_of_totals(), *stated_sums(table, self.totals, self._is_explained)]:
            self._add(relation)
        self._borne_out = {
            (it.row.page + near, it.size) for it in table.amounts if self.is_established(it) for near in (-1, 0, 1)
        }
        self.unexplained = {
            page: {it for it in amounts if not self.is_borne_out(it) and table.meanings.get(it) not in LISTED}
            for page, amounts in table.amounts_on.items()
        }

    def support(self, number: Number) -> float:
        """The strength of the best relation that holds with the amount as it is printed."""
        return self._support[number]

    def is_established(self, number: Number) -> bool:
        return self._support[number] >= ESTABLISHED_FROM

    def is_borne_out(self, number: Number) -> bool:
        """Whether the amount, or a copy of it on its page or one next to it, is established."""
        return (number.row.page, number.size) in self._borne_out

    def _is_explained(self, number: Number) -> bool:
        return any(map(self.is_established, (number, *self.table.copies(number))))

    def _add(self, relation: Relation) -> None:
        if not relation.holds:
            self.failing.append(relation)
        elif (strength := relation.strength) > 0:
            if relation.kind == "product" and not relation.factors[0].size % ONE and strength >= ESTABLISHED_FROM:
                self.quantities.add(relation.factors[0])
            for member in (*relation.members, *relation.factors):
                self.holding[member].append(relation)
                self._support[member] = max(self._support[member], strength)
            if strength >= ESTABLISHED_FROM and relation.kind in SUMS and relation.kind != "balance":
                self.totals.add(relation.result)

    def _sums_of_totals(self) -> Iterator[Relation]:
        """Net pay, whatever it is called, is the total of one column less that of another, anywhere below them."""
        recent: list[Number] = []
        for previous, amount in pairwise(self.table.amounts):
            recent = [it for it in recent[-RECENT_TOTALS:] if amount.row.index - it.row.index <= TOTALS_ROWS]
            for pair in combinations(sorted(recent, key=lambda it: -it.size), 2):
                if pair[0].size != pair[1].size and not any(pair[1] in it.members for it in self.holding[pair[0]]):
                    yield Relation("nearby", amount, pair, (1, 1), TOTALS_PRIOR)
                    yield Relation(
                        "nearby", amount, pair, (1, -1), TOTALS_PRIOR + NEXT_AMOUNT_BITS * (previous in pair)
                    )
            if amount in self.totals:
                recent.append(amount)


def _passed_over(table: Table, step: Relation) -> Iterator[Number]:
    first, last = sorted((step.terms[0].row.index, step.result.row.index))
    return (it for row in table.amounts_of[first + 1 : last] for it in row if not table.meanings.is_a_total(it))


def _credit_parallel_sums(sums: list[Relation]) -> None:
    totals_in: dict[tuple[int, int], set[Number]] = defaultdict(set)
    for relation in sums:
        if relation.holds and relation.strength >= ESTABLISHED_FROM:
            totals_in[relation.terms[0].row.index, relation.result.row.index].add(relation.result)
    for relation in sums:
        if totals_in.get((relation.terms[0].row.index, relation.result.row.index), set()) - {relation.result}:
            relation.prior += PARALLEL_BITS
