"""Amounts that do not add up."""

from __future__ import annotations

from collections.abc import Iterator

from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens.toolkit.text.numbers import Number, digits
from tamperlens_content.arithmetic import weights
from tamperlens_content.arithmetic.ledger import Ledger
from tamperlens_content.arithmetic.meanings import Meaning
from tamperlens_content.arithmetic.relation import Relation
from tamperlens_content.arithmetic.resemblance import could_be_worn, digits_of
from tamperlens_content.arithmetic.suspects import Suspect, suspects
from tamperlens_content.arithmetic.table import Table
from tamperlens_content.cues import Sighting
from tamperlens_content.cues.sentences import CUES, sighting
from tamperlens_content.second_look import SURE, SecondLook

BITS_PER_DOUBLING = 3.0  # of the score's odds
WORN_PRINT_BITS = 3.0  # whole lines may be missing from such a page
FEW_BALANCES = 6
MAX_TERMS_READ_AGAIN = 8


def check(table: Table, look: SecondLook) -> Iterator[Sighting]:
    ledger = Ledger(table)
    checked = set()
    for page, amounts in ledger.table.amounts_on.items():
        if agreeing := sum(map(ledger.is_borne_out, amounts)):
            checked.add(page)
            yield page, Evidence("sums", f"The arithmetic bears out {agreeing} of the page's {len(amounts)} amounts.")
        balances = [it for it in amounts if table.meanings.get(it) is Meaning.BALANCE]
        if len(balances) >= FEW_BALANCES and sum(map(ledger.is_established, balances)) < len(balances) / 2:
            reason = "Most balances on this page do not follow from the entries, so no single one could be checked."
            yield page, not_checked("balance", reason, "the statement as the bank issued it")
    ranked = suspects(ledger)
    accounted_for: set[Number] = set()
    for suspect in ranked:
        first, page = suspect.relations[0], suspect.number.row.page
        if not accounted_for.isdisjoint(first.members):
            continue
        # Had one amount been misread, its neighbours would seem wrong for the same reason.
        accounted_for.update(it for relation in suspect.relations for it in relation.members)
        worn = look.is_worn(page)
        bits = suspect.bits - WORN_PRINT_BITS * worn
        score = 1 / (1 + 2 ** ((weights.ALARM - bits) / BITS_PER_DOUBLING))
        if bits < weights.NOTE:
            if page in checked:
                yield page, Evidence(CUES.get(first.kind, "sums"), "", score)
        elif _skips_a_covered_row(first, look):
            yield page, Evidence("balance", "An entry at the top of this page is hidden, and the balance includes it.")
        elif not (worn and _wear_explains(first)) and _was_read_right(ledger, suspect, look):
            yield sighting(ledger.table, suspect, ranked, score)
        elif bits >= weights.ALARM and not _is_misread(suspect, look):
            reason = f"The amount {suspect.number.span.text} may not add up, but the print is too unclear to tell."
            yield page, not_checked("sums", reason, "a sharper picture")


def _skips_a_covered_row(relation: Relation, look: SecondLook) -> bool:
    upper, lower = sorted((relation.terms[0].span, relation.result.span), key=lambda it: it.row.index)
    is_a_new_page = relation.kind == "balance" and upper.page != lower.page
    return is_a_new_page and look.is_covered(lower, digits_of(abs(round(relation.miss)), relation.step))


def _is_misread(suspect: Suspect, look: SecondLook) -> bool:
    """Whether a further reading of one of its amounts makes the relation hold."""
    relation = suspect.relations[0]
    doubtful = sorted(relation.members, key=lambda it: (it is not suspect.number, it.span.confidence or 1))
    return any(
        look.finds_around(it.span, digits_of(abs(relation.implied(it)), relation.step))
        for it in doubtful[:MAX_TERMS_READ_AGAIN]
    )


def _wear_explains(relation: Relation) -> bool:
    """Whether the relation would hold had one of its amounts not lost a stroke or a digit."""
    for number in relation.members[: 1 if relation.kind == "repeat" else None]:
        expected = relation.implied(number)
        if number.step > relation.step or could_be_worn(digits(number.span.text), digits_of(expected, relation.step)):
            return True
    return False


def _was_read_right(ledger: Ledger, suspect: Suspect, look: SecondLook) -> bool:
    span, first = suspect.number.span, suspect.relations[0]
    if not look.confirms(span):
        return False
    printed, expected = digits(span.text), digits_of(suspect.expected, first.step)
    if printed == expected:
        return span.confidence is None  # a decimal mark is easily lost
    if printed in expected and look.finds_around(span, expected):
        return False
    if len(suspect.relations) > 1 or (suspect.original and first.kind != "repeat"):
        return True  # misread neighbours would not agree on a value twice
    others = [it for it in (*first.members, *first.factors) if it.span is not span and not ledger.is_borne_out(it)]
    others.sort(key=lambda it: it.span.confidence or 1)
    read_again, trusted = others[:MAX_TERMS_READ_AGAIN], others[MAX_TERMS_READ_AGAIN:]
    return all((it.span.confidence or 1) >= SURE for it in trusted) and all(look.confirms(it.span) for it in read_again)
