"""The check digits of bank account numbers (ISO 13616)."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from tamperlens.toolkit.evidence import Evidence
from tamperlens_content.cues import Sighting
from tamperlens_content.layout import Row
from tamperlens_content.look_alikes import readings
from tamperlens_content.second_look import SecondLook

_COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS",
    23: "AE GI IL IQ",
    24: "AD CZ ES MD PK RO SA SE SK TN",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC SM",
    28: "AL AZ BY CY DO GT HU LB PL",
    29: "BR EG QA UA",
    30: "JO KW MU",
    31: "MT",
}
LENGTHS = {country: length for length, countries in _COUNTRIES_BY_LENGTH.items() for country in countries.split()}
_START = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=IBAN))([A-Z]{2}) ?\d\d(?= ?[A-Z0-9])")
PLACEHOLDER_RUN = 7  # digits that count up, or are all the same but for zeros
MAX_LETTERS = 7  # after the country; more are words that follow a shorter number
SCORE = 0.7


def check_digits(country: str, account: str) -> str:
    """The two digits that follow the country in the IBAN of this account."""
    return f"{98 - int(''.join(str(int(it, 36)) for it in account + country + '00')) % 97:02}"


def is_valid(iban: str) -> bool:
    return iban[2:4] == check_digits(iban[:2], iban[4:])


def check(rows: Sequence[Row], look: SecondLook) -> Iterator[Sighting]:
    seen: set[str] = set()
    for row in rows:
        for start in _START.finditer(row.text):
            rest = LENGTHS.get(start[1], 0) - 4
            match = rest > 0 and re.compile(rf"(?: ?[A-Z0-9]){{{rest}}}(?!\w)").match(row.text, start.end())
            if not match:
                continue
            span = row.span(start.start(), match.end())
            iban = _essence(span.text)
            if iban in seen:
                continue
            seen.add(iban)
            if any(map(is_valid, [iban] if span.confidence is None else readings(iban, keep=2))):
                yield row.page, Evidence("iban", "The IBAN's check digits fit its account number.")
            elif _is_meant_as_one(iban, span.text, rows, row) and look.confirms(span, _essence):
                expected = check_digits(iban[:2], iban[4:])
                summary = f"The IBAN {span.text} cannot exist: its check digits are {iban[2:4]}, and not {expected}."
                doubted = _is_placeholder(iban) or look.is_worn(row.page)
                values = {"printed": iban[2:4], "expected": expected}
                yield row.page, Evidence("iban", summary, 0 if doubted else SCORE, span.strip.box, values=values)


def _essence(text: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", text)


def _is_meant_as_one(iban: str, printed: str, rows: Sequence[Row], row: Row) -> bool:
    """Whether it is called an IBAN or grouped as one, and is not masked. Creditor and tax numbers begin alike."""
    called = any("IBAN" in it.text.upper() for it in rows[max(0, row.index - 1) : row.index + 1])
    grouped = bool(re.fullmatch(r"(?:\w{4} )+\w{1,4}", printed))
    return (called or grouped) and not re.search("XX|ZZZ", iban) and sum(map(str.isalpha, iban[2:])) <= MAX_LETTERS


def _is_placeholder(iban: str) -> bool:
    """Templates and specimens carry numbers such as DE12 3456 7890."""
    steps = [(int(b) - int(a)) % 10 if (a + b).isdigit() and a + b != "00" else None for a, b in pairwise(iban)]
    longest = max((len(list(run)) + 1 for step, run in groupby(steps) if step in (0, 1)), default=0)
    return longest >= PLACEHOLDER_RUN or iban[2:4] in ("00", "01", "99") or iban[2:8] == "121234"
