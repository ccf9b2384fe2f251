"""Collects what the checks say, and words days and amounts for them."""

from __future__ import annotations

from collections import Counter
from datetime import date
from decimal import Decimal

from tamperlens import CaseFinding, CaseResult, Place

# Spelt out, since strftime follows the process's locale.
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


def day(when: date, year: bool = True) -> str:
    return f"{when.day} {MONTHS[when.month - 1]}" + f" {when.year}" * year


def period(start: date, end: date) -> str:
    if start.day == 1 and start.month == end.month and (end - start).days in range(27, 31):
        return f"{MONTHS[start.month - 1]} {start.year}"
    return day(end) if start == end else f"{day(start, start.year != end.year)} to {day(end)}"


def money(amount: Decimal) -> str:
    return f"{amount:,.2f}"


class Report:
    def __init__(self) -> None:
        self._findings: list[CaseFinding] = []
        self._agreements: list[CaseFinding] = []
        self._unchecked: Counter[tuple[str, str, str]] = Counter()

    def accuse(
        self, cue: str, summary: str, *places: Place, ask: str | None = None, score: float = 0.9, **values: object
    ) -> None:
        stated = {name: str(value) for name, value in values.items()}
        self._findings.append(CaseFinding(summary, places, cue, values=stated, ask=ask, score=score))

    def note(self, cue: str, summary: str, *places: Place, ask: str | None = None) -> None:
        self._findings.append(CaseFinding(summary, places, cue, note=True, ask=ask))

    def agree(self, cue: str, summary: str, *places: Place) -> None:
        self._agreements.append(CaseFinding(summary, places, cue, note=True))

    def unread(self, what: str, noun: str, against: str) -> None:
        """Counts a paper whose `what` could not be read. The sentence cites no file, so it must quote none."""
        self._unchecked[what, noun, against] += 1

    def result(self) -> CaseResult:
        unchecked = [
            f"The {what} of {count} {noun}{'s' * (count > 1)} could not be read, and so was not compared with"
            f" {against}. Ask the sender for the issuer's own PDF, or a sharper copy."
            for (what, noun, against), count in self._unchecked.items()
        ]
        findings = sorted(self._findings, key=lambda finding: (finding.note, -finding.score))
        return CaseResult(findings, self._agreements, unchecked)
