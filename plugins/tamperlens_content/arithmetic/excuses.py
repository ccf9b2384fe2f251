"""The honest reasons for which an amount may not be what a relation expects. Each gives bits, mostly negative."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tamperlens_content.arithmetic import weights
from tamperlens_content.arithmetic.ledger import Ledger
from tamperlens_content.arithmetic.relation import Relation
from tamperlens_content.figures import Figure
from tamperlens_content.numbers import CENT, ONE

ROUNDING_UNITS = (5 * CENT, 10 * CENT, 50 * CENT, ONE)
PAYMENT_UNITS = (50 * CENT, 5 * ONE, 50 * ONE)
THOUSAND = 1000 * ONE


def of_the_value(ledger: Ledger, figure: Figure, expected: int, relation: Relation) -> float:
    """Rounding, cash and tips, and a discount or fee that the relation did not take in."""
    printed = figure.value
    rounded = any(printed % unit == 0 and abs(printed - expected) < unit for unit in ROUNDING_UNITS)
    payment = printed > expected and any(printed % unit == 0 < expected % unit for unit in PAYMENT_UNITS)
    # Cents that were rounded away print as ".00". Where only this amount of the row lacks them, they were erased.
    erased = figure.step > relation.step and relation.kind == "row" and printed < expected
    return (
        weights.ROUNDED * (rounded and not erased)
        + weights.ROUND_PAYMENT * payment
        + weights.LOWERED * (printed < expected)
        + weights.DIFFERENCE_PRINTED * _difference_is_printed(ledger, figure, expected, relation)
    )


def of_the_amount(ledger: Ledger, figure: Figure, expected: int, relations: Sequence[Relation]) -> float:
    """How well the amount is accounted for as it stands, and how much else on its page is not."""
    table, page = ledger.table, figure.row.page
    mended = {it.span for relation in relations for it in relation.members}
    still_unexplained = sum(it.span not in mended and it.value != expected for it in ledger.unexplained.get(page, ()))
    return (
        weights.SUPPORT * ledger.support(figure)
        + weights.BORNE_OUT * ledger.is_borne_out(figure)
        + weights.PRINTED_TWICE * bool(table.copies(figure))
        + weights.A_TERM * (relations[0].result is not figure)
        + weights.IN_A_SENTENCE * (not figure.alone and figure is not table.figures_of[figure.row.index][-1])
        + weights.LARGEST * all(it.value <= figure.value for it in table.amounts_on[page])
        + weights.QUIET_PAGE
        + weights.CROWD * math.log2(1 + still_unexplained)
    )


def skips_a_line(ledger: Ledger, relation: Relation) -> bool:
    """Whether words without an amount stand among the last lines of a column's sum, as an unread fee would."""
    if relation.kind != "column":
        return False
    between = range(relation.terms[-2].row.index + 1, relation.result.row.index)
    return any(not any(it.money for it in ledger.table.figures_of[index]) for index in between)


def _difference_is_printed(ledger: Ledger, figure: Figure, expected: int, relation: Relation) -> bool:
    table, miss = ledger.table, abs(figure.value - expected)
    if " " in figure.span.text and expected == figure.value % THOUSAND:
        return True  # a quantity before a price was taken for its thousands
    if any(2 * it.value == miss for it in relation.terms if it is not figure):
        return True  # a term was given the wrong sign
    copies = [it for slack in (0, table.step, -table.step) for it in table.copies(figure, miss + slack)]
    left_out = {it.value for it in table.around(figure) if it not in relation.members}
    return any(it not in ledger.quantities for it in copies) or any(miss - it in left_out - {it} for it in left_out)
