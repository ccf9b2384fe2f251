"""Sums down a column: lines and their total, net and tax, gross pay less deductions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from tamperlens.toolkit.text.notation import ONE
from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic.relation import MAX_ROUNDING_STEPS, Relation
from tamperlens_content.arithmetic.resemblance import is_one_digit
from tamperlens_content.arithmetic.table import Table

PRIOR = -3.0
WHOLE_BLOCK_BITS = 2.0  # the run begins at the top of its column, or at a subtotal
AFTER_GAP_BITS = 1.0
SIGN_BITS = 1.0  # for each term that is taken away though no minus says so
SKIP_BITS = 2.0  # for each amount between the run and its total, such as the tax included in it
RAGGED_BITS = 1.0
DISTANT_ROWS, DISTANT_BITS = 6, 2.0
PAGE_OF_TERMS, MAX_TERMS = 60, 500  # for any amount, and for a named total; those of the last page have no limit
FEW_TERMS = 12  # are tried for an amount in the middle of a column, if nothing suggests that it is a total
NEAR_THE_END = 4
MAX_SKIPPED = 2
SHORT_RUN = 4
MAX_STARTS = 6
SUBTOTAL_FROM = 2.0


def column_sums(table: Table, totals: Sequence[Number]) -> list[Relation]:
    """For each of these possible totals, the sums that hold, and those that the layout suggests and that fail."""
    ends = [amounts[-1] for amounts in table.amounts_of if amounts]
    ragged = dict(zip(ends[1:], ends, strict=False))  # totals are often set apart from their column
    found: dict[object, Relation] = {}
    for above, prior in ((table.above, PRIOR), (ragged, PRIOR - RAGGED_BITS)):
        for relation in _Columns(table, above, prior).sums(totals):
            found.setdefault((relation.result, relation.terms, relation.coefficients), relation)
    return list(found.values())


class _Columns:
    """Goes down the columns. Once a subtotal is found, it stands for its terms in all later sums."""

    def __init__(self, table: Table, above: Mapping[Number, Number], prior: float) -> None:
        self.table, self.above, self.prior = table, above, prior
        self.before_terms: dict[Number, Number | None] = {}
        self.after_heading = {
            amount
            for amount, upper in above.items()
            if any(row.is_heading for row in table.rows[upper.row.index + 1 : amount.row.index])
        }
        self.amounts_below: dict[Number, int] = {}
        for amount in reversed(table.amounts):
            if (
                (upper := above.get(amount))
                and amount.row.index - upper.row.index <= 2
                and amount.row.page == upper.row.page
            ):
                self.amounts_below[upper] = self.amounts_below.get(amount, 0) + 1

    def sums(self, totals: Sequence[Number]) -> Iterator[Relation]:
        for total in filter(self.above.__contains__, totals):
            relations = [it for run in self._runs(total) for it in self._sums_of(total, run)]
            best = max((it for it in relations if it.holds), key=lambda it: it.strength, default=None)
            if best and best.strength >= SUBTOTAL_FROM:
                first = best.terms[0]
                self.before_terms[total] = self.before_terms.get(first, self.above.get(first))
                yield best
            elif self.amounts_below.get(total, 0) < FEW_TERMS or self.table.meanings.is_a_total(total):
                yield from relations  # and otherwise it is one line of a long list

    def _runs(self, total: Number) -> Iterator[list[Number]]:
        """The amounts above a total, nearest first: with subtotals for their terms, without repeats, and as printed."""
        folded, printed = self._upwards(total, self.before_terms), self._upwards(total, {})
        yield folded
        distinct = [it for at, it in enumerate(folded) if not at or it.size != folded[at - 1].size]
        if len(distinct) < len(folded):
            yield distinct
        if printed != folded:
            # In a long list, some line is the sum of those above it by chance.
            is_a_list = self.table.meanings.is_a_total(total) and not any(map(self.table.meanings.is_a_total, printed))
            yield printed if is_a_list else printed[: 2 * SHORT_RUN]

    def _upwards(self, total: Number, jumps: Mapping[Number, Number | None]) -> list[Number]:
        run: list[Number] = []
        number = self.above.get(total)
        is_named = self.table.meanings.is_a_total(total)
        likely = is_named or self.amounts_below.get(total, 0) < NEAR_THE_END
        ends_the_file = likely and total.row.page == self.table.amounts[-1].row.page
        most, unsigned = len(self.table.amounts) if ends_the_file else MAX_TERMS if is_named else PAGE_OF_TERMS, 0
        while number and len(run) < most and (likely or len(run) < FEW_TERMS or unsigned < 2 * total.size):
            run.append(number)
            unsigned += number.size
            number = jumps.get(number, self.above.get(number))
        return run

    def _sums_of(self, total: Number, upwards: list[Number]) -> Iterator[Relation]:
        for skipped in range(min(MAX_SKIPPED, len(upwards) - 2) + 1):
            run = upwards[skipped:]
            distant = total.row.index - run[0].row.index > DISTANT_ROWS
            prior = self.prior - SKIP_BITS * skipped - DISTANT_BITS * distant
            for count, signs, cost in self._signs(total, run, skipped):
                terms = tuple(run[count - 1 :: -1])
                if not _cancels(terms, signs):
                    yield Relation("column", total, terms, tuple(signs), prior + self._start_bits(terms[0]) - cost)

    def _signs(self, total: Number, run: list[Number], skipped: int) -> Iterator[tuple[int, Sequence[int], float]]:
        """How many terms of the run to take, with which signs from the top down, and at what cost in bits."""
        slack = max(ONE // 2, MAX_ROUNDING_STEPS * self.table.step)
        signed, unsigned, larger, starts = run[0].sign * run[0].size, run[0].size, int(run[0].size > total.size), 0
        last_few = {2 * it.size: at for at, it in enumerate(run[:SHORT_RUN])}
        for count, first in enumerate(run[1:], 2):
            less = first.size - unsigned
            signed, unsigned = signed + first.sign * first.size, unsigned + first.size
            larger += first.size > total.size
            miss = abs(signed) - total.size
            # A sum that fails is kept only where the layout suggests it.
            suggested = skipped < MAX_SKIPPED and (
                count <= SHORT_RUN or (starts < MAX_STARTS and self._start_bits(first))
            )
            # One altered term may exceed its total, but two cannot.
            could_be_its_sum = larger < 2 or abs(signed) < unsigned
            if abs(miss) <= slack or (could_be_its_sum and (suggested or (not skipped and is_one_digit(miss)))):
                yield count, [it.sign * (1 if signed > 0 else -1) for it in run[count - 1 :: -1]], 0
                starts += count > SHORT_RUN
            if abs(less - total.size) <= slack or (suggested and less > 0 and not skipped):
                yield count, [1] + [-1] * (count - 1), SIGN_BITS
            if 2 < count <= SHORT_RUN + 1 and not skipped:
                yield from ((count, *it) for it in self._mixed_signs(total, run[count - 1 :: -1]))
            elif count > SHORT_RUN and signed == unsigned and miss in last_few:  # many lines, and then a discount
                yield count, [-1 if at == last_few[miss] else 1 for at in reversed(range(count))], SKIP_BITS

    def _mixed_signs(self, total: Number, terms: list[Number]) -> Iterator[tuple[Sequence[int], float]]:
        """Discounts are often printed without a minus. Any signs may hold; only one such discount may fail."""
        miss, values = total.size - terms[0].size, [it.size for it in terms[1:]]
        for signs in product((1, -1), repeat=len(values)):
            holds = abs(miss - sum(map(int.__mul__, signs, values))) <= self.table.step
            if 1 in signs and -1 in signs and (holds or (signs.count(-1) == 1 and terms[0] in self.before_terms)):
                yield (1, *signs), SIGN_BITS * len(values)

    def _start_bits(self, first: Number) -> float:
        above = self.above.get(first)
        if above is None or first in self.before_terms or above in self.before_terms:
            return WHOLE_BLOCK_BITS
        if first in self.after_heading:
            return WHOLE_BLOCK_BITS
        return AFTER_GAP_BITS if first.row.index - above.row.index > 2 or first.row.page != above.row.page else 0


def _cancels(terms: Sequence[Number], signs: Sequence[int]) -> bool:
    """Whether a short sum adds and takes away one value, and so says nothing of it."""
    signed = {sign * term.size for sign, term in zip(signs, terms, strict=True)}
    return len(terms) <= SHORT_RUN + 1 and any(-value in signed for value in signed)
