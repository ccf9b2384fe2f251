"""The words in which reports and review pages speak of outcomes, and the Jinja set-up that both use."""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tamperlens.api.records import ExhibitRecord

OUTCOMES = {
    "suspicious": "Suspicious",
    "no_traces": "No traces",
    "inconclusive": "Inconclusive",
    "queued": "Queued",
    "running": "Screening",
    "failed": "Not screened",
    "cancelled": "Cancelled",
}
MEANINGS = {
    "suspicious": "There are traces of the kind that editing leaves. Honest handling can leave some too.",
    "no_traces": "The methods found no traces of editing. That does not show that there was none.",
    "inconclusive": "Something could not be judged, and nothing suspicious was found in the rest.",
}
DECISIONS = {"confirmed": "Tampering seen", "dismissed": "No tampering seen", "referred": "Referred to an examiner"}

# Controls and surrogates, which XML or UTF-8 cannot hold, and the marks that can make `gpj.exe` read as `exe.jpg`.
_ILLEGIBLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def legible(value: Any) -> Any:
    """Spells out the characters of a text that would not show as themselves. Markup is left alone."""
    return _ILLEGIBLE.sub(lambda found: ascii(found[0])[1:-1], value) if type(value) is str else value


def outcome(record: ExhibitRecord) -> str:
    return record.verdict or record.state


def score(value: float | None) -> str:
    """Rounded down, so that a score just under the threshold does not read as 0.50."""
    return "–" if value is None else f"{math.floor(value * 100 + 1e-9) / 100:.2f}"


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def environment(package: str, folder: str) -> Environment:
    made = Environment(
        loader=PackageLoader(package, folder),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=legible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals |= {"OUTCOMES": OUTCOMES, "MEANINGS": MEANINGS, "DECISIONS": DECISIONS}
    made.filters |= {"outcome": outcome, "score": score, "moment": moment, "counted": count}
    return made
