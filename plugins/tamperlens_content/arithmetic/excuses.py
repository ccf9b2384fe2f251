"""The honest reasons for which an amount may not be what a relation expects. Each gives bits, mostly negative."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tamperlens.toolkit.text.notation import CENT, ONE
from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic import weights
from tamperlens_content.arithmetic.ledger import Ledger
from tamperlens_content.arithmetic.relation import Relation

ROUNDING_UNITS = (5 * CENT, 10 * CENT, 50 * CENT, ONE)
PAYMENT_UNITS = (50 * CENT, 5 * ONE, 50 * ONE)
THOUSAND = 1000 * ONE
FAR_CROWD, NEAR_ROWS = 10, 10
SURE_PRIOR = 3.0


def of_the_value(ledger: Ledger, number: Number, expected: int, relation: Relation) -> float:
    """Rounding, cash and tips, and a discount or fee that the relation did not take in."""
    printed = number.size
    rounded = any(printed % unit == 0 and abs(printed - expected) < unit for unit in ROUNDING_UNITS)
    payment = printed > expected and any(printed % unit == 0 < expected % unit for unit in PAYMENT_UNITS)
    # Cents that were rounded away print as ".00". Where only this amount of the row lacks them, they were erased.
    erased = number.step > relation.step and relation.kind == "row" and printed < expected
    return (
        weights.ROUNDED * (rounded and not erased)
        + weights.ROUND_PAYMENT * payment
        + weights.LOWERED * (printed < expected)
        + weights.DIFFERENCE_PRINTED * _difference_is_printed(ledger, number, expected, relation)
    )


def of_the_amount(ledger: Ledger, number: Number, expected: int, relations: Sequence[Relation]) -> float:
    """How well the amount is accounted for as it stands, and how much else on its page is not."""
    table, page = ledger.table, number.row.page
    return (
        weights.SUPPORT * ledger.support(number)
        + weights.BORNE_OUT * ledger.is_borne_out(number)
        + weights.PRINTED_TWICE * bool(table.copies(number))
        + weights.A_TERM * (relations[0].result is not number)
        + weights.IN_A_SENTENCE * (not number.alone and number is not table.numbers_of[number.row.index][-1])
        + weights.LARGEST * (number.size == table.largest_on[page])
        + weights.QUIET_PAGE
        + weights.CROWD * math.log2(1 + _crowd(ledger, number, expected, relations))
    )


def _crowd(ledger: Ledger, number: Number, expected: int, relations: Sequence[Relation]) -> int:
    """How many other amounts nothing explains. Among many, some look altered by chance.

    A sum that is called a total, or that holds in all other rows, was not picked from among them. Numbers elsewhere on
    the page then count for little, or a forger could hide it among fillers.
    """
    table, first = ledger.table, relations[0]
    unexplained = ledger.unexplained[number.row.page]
    mended = {it for relation in relations for it in relation.members}.union(table.copies(number, expected))
    crowd = len(unexplained) - len(unexplained & mended)
    if crowd > FAR_CROWD and (first.prior >= SURE_PRIOR or table.meanings.is_a_total(first.result)):
        rows = table.amounts_of[max(0, number.row.index - NEAR_ROWS) : number.row.index + NEAR_ROWS + 1]
        near = {it for row in rows for it in row if it.alone and it.is_above_or_below(number)}
        return min(crowd, FAR_CROWD + len(near & unexplained - mended))
    return crowd


def skips_a_line(ledger: Ledger, relation: Relation) -> bool:
    """Whether words without an amount stand among the last lines of a column's sum, as an unread fee would."""
    if relation.kind != "column":
        return False
    between = range(relation.terms[-2].row.index + 1, relation.result.row.index)
    return any(not any(it.money for it in ledger.table.numbers_of[index]) for index in between)


def _difference_is_printed(ledger: Ledger, number: Number, expected: int, relation: Relation) -> bool:
    table, miss = ledger.table, abs(number.size - expected)
    if " " in number.span.text and expected == number.size % THOUSAND:
        return True  # a quantity before a price was taken for its thousands
    if any(2 * it.size == miss for it in relation.terms if it is not number):
        return True  # a term was given the wrong sign
    copies = [it for slack in (0, table.step, -table.step) for it in table.copies(number, miss + slack)]
    left_out = {it.size for it in table.around(number) if it not in relation.members}
    return any(it not in ledger.quantities for it in copies) or any(miss - it in left_out - {it} for it in left_out)
