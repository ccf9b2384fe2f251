"""Finds international bank account numbers (ISO 13616)."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tamperlens.toolkit.text import look_alikes
from tamperlens.toolkit.text.rows import Row, Span

_START = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=IBAN))([A-Z]{2}) ?\d\d(?= ?[A-Z0-9])")
_CHARACTERS = {"n": "0-9", "a": "A-Z", "c": "A-Z0-9"}


class Iban(NamedTuple):
    """What has the length and form of its country's IBANs.

    Attributes:
        number: Without spaces. Where OCR took a digit for a letter or the reverse, it is the reading that is valid.
    """

    span: Span
    number: str

    @property
    def expected_check_digits(self) -> str:
        from stdnum import iban

        return iban.calc_check_digits(self.number)

    @property
    def is_valid(self) -> bool:
        return self.number[2:4] == self.expected_check_digits


def ibans_in(rows: Sequence[Row]) -> Iterator[Iban]:
    for row in rows:
        for start in _START.finditer(row.text):
            form = _account_form(start[1])
            match = form and re.compile(rf"(?: ?[A-Z0-9]){{{len(form)}}}(?!\w)").match(row.text, start.end())
            if not match or "IBAN" in match[0]:
                continue
            span = row.span(start.start(), match.end())
            number = span.text.replace(" ", "")
            readings = [number] if span.confidence is None else look_alikes.readings(number, keep=2)
            ibans = [Iban(span, it) for it in readings if re.fullmatch("".join(form), it[4:])]
            yield from sorted(ibans, key=lambda it: not it.is_valid)[:1]


@cache
def _account_form(country: str) -> list[str]:
    """A pattern for each character after the check digits, from the IBAN registry. Empty if the country has none."""
    from stdnum import numdb

    structure = numdb.get("iban").info(country)[0][1].get("bban", "")
    return [f"[{_CHARACTERS[kind]}]" for count, kind in re.findall(r"(\d+)!(.)", structure) for _ in range(int(count))]
