"""Arithmetic along a row: quantity × price, net + tax, and a rate of another amount."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from tamperlens.toolkit.text.notation import ONE
from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic.relation import Relation
from tamperlens_content.arithmetic.table import Table

SUM_PRIORS = {(1, 1): -2.0, (1, -1): -3.0, (-1, 1): -4.0}
LONG_SUM_PRIOR = -3.0
PRODUCT_PRIOR = -2.0
RATE_PRIOR = -2.0
MAX_NUMBERS = 12  # of one row; a wider table is data, and only its sums are tried
MAX_QUANTITY = 100_000 * ONE
PATTERN_FROM = 0.0  # the strength from which a relation is tried on the other rows of its table
PATTERN_ROWS = 60
MAX_PATTERN_PRIOR = 6.0
MAX_FAILING_ALIKE = 2  # rows of a page in which a relation that holds nowhere is still worth a thought
FORMS = ("of", "plus", "less", "within")


def row_relations(table: Table, amounts: Sequence[Number]) -> list[Relation]:
    """What holds in these amounts' rows, and what fails though the layout or the table's other rows suggest it."""
    rows = dict.fromkeys(it.row.index for it in amounts)
    found = {_key(it): it for index in rows for it in _relations_in(table, index)}
    in_a_pattern: set[object] = set()
    for pattern in [it for it in found.values() if it.holds and it.strength >= PATTERN_FROM]:
        if _key(pattern) in in_a_pattern:
            continue
        family = list(_like(table, pattern))
        prior = _pattern_prior(family)
        for relation in family if len(family) > 1 else ():
            key = _key(relation)
            relation.prior = max(prior, PRODUCT_PRIOR) if relation.holds else prior
            if key not in in_a_pattern or found[key].prior < relation.prior:
                found[key] = relation
            in_a_pattern.add(key)
    shapes = {key: _shape(table, it) for key, it in found.items() if not (it.holds or key in in_a_pattern)}
    failures = Counter(shapes.values())
    return [it for key, it in found.items() if key not in shapes or failures[shapes[key]] <= MAX_FAILING_ALIKE]


def _key(relation: Relation) -> object:
    return relation.result, relation.terms, relation.coefficients, relation.factors


def _shape(table: Table, relation: Relation) -> object:
    row = relation.result.row
    amounts = table.amounts_of[row.index]
    signs = relation.coefficients if relation.kind == "row" else None
    return row.page, signs, len(amounts) - amounts.index(relation.result)


def _pattern_prior(family: list[Relation]) -> float:
    """The log odds that a relation is meant in every row, from how often it holds. One failure costs nothing."""
    # Repeats of one row, and a quantity of 1, show little about the others.
    proofs = len({it.result.size for it in family if it.holds and it.coefficients != (1,)})
    proofs_by_one = sum(it.holds and it.coefficients == (1,) for it in family)
    failures = sum(not it.holds for it in family)
    odds = (proofs + min(proofs_by_one, 4) / 4) / max(0.25, failures - 1) ** 2
    return min(MAX_PATTERN_PRIOR, math.log2(odds + 0.01) - 1)


def _relations_in(table: Table, index: int) -> Iterator[Relation]:
    amounts, numbers = table.amounts_of[index], table.numbers_of[index]
    for at, total in enumerate(amounts[2:], 2):
        for pair, prior in SUM_PRIORS.items():
            if pair == (1, 1) or amounts[at - 2].size != amounts[at - 1].size:
                yield Relation("row", total, (amounts[at - 2], amounts[at - 1]), pair, prior)
        for first in range(max(0, at - MAX_NUMBERS), at - 2) if total is amounts[-1] else ():
            terms = tuple(amounts[first:at])
            alike = [(1, *[sign] * (len(terms) - 1)) for sign in (1, -1)]
            for signs in [(1, *it) for it in product((1, -1), repeat=2)] if len(terms) == 3 else alike:
                relation = Relation("row", total, terms, signs, LONG_SUM_PRIOR)
                if relation.holds or (first == 0 and -1 not in signs):
                    yield relation
    if len(numbers) <= MAX_NUMBERS:
        for price, total in combinations(amounts, 2):
            yield from _products(table, price, total)


def _products(table: Table, price: Number, total: Number) -> Iterator[Relation]:
    numbers = table.numbers_of[total.row.index]
    factors = [it for it in numbers if it is not price and it is not total and it.size < MAX_QUANTITY]
    quantities = [it for it in factors[::-1] if it.size and not it.percent and it.span.left < total.span.left]
    rates = [it for it in factors if it.percent]
    adjacent = table.amounts_of[total.row.index][-2:] == [price, total]
    for quantity in quantities:
        if quantity.money and quantity.span.left > price.span.left and quantity.size % ONE:
            continue  # the same product is found with the two exchanged
        if abs(math.log2(quantity.size * price.size / ONE / total.size)) > 1 and quantity is not quantities[0]:
            continue
        relation = _scaled(total, price, (quantity,), "of")
        if relation.holds or (adjacent and quantity is quantities[0] and quantity.alone and not quantity.size % ONE):
            yield relation
        with_rates = (_scaled(total, price, (quantity, rate), form) for rate in rates for form in ("plus", "less"))
        yield from (it for it in with_rates if it.holds)
    yield from (it for rate in rates for form in FORMS if (it := _scaled(total, price, (rate,), form)).holds)


def _scaled(total: Number, price: Number, factors: Sequence[Number], form: str) -> Relation:
    """The total as the price times a quantity, a rate in one of the `FORMS`, or both."""
    coefficient = 1.0
    for factor in factors:
        share = factor.size / ONE / 100
        shares = {"of": share, "plus": 1 + share, "less": 1 - share, "within": share / (1 + share)}
        coefficient *= shares[form] if factor.percent else factor.size / ONE
    if factors[0].percent:
        return Relation("rate", total, (price,), (coefficient,), RATE_PRIOR, tuple(factors))
    return Relation("product", total, (price,), (coefficient,), PRODUCT_PRIOR, tuple(factors))


def _like(table: Table, pattern: Relation) -> Iterator[Relation]:
    """The same relation between the same columns, in each row of its table that fills them."""
    printed, count = (*pattern.members, *pattern.factors), len(pattern.members)
    form = ""
    if pattern.factors:
        scaled = {it: _scaled(pattern.result, pattern.terms[0], pattern.factors, it) for it in FORMS}
        form = next(it for it in ("less", *FORMS) if scaled[it].coefficients == pattern.coefficients)
    for index in _rows_of_table(table, pattern.result.row.index):
        cells = [it for cell in printed for it in table.numbers_of[index] if it.is_above_or_below(cell)]
        if [it.percent for it in cells] != [it.percent for it in printed] or len(set(cells)) < len(cells):
            continue
        if not all(it.money and it.size for it in cells[:count]):
            continue
        if not form:
            yield Relation("row", cells[0], tuple(cells[1:]), pattern.coefficients, pattern.prior)
        elif (relation := _scaled(cells[0], cells[1], cells[count:], form)).coefficients[0] > 0:
            yield relation


def _rows_of_table(table: Table, start: int) -> Iterator[int]:
    """The rows on both sides of one, as far as a row of headings."""
    upwards = range(start - 1, max(-1, start - PATTERN_ROWS), -1)
    for indices in (upwards, range(start, min(len(table.rows), start + PATTERN_ROWS))):
        for index in indices:
            if table.rows[index].is_heading:
                break
            yield index
