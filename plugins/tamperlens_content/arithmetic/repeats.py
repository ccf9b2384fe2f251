"""An amount that nothing explains may be another one, printed again."""

from __future__ import annotations

from collections.abc import Iterator

from tamperlens_content.arithmetic import labels
from tamperlens_content.arithmetic.ledger import Ledger
from tamperlens_content.arithmetic.relation import Relation
from tamperlens_content.arithmetic.table import Table
from tamperlens_content.figures import Figure

PRIOR = -6.0
LARGEST_BITS = 2.0
MAX_COPIES_BITS = 2
SAME_LABEL_BITS = 2.0
SAME_ROW_AGAIN_BITS = 2.0  # the two stand in one column, and their rows agree in another
OTHER_PAGE_BITS = -2.0
NO_TOTAL_BITS = -2.0
ORIGINALS = 10  # the largest of a page and those next to it
MAX_UNEXPLAINED = 40  # on one page; among more, some two amounts are alike by chance


def failing_repeats(ledger: Ledger) -> Iterator[Relation]:
    """Sets each unexplained amount equal to each of those that a document is likely to print twice."""
    table = ledger.table
    for page, unexplained in ledger.unexplained.items():
        if len(unexplained) > MAX_UNEXPLAINED:
            continue
        near = [it for other in (page - 1, page, page + 1) for it in table.amounts_on.get(other, ())]
        known = [it for it in near if ledger.is_established(it) or table.copies(it) or labels.names_a_total(it)]
        by_value = {it.value: it for it in sorted(known, key=lambda it: (it.value, ledger.support(it)))}
        for amount in unexplained:
            largest = [it for it in list(by_value.values())[-ORIGINALS:] if it.value != amount.value]
            beside = [it for it in table.around(amount) if it.is_above_or_below(amount) and ledger.is_established(it)]
            for original in {it.value: it for it in (*beside, *largest) if it.value != amount.value}.values():
                prior = _prior(ledger, amount, original, beside) + LARGEST_BITS * (original in largest[-1:])
                yield Relation("repeat", amount, (original,), (1,), prior)


def _prior(ledger: Ledger, amount: Figure, original: Figure, beside: list[Figure]) -> float:
    copies, name = [original, *ledger.table.copies(original)], labels.label(amount)
    repeated_amount = len(copies) > 1 and (original.alone or ledger.is_borne_out(original))
    is_a_total = repeated_amount or original in ledger.totals or labels.names_a_total(original)
    return (
        PRIOR
        + min(MAX_COPIES_BITS, len(copies) - 1)
        + OTHER_PAGE_BITS * (original.row.page != amount.row.page)
        + NO_TOTAL_BITS * (not is_a_total)
        + SAME_LABEL_BITS * any(name and name == labels.label(it) for it in copies)
        + SAME_ROW_AGAIN_BITS * any(it in beside and _rows_agree(ledger.table, amount, it) for it in copies)
    )


def _rows_agree(table: Table, one: Figure, other: Figure) -> bool:
    mine, theirs = table.amounts_of[one.row.index], table.amounts_of[other.row.index]
    return any(this.value == that.value and this.is_above_or_below(that) for this in mine for that in theirs)
