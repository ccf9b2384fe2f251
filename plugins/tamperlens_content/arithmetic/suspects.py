"""Weighs the idea that one amount was altered, against its being honest and merely unexplained.

A failing relation gives, for each of its amounts, the value that would mend it. That alone is no evidence, since the
relation may never have been meant. The evidence is coincidence: the value looks like the printed one, or is printed
elsewhere, or mends a second relation too, or the same relation holds in all the other rows.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from heapq import nlargest

from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic import excuses, weights
from tamperlens_content.arithmetic.fitting import fits, gives_another_amount
from tamperlens_content.arithmetic.ledger import ESTABLISHED_FROM, Ledger
from tamperlens_content.arithmetic.nearby import nearby_relations
from tamperlens_content.arithmetic.relation import SUMS, Relation, information
from tamperlens_content.arithmetic.repeats import failing_repeats
from tamperlens_content.arithmetic.resemblance import digits_of, likeness

BEYOND_DOUBT = 9.0  # an amount with this much support is not suspected
MAX_DOUBTED = 40  # of one sum
MAX_RATIO = 20_000
MIN_MISS_STEPS = 4
MIN_MISS_SHARE = 1e-4  # of a product, whose factors may have more places than are printed
FAINT_LIKENESS, CLEAR_LIKENESS = 2.0, 4.0
MAX_SECOND_BITS, CLEAR_SECOND_BITS = 9.0, 3.0
COPY_SHARPNESS = 5.0
DULL_BITS, RICH_BITS = 3.0, 8.0  # of information: a dull value is printed elsewhere by chance, a rich one is not
LIKELY_PRIOR, USUAL_PRIOR = 1.0, -2.0
# The layout alone can prove these kinds. It never proves a column, which may leave out or take in any line.
SURE_FROM_PRIOR = {"repeat": -2.0, "row": 3.0, "product": 3.0, "rate": 3.0, "balance": 3.0, "stated": 3.0}


@dataclass(frozen=True)
class Suspect:
    """An amount, and the value that would mend the arithmetic.

    Attributes:
        relations: Those that would then hold, the most telling first.
        original: Where the expected value is printed, if it is.
    """

    number: Number
    expected: int
    relations: tuple[Relation, ...]
    original: Number | None
    bits: float


Proposal = tuple[float, Relation]
"""A failing relation, after the log odds that it was meant."""


def suspects(ledger: Ledger) -> list[Suspect]:
    """The best case against each amount, strongest first."""
    cases = []
    for (number, expected), proposals in _proposals(ledger).items():
        proposals.sort(key=lambda it: -it[0])
        computed = next((it for it in proposals if it[1].kind != "repeat"), proposals[0])
        for first in dict.fromkeys((computed, proposals[0])):
            cases.append(_weigh(ledger, number, expected, first, proposals))
    best: dict[Number, Suspect] = {}
    for suspect in sorted(filter(None, cases), key=lambda it: -it.bits):
        best.setdefault(suspect.number, suspect)
    return list(best.values())


def _proposals(ledger: Ledger) -> dict[tuple[Number, int], list[Proposal]]:
    proposals = defaultdict(list)
    for relation in (*ledger.failing, *failing_repeats(ledger)):
        unrounded = MIN_MISS_SHARE * relation.result.size if relation.factors else 0
        if abs(relation.miss) < max(MIN_MISS_STEPS * relation.step, unrounded):
            continue
        if not fits(relation, ledger.table.meanings):
            continue
        members = relation.members[:1] if relation.kind == "repeat" else relation.members
        doubted = [it for it in members if ledger.support(it) < BEYOND_DOUBT and it not in ledger.entries]
        if len(doubted) > MAX_DOUBTED:  # the finding then points at their total in any case
            doubted = nlargest(MAX_DOUBTED, doubted, key=lambda it: (it is relation.result, it.size))
        plausibility = _plausibility(ledger, relation) if doubted else 0
        for number in doubted:
            expected = relation.implied(number)
            if 1 / MAX_RATIO < expected / number.size < MAX_RATIO and expected != number.size:
                proposals[number, expected].append((plausibility, relation))
    return proposals


def _plausibility(ledger: Ledger, relation: Relation) -> float:
    bits = weights.PRIOR * relation.prior + weights.BALANCE_OR_PRODUCT * (relation.kind in ("balance", "product"))
    if relation.kind == "balance":
        return bits
    result_borne_out = ledger.is_borne_out(relation.result) or bool(ledger.table.copies(relation.result))
    borne_out = (sum(map(ledger.is_borne_out, relation.terms)) + result_borne_out) / len(relation.terms)
    return (
        bits
        + weights.OTHERS_BORNE_OUT * min(1, borne_out)
        + weights.RESULT_BORNE_OUT * result_borne_out
        + weights.CALLED_A_TOTAL * (relation.kind != "product" and ledger.table.meanings.is_a_total(relation.result))
        + weights.ALREADY_SUMMED * (relation.kind != "repeat" and _is_already_summed(ledger, relation))
    )


def _is_already_summed(ledger: Ledger, relation: Relation) -> bool:
    return any(
        other.kind == relation.kind
        and (relation.kind == "row" or (other.result is number) == (relation.result is number))
        and other.strength >= ESTABLISHED_FROM
        for number in relation.members
        for other in ledger.holding[number]
    )


def _weigh(ledger: Ledger, number: Number, expected: int, first: Proposal, proposals: list[Proposal]) -> Suspect | None:
    plausibility, relation = first
    alike = likeness(number, expected, relation)
    longer_by = abs(len(digits_of(number.size, relation.step)) - len(digits_of(expected, relation.step)))
    bits = plausibility + alike + weights.OTHER_MAGNITUDE * (alike < FAINT_LIKENESS and longer_by > 1)
    if bits + CLEAR_SECOND_BITS * (len(proposals) > 1) < weights.WORTH_WEIGHING:
        return None

    copies = ledger.table.copies(number, expected)
    original = next((it for it in copies if relation.kind == "repeat" or it not in relation.members), None)
    if original and gives_another_amount(ledger, relation, number, copies, alike >= CLEAR_LIKENESS):
        return None
    richness = min(1, max(0, information(expected) - DULL_BITS) / (RICH_BITS - DULL_BITS))
    elsewhere = richness if original and relation.kind != "repeat" else 0
    relations, second = _second_relations(ledger, number, expected, relation, proposals, bool(copies))
    sure_from = SURE_FROM_PRIOR.get(relation.kind, math.inf)
    mends_another = second >= CLEAR_SECOND_BITS and relation.kind != "repeat"  # a copy fits its original's relations
    unsupported = not (mends_another or elsewhere) and relation.prior < sure_from
    if unsupported and alike < FAINT_LIKENESS:
        return None  # issuers' totals often hold things that they do not list
    doubtful = relation.kind != "repeat" and relation.prior <= USUAL_PRIOR
    bits += (
        second
        + weights.SAME_LENGTH * (not longer_by)
        + weights.EXPECTED_ELSEWHERE * elsewhere
        + weights.DIVIDES_EVENLY * _evenness(number, expected, relation)
        + weights.NO_RESEMBLANCE * (unsupported and alike < CLEAR_LIKENESS)
        + weights.LONE * (second < 1 and not elsewhere and relation.prior < LIKELY_PRIOR)
        + weights.UNREAD_LINE * (alike < CLEAR_LIKENESS and not elsewhere and excuses.skips_a_line(ledger, relation))
        + weights.ONLY_ELSEWHERE * (doubtful and alike < FAINT_LIKENESS and second < CLEAR_SECOND_BITS)
        + excuses.of_the_value(ledger, number, expected, relation)
        + excuses.of_the_amount(ledger, number, expected, relations)
    )
    return Suspect(number, expected, relations, original, bits)


def _evenness(number: Number, expected: int, relation: Relation) -> float:
    if relation.kind != "product" or number is relation.result:
        return 0
    if relation.implied_quantity():
        return min(RICH_BITS, information(number.size)) / 2
    even = abs(relation.mended(number, expected).miss) <= relation.step / 2
    return math.log2(max(1, relation.coefficients[0])) * (1 if even else -1)


def _second_relations(
    ledger: Ledger, number: Number, expected: int, first: Relation, proposals: list[Proposal], printed_elsewhere: bool
) -> tuple[tuple[Relation, ...], float]:
    """All relations that the value mends and that do not follow from each other, and the bits that they add."""

    def role(relation: Relation) -> object:
        return relation.kind, relation.kind in ("column", "balance", "stated") and relation.result is number

    def others(relation: Relation) -> frozenset[int]:
        return frozenset(it.size for it in relation.members if it.span is not number.span)

    def follows(one: Relation, other: Relation) -> bool:
        share_a_term = one.kind in SUMS and other.kind in SUMS and bool(others(one) & others(other))
        return share_a_term or role(one) == role(other) or others(one) == others(other)

    chosen, bits = [first], 0.0
    rest = [(min(0, prior - 1), it, weights.SECOND_RELATION) for prior, it in proposals if it.kind != "repeat"]
    rest += [(it.prior, it, 1) for it in nearby_relations(ledger.table, number, expected)]
    for prior, relation, weight in sorted(rest, key=lambda it: -it[0]):
        if any(follows(relation, it) for it in chosen):
            continue
        # A value that is printed elsewhere fits the relations of that copy, so only their layout says anything.
        sharpness = relation.mended(number, expected).sharpness
        gain = min(MAX_SECOND_BITS, prior + (min(sharpness, COPY_SHARPNESS) if printed_elsewhere else sharpness))
        if gain > 0:
            bits += weight * gain / len(chosen)
            chosen.append(relation)
    return tuple(chosen), bits
