"""Says in a claims handler's words which amount is wrong, and by which sum."""

from __future__ import annotations

from dataclasses import replace

from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.text import notation
from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic.meanings import ENTRIES, Meaning
from tamperlens_content.arithmetic.relation import Relation
from tamperlens_content.arithmetic.suspects import Suspect
from tamperlens_content.arithmetic.table import Table
from tamperlens_content.cues import Sighting

CUES = {"product": "product", "rate": "rate", "balance": "balance", "repeat": "repeated-amount"}
RIVAL_BITS = 5.0  # another term whose case is nearly as strong could as well be the altered one
TELLING_PRIOR = -2.5  # a sum that the layout suggests less is a poor way to explain the finding
MAX_TERMS_QUOTED = 3
BALANCES = (Meaning.OPENING_BALANCE, Meaning.CLOSING_BALANCE)


def sighting(table: Table, suspect: Suspect, ranked: list[Suspect], score: float) -> Sighting:
    number, expected = suspect.number, suspect.expected
    relation = next((it for it in suspect.relations if it.result is number), suspect.relations[0])
    if suspect.original and relation.result is not number and relation.prior < TELLING_PRIOR:
        relation = Relation("repeat", number, (suspect.original,), (1,), 0)
    other = suspect.original or (relation.result if relation.result is not number else None)
    rivals = [it for it in ranked if it.relations == suspect.relations and it.bits > suspect.bits - RIVAL_BITS]
    if len(rivals) > 1 and relation.kind in ("column", "stated") and relation.result is not number:
        number, expected, other = relation.result, relation.implied(relation.result), number
    values = {"printed": number.span.text, "expected": _written(expected, number, table)}
    if number is not relation.result and not suspect.original and (quantity := relation.implied_quantity()):
        number = relation.factors[0]
        values = {"printed": number.span.text, "expected": notation.write(quantity, number.notation)}
    other_box = other.span.box if other and other.row.page == number.row.page else None
    summary = _sentence(relation, number, table, values["expected"])
    if suspect.original and relation.kind != "repeat" and number is suspect.number:
        summary += " That amount is also printed elsewhere."
    cue = CUES.get(relation.kind, "sums")
    evidence = Evidence(cue, summary, score, number.span.box, other_box, values)
    if evidence.finding().note:
        evidence = replace(evidence, summary=f"{summary} This is slight evidence, and may have an honest reason.")
    return number.row.page, evidence


def _written(value: int, number: Number, table: Table) -> str:
    """A value as the document would print it, even where the number has lost its cents."""
    like = min(
        (it.notation for it in (number, *table.around(number))), key=lambda it: abs(it.decimals - table.decimals)
    )
    others = [it.notation for it in (number, *table.amounts_on[number.row.page])]
    grouping = next((it.grouping for it in others if it.grouping), "")
    return notation.write(value, like._replace(grouping=grouping, lakhs=any(it.lakhs for it in others)))


def _sentence(relation: Relation, number: Number, table: Table, expected: str) -> str:
    printed, meaning = number.span.text, table.meanings.get(number)
    terms, result = [it.span.text for it in relation.terms], relation.result.span.text
    is_result = relation.result is number
    is_a_balance = meaning in BALANCES or (relation.kind == "balance" and (is_result or number is relation.terms[0]))
    if is_a_balance and number.sign < 0:
        printed, expected = f"-{printed}", f"-{expected}".removeprefix("--")
    subject = f"The {meaning.value}" if meaning and meaning not in ENTRIES else "This amount"
    if relation.kind == "repeat":
        return f"{subject} reads {printed}, but elsewhere the document gives it as {expected}."
    if relation.kind == "balance":
        if is_result:
            return f"The balance reads {printed}, but the previous balance and the entries since give {expected}."
        if is_a_balance:
            return f"The balance reads {printed}, but the next balance and the entries before it give {expected}."
        start, end = ("-" * (it.sign < 0) + it.span.text for it in (relation.terms[0], relation.result))
        return f"This entry reads {printed}, but the balance goes from {start} to {end}, which needs {expected}."
    if number in relation.factors:
        return f"The quantity reads {printed}, but at {terms[0]} each, the amount of {result} is for {expected}."
    if relation.factors:
        factors = " and ".join(
            f"rate of {it.span.text}%" if it.percent else f"quantity of {it.span.text}" for it in relation.factors
        )
        if is_result:
            return f"The amount reads {printed}, but {terms[0]} with the line's {factors} gives {expected}."
        return f"The price reads {printed}, but the line's {factors} and its amount of {result} need {expected}."
    total = table.meanings.get(relation.result, Meaning.TOTAL).value
    if not is_result:
        return f"{subject} reads {printed}, but the {total}, {result}, adds up only if it is {expected}."
    if len(terms) > MAX_TERMS_QUOTED or (len(terms) == 1 and relation.kind == "stated"):
        lines = "the opening balance and the entries give" if is_a_balance else "the lines add up to"
        return f"The {total} reads {printed}, but {lines} {expected}."
    way = number.sign if is_a_balance else 1
    signs = ("+" if way * it > 0 else "−" for it in relation.coefficients)
    signed = " ".join(f"{sign} {term}" for sign, term in zip(signs, terms, strict=True))
    return f"The {total} reads {printed}, but {signed.removeprefix('+ ')} is {expected}."
