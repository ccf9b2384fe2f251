"""The check digits of bank account numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.text.ibans import Iban, ibans_in
from tamperlens.toolkit.text.rows import Row
from tamperlens_content.cues import Sighting
from tamperlens_content.second_look import SecondLook

PLACEHOLDER_RUN = 7  # digits that count up, or are all the same but for zeros
MAX_LETTERS = 7  # after the country; more are words that follow a shorter number
SCORE = 0.7


def check(rows: Sequence[Row], look: SecondLook) -> Iterator[Sighting]:
    seen: set[str] = set()
    for iban in ibans_in(rows):
        span, number = iban
        if number in seen or not (iban.is_valid or _is_meant_as_one(iban, rows)):
            continue
        seen.add(number)
        if iban.is_valid:
            yield span.page, Evidence("iban", "The IBAN's check digits fit its account number.")
        elif not look.confirms(span, _essence):
            yield (
                span.page,
                Evidence("iban", "This IBAN is too unclear for its check digits to be tested.", box=span.box),
            )
        else:
            printed, expected = number[2:4], iban.expected_check_digits
            summary = f"The IBAN {span.text} cannot exist: its check digits are {printed}, and not {expected}."
            score = 0 if _is_placeholder(number) or look.is_worn(span.page) else SCORE
            values = {"printed": printed, "expected": expected}
            yield span.page, Evidence("iban", summary, score, span.box, values=values)


def _essence(text: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", text)


def _is_meant_as_one(iban: Iban, rows: Sequence[Row]) -> bool:
    """Whether it is called an IBAN or grouped as one, and is not masked. Creditor and tax numbers begin alike."""
    span, number = iban
    label = span.row.text[: span.start]
    if span.row.index and not re.search(r"[^\W\d]{3}", label.rsplit("  ")[-1]):
        label += rows[span.row.index - 1].text
    called = "IBAN" in label.upper()
    grouped = bool(re.fullmatch(r"(?:\w{4} )+\w{1,4}", span.text))
    return (called or grouped) and not re.search("XX|ZZZ", number) and sum(map(str.isalpha, number[2:])) <= MAX_LETTERS


def _is_placeholder(iban: str) -> bool:
    """Templates and specimens carry numbers such as DE12 3456 7890."""
    steps = [(int(b) - int(a)) % 10 if (a + b).isdigit() and a + b != "00" else None for a, b in pairwise(iban)]
    longest = max((len(list(run)) + 1 for step, run in groupby(steps) if step in (0, 1)), default=0)
    return longest >= PLACEHOLDER_RUN or iban[2:4] in ("00", "01", "99") or iban[2:8] == "121234"
