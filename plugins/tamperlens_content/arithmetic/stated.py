"""The sums that a person would make from what the amounts mean, wherever they are printed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set

from tamperlens.toolkit.facts.vocabulary import label_of
from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic.meanings import Meaning, label
from tamperlens_content.arithmetic.relation import Relation
from tamperlens_content.arithmetic.resemblance import is_one_digit
from tamperlens_content.arithmetic.table import Table

PRIOR = 0.0
COMPLETE_PRIOR = 4.0  # nothing that the sum may have left out can explain its failing


def stated_sums(table: Table, totals: Set[Number], is_explained: Callable[[Number], bool]) -> Iterator[Relation]:
    first = {meaning: amount for amount, meaning in reversed(table.meanings.items())}
    gross, deductions, net = map(first.get, (Meaning.GROSS_PAY, Meaning.DEDUCTIONS, Meaning.NET_PAY))
    if gross and net and not deductions:  # a total that is only called "Deductions"
        named = [it for it in totals if it not in table.meanings and label_of(label(it)).has("deductions")]
        deductions = min(named, key=table.position.__getitem__, default=None)
    if gross and deductions and net:
        pay = Relation("stated", net, (gross, deductions), (1, -1), PRIOR)
        # Expenses and advances come after the deductions, but they are printed.
        others = [it for it in table.amounts_on[net.row.page] if it not in table.meanings and not is_explained(it)]
        pay.prior = COMPLETE_PRIOR if sum(it.size for it in others if it.size < net.size) < abs(pay.miss) else PRIOR
        yield pay

    credits, debits = table.meanings.all(Meaning.CREDIT), table.meanings.all(Meaning.DEBIT)
    money_in, money_out = first.get(Meaning.MONEY_IN), first.get(Meaning.MONEY_OUT)
    sides = [
        Relation("stated", total, tuple(entries), (1,) * len(entries), PRIOR)
        for total, entries in ((money_in, credits), (money_out, debits))
        if total and entries
    ]
    for side in sides:  # if one direction adds up, no page is missing
        side.prior = COMPLETE_PRIOR if any(it.holds and len(it.terms) > 1 for it in sides) else PRIOR
    yield from sides

    opening, closing = first.get(Meaning.OPENING_BALANCE), first.get(Meaning.CLOSING_BALANCE)
    if opening and closing and money_in and money_out:
        summary = _closing(opening, [money_in], [money_out], closing, table.meanings.is_card)
        places = [table.position[it] for it in summary.members]
        summary.prior = COMPLETE_PRIOR if max(places) - min(places) < len(places) else PRIOR
        yield summary
    elif opening and closing and (credits or debits):
        yield _closing(opening, credits, debits, closing, table.meanings.is_card)


def _closing(
    opening: Number, credits: Sequence[Number], debits: Sequence[Number], closing: Number, is_card: bool
) -> Relation:
    terms, signs = (opening, *credits, *debits), [1] * len(credits) + [-1] * len(debits)
    bank, card = (
        Relation(
            "stated", closing, terms, (closing.sign * opening.sign, *(closing.sign * way * it for it in signs)), PRIOR
        )
        for way in (1, -1)
    )
    return max((card, bank) if is_card else (bank, card), key=lambda it: (it.holds, is_one_digit(round(it.miss))))
