"""An amount that nothing explains may be another one, printed again."""

from __future__ import annotations

from collections.abc import Iterator

from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic.ledger import Ledger
from tamperlens_content.arithmetic.meanings import label
from tamperlens_content.arithmetic.relation import Relation
from tamperlens_content.arithmetic.table import Table

PRIOR = -6.0
LARGEST_BITS = 2.0
MAX_COPIES_BITS = 2
SAME_LABEL_BITS = 2.0
SAME_ROW_AGAIN_BITS = 2.0  # the two stand in one column, and their rows agree in another
OTHER_PAGE_BITS = -2.0
NO_TOTAL_BITS = -2.0
ORIGINALS = 10  # the largest of a page and those next to it
MAX_UNEXPLAINED = 40  # on one page; among more, some two amounts are alike by chance, and only totals are compared


def failing_repeats(ledger: Ledger) -> Iterator[Relation]:
    """Sets each unexplained amount equal to each of those that a document is likely to print twice."""
    table = ledger.table
    for page, unexplained in ledger.unexplained.items():
        crowded = len(unexplained) > MAX_UNEXPLAINED
        amounts = [
            it
            for it in table.amounts_on[page]
            if it in unexplained and (not crowded or ledger.table.meanings.is_a_total(it))
        ]
        if not amounts:
            continue
        near = [it for other in (page - 1, page, page + 1) for it in table.amounts_on.get(other, ())]
        known = [
            it for it in near if ledger.is_established(it) or table.copies(it) or ledger.table.meanings.is_a_total(it)
        ]
        by_size = list({it.size: it for it in sorted(known, key=lambda it: (it.size, ledger.support(it)))}.values())
        for amount in amounts:
            largest = [it for it in by_size[-ORIGINALS:] if it.size != amount.size]
            beside = [it for it in table.around(amount) if it.is_above_or_below(amount) and ledger.is_established(it)]
            for original in {it.size: it for it in (*beside, *largest) if it.size != amount.size}.values():
                prior = _prior(ledger, amount, original, beside) + LARGEST_BITS * (original in largest[-1:])
                yield Relation("repeat", amount, (original,), (1,), prior)


def _prior(ledger: Ledger, amount: Number, original: Number, beside: list[Number]) -> float:
    copies, name = [original, *ledger.table.copies(original)], label(amount)
    repeated_amount = len(copies) > 1 and (original.alone or ledger.is_borne_out(original))
    is_a_total = repeated_amount or original in ledger.totals or ledger.table.meanings.is_a_total(original)
    return (
        PRIOR
        + min(MAX_COPIES_BITS, len(copies) - 1)
        + OTHER_PAGE_BITS * (original.row.page != amount.row.page)
        + NO_TOTAL_BITS * (not is_a_total)
        + SAME_LABEL_BITS * any(name and name == label(it) for it in copies)
        + SAME_ROW_AGAIN_BITS * any(it in beside and _rows_agree(ledger.table, amount, it) for it in copies)
    )


def _rows_agree(table: Table, one: Number, other: Number) -> bool:
    mine, theirs = table.amounts_of[one.row.index], table.amounts_of[other.row.index]
    return any(this.size == that.size and this.is_above_or_below(that) for this in mine for that in theirs)
