"""Whether a relation makes sense, given what its amounts mean."""

from __future__ import annotations

from itertools import pairwise

from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic.ledger import Ledger
from tamperlens_content.arithmetic.meanings import ENTRIES, Meaning, Meanings
from tamperlens_content.arithmetic.relation import SUMS, Relation


def fits(relation: Relation, meanings: Meanings) -> bool:
    """Whether a person would expect a relation to hold. One that does hold needs no such test."""
    if relation.kind == "stated":
        return True
    result, *terms = known = [meanings.get(it) for it in relation.members]
    sums_both_ways = Meaning.MONEY_IN in known and Meaning.MONEY_OUT in known  # `stated_sums` knows how
    if relation.kind == "balance":
        return not sums_both_ways
    if sums_both_ways or Meaning.QUANTITY in known or Meaning.PENDING in known:
        return False
    if Meaning.YEAR_TO_DATE in known and (relation.kind != "column" or set(known) != {Meaning.YEAR_TO_DATE}):
        return False
    if relation.kind == "repeat":
        return result not in ENTRIES and _could_be_the_same(relation.result, relation.terms[0], meanings)
    if relation.kind not in SUMS:
        return True
    taken_away = {
        meaning
        for meaning, sign, term in zip(terms, relation.coefficients, relation.terms, strict=True)
        if sign * term.sign < 0
    }
    if Meaning.TAX in taken_away and result is not Meaning.NET_TOTAL:
        return False
    if meanings.type == "payslip" and not meanings.is_a_total(relation.result) and meanings.all(Meaning.DEDUCTIONS):
        return False  # its totals are all named
    return result not in ENTRIES and not _counts_twice(relation, meanings)


def gives_another_amount(ledger: Ledger, relation: Relation, number: Number, copies: list[Number], alike: bool) -> bool:
    """Whether the value that a relation expects of a number, printed as `copies`, is an amount in its own right."""
    meanings, expected = ledger.table.meanings, copies[0].size
    if relation.kind in ("balance", "product", "rate"):
        return False
    if relation.kind == "stated":  # net pay may go on to become a payment, after advances
        return (
            number is relation.result and not alike and any(it in ledger.totals and it not in meanings for it in copies)
        )
    if not any(_could_be_the_same(number, it, meanings) for it in copies):
        return True
    # Any larger figure on a payslip may count the whole year, whatever it is called.
    if meanings.type == "payslip" and number not in meanings and number.size > expected and not alike:
        return True
    # If gross pay less deductions is net pay, then deductions and net pay add up to gross pay, whatever stands below.
    sizes = sorted(expected if it is number else it.size for it in relation.members)
    result = expected if relation.result is number else relation.result.size
    return any(
        other.kind != "nearby" and other.result.size != result and sorted(it.size for it in other.members) == sizes
        for copy in copies
        for other in ledger.holding[copy]
        if other.kind in SUMS and len(other.terms) == len(relation.terms)
    )


def _could_be_the_same(one: Number, other: Number, meanings: Meanings) -> bool:
    first, second = meanings.get(one), meanings.get(other)
    if second is Meaning.BALANCE:
        return first in (None, Meaning.OPENING_BALANCE, Meaning.CLOSING_BALANCE)
    if Meaning.YEAR_TO_DATE in (first, second) or second in ENTRIES:
        return first is second
    return first is second or not first or not second or (first is Meaning.NET_TOTAL and one.size > other.size)


def _counts_twice(relation: Relation, meanings: Meanings) -> bool:
    """Whether a column's sum adds a subtotal to lines that stand above it, and that it may sum up."""
    signed = pairwise(zip(relation.terms, relation.coefficients, strict=True))
    return relation.kind == "column" and any(
        sign == before
        and term.size >= line.size
        and meanings.is_a_total(term)
        and (line.size == term.size or not meanings.is_a_total(line))
        for (line, before), (term, sign) in signed
    )
