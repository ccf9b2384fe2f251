"""Amounts that do not add up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens.toolkit.text import notation
from tamperlens.toolkit.text.numbers import Number, digits
from tamperlens.toolkit.text.rows import Row
from tamperlens_content.arithmetic import weights
from tamperlens_content.arithmetic.ledger import Ledger
from tamperlens_content.arithmetic.relation import Relation
from tamperlens_content.arithmetic.resemblance import could_be_worn, digits_of
from tamperlens_content.arithmetic.suspects import Suspect, suspects
from tamperlens_content.arithmetic.table import Table
from tamperlens_content.cues import Sighting
from tamperlens_content.second_look import SURE, SecondLook

CUES = {"product": "product", "rate": "rate", "balance": "balance", "repeat": "repeated-amount"}
BITS_PER_DOUBLING = 3.0  # of the score's odds
WORN_PRINT_BITS = 3.0  # whole lines may be missing from such a page
RIVAL_BITS = 5.0  # another term whose case is nearly as strong could as well be the altered one
TELLING_PRIOR = -2.5  # a sum that the layout suggests less is a poor way to explain the finding
MAX_TERMS_READ_AGAIN = 8
MAX_TERMS_QUOTED = 3


def check(rows: Sequence[Row], look: SecondLook) -> Iterator[Sighting]:
    ledger = Ledger(Table(rows))
    checked = set()
    for page, amounts in ledger.table.amounts_on.items():
        if agreeing := len(amounts) - len(ledger.unexplained[page]):
            checked.add(page)
            yield page, Evidence("sums", f"The arithmetic bears out {agreeing} of the page's {len(amounts)} amounts.")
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
        if bits < weights.ALARM:
            if page in checked:
                yield page, Evidence(CUES.get(first.kind, "sums"), "", score)
        elif not (worn and _wear_explains(first)) and _was_read_right(ledger, suspect, look):
            yield _sighting(ledger, suspect, ranked, score)
        elif not _is_misread(suspect, look):
            reason = f"The amount {suspect.number.span.text} may not add up, but the print is too unclear to tell."
            yield page, not_checked("sums", reason, "a sharper picture")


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


def _sighting(ledger: Ledger, suspect: Suspect, ranked: list[Suspect], score: float) -> Sighting:
    number, expected = suspect.number, suspect.expected
    relation = next((it for it in suspect.relations if it.result is number), suspect.relations[0])
    if suspect.original and relation.result is not number and relation.prior < TELLING_PRIOR:
        relation = Relation("repeat", number, (suspect.original,), (1,), 0)
    other = suspect.original or (relation.result if relation.result is not number else None)
    rivals = [it for it in ranked if it.relations == suspect.relations and it.bits > suspect.bits - RIVAL_BITS]
    if len(rivals) > 1 and relation.kind == "column" and relation.result is not number:
        number, expected, other = relation.result, relation.implied(relation.result), number
    values = {"printed": number.span.text, "expected": _written(expected, number, ledger.table)}
    if number is not relation.result and not suspect.original and (quantity := relation.implied_quantity()):
        number = relation.factors[0]
        values = {"printed": number.span.text, "expected": notation.write(quantity, number.notation)}
    other_box = other.span.box if other and other.row.page == number.row.page else None
    summary = _sentence(relation, number, **values)
    if suspect.original and relation.kind != "repeat" and number is suspect.number:
        summary += " That amount is also printed elsewhere."
    cue = CUES.get(relation.kind, "sums")
    return number.row.page, Evidence(cue, summary, score, number.span.box, other_box, values)


def _written(value: int, number: Number, table: Table) -> str:
    """A value as the document would print it, even where the number has lost its cents."""
    like = min(
        (it.notation for it in (number, *table.around(number))), key=lambda it: abs(it.decimals - table.decimals)
    )
    groupings = (it.notation.grouping for it in (number, *table.amounts_on[number.row.page]) if it.notation.grouping)
    return notation.write(value, like._replace(grouping=next(groupings, "")))


def _sentence(relation: Relation, number: Number, printed: str, expected: str) -> str:
    terms, result = [it.span.text for it in relation.terms], relation.result.span.text
    is_result = relation.result is number
    if relation.kind == "repeat":
        return f"This amount reads {printed}, but elsewhere the document gives it as {expected}."
    if relation.kind == "balance":
        if is_result:
            return f"The balance reads {printed}, but the previous balance and the entries since give {expected}."
        if number is relation.terms[0]:
            return f"The balance reads {printed}, but the next balance and the entries before it give {expected}."
        return f"This entry reads {printed}, but the balance goes from {terms[0]} to {result}, which needs {expected}."
    if number in relation.factors:
        return f"The quantity reads {printed}, but at {terms[0]} each, the amount of {result} is for {expected}."
    if relation.factors:
        factors = " and ".join(
            f"rate of {it.span.text}%" if it.percent else f"quantity of {it.span.text}" for it in relation.factors
        )
        if is_result:
            return f"The amount reads {printed}, but {terms[0]} with the line's {factors} gives {expected}."
        return f"The price reads {printed}, but the line's {factors} and its amount of {result} need {expected}."
    if not is_result:
        return f"This amount reads {printed}, but the total of {result} adds up only if it is {expected}."
    if len(terms) > MAX_TERMS_QUOTED:
        return f"The total reads {printed}, but the lines add up to {expected}."
    signed = " ".join(
        f"{'+' if sign > 0 else '−'} {term}" for sign, term in zip(relation.coefficients, terms, strict=True)
    )
    return f"The total reads {printed}, but {signed.removeprefix('+ ')} is {expected}."
