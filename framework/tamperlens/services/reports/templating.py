"""The words in which reports and review pages speak of outcomes, and the Jinja set-up that both use."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sized
from datetime import UTC, datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tamperlens.api.rarity import rarity_sentence
from tamperlens.api.records import ExhibitRecord, ResultRecord
from tamperlens.formats.mail import Envelope
from tamperlens.screening.judging.policy import Calibration
from tamperlens.services.previews.places import shown_results
from tamperlens.services.reports import fact_labels

OUTCOMES = {
    "suspicious": "Suspicious",
    "no_traces": "No traces",
    "inconclusive": "Inconclusive",
    "queued": "Queued",
    "running": "Screening",
    "failed": "Not screened",
    "cancelled": "Cancelled",
    "abstained": "Did not judge",
}
MEANINGS = {
    "suspicious": "There are traces of the kind that editing leaves. Honest handling can leave some too.",
    "no_traces": "The methods found no traces of editing. That does not show that there was none.",
    "inconclusive": "Something could not be judged, and nothing suspicious was found in the rest.",
}
DECISIONS = {"confirmed": "Tampering seen", "dismissed": "No tampering seen", "referred": "Referred to an examiner"}
RELATIONS = {"identical": "The same file", "copy": "The same picture", "altered": "The same picture, with a change"}

# Controls and surrogates, which XML or UTF-8 cannot hold, and the marks that can make `gpj.exe` read as `exe.jpg`.
_ILLEGIBLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def legible(value: Any) -> Any:
    """Spells out the characters of a text that would not show as themselves. Markup is left alone."""
    return _ILLEGIBLE.sub(lambda found: ascii(found[0])[1:-1], value) if type(value) is str else value


def outcome(record: ExhibitRecord) -> str:
    return record.verdict or record.state


def needs_password(record: ExhibitRecord) -> bool:
    return bool(record.sha256 and not record.pages and "password" in (record.error or ""))


def method_outcome(result: ResultRecord) -> str:
    """An analyzer that gave no score is not called inconclusive, which would seem to dispute the file's verdict."""
    if result.verdict is None:
        return "failed"
    return "abstained" if result.score is None else result.verdict


def score(value: float | None) -> str:
    """Rounded down, so that a score just under the threshold does not read as 0.50."""
    return "–" if value is None else f"{math.floor(value * 100 + 1e-9) / 100:.2f}"


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def own_name(record: ExhibitRecord) -> str:
    """An attachment is stored under its container's name and its own, of which a person looks for the last."""
    return record.file.rpartition("/")[2] if record.container else record.file


def envelope_lines(envelope: Envelope | None) -> list[tuple[str, str]]:
    """The headings and values of what an e-mail says of itself. Its date keeps the sender's time zone."""
    if envelope is None:
        return []
    sent = envelope.date and datetime.fromisoformat(envelope.date).strftime("%Y-%m-%d %H:%M %z").strip()
    lines = {"From": envelope.sender, "Subject": envelope.subject, "Sent": sent}
    return [(heading, value) for heading, value in lines.items() if value]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def case_meaning(verdict: str, findings: Sized, tally: Mapping[str, int]) -> str:
    """What a case's verdict rests on: its own `findings`, or those of the files that `tally` counts."""
    if not len(findings):
        return MEANINGS[verdict]
    files = "Some files also show traces of editing." if "suspicious" in tally else "No file shows traces of editing."
    return f"Some of what the files say does not agree. {files} There may be an honest reason."


def by_rules(names: Iterable[str | None], as_evidence: bool) -> str:
    """Names the rules that changed a finding, if any did."""
    quoted = " and ".join(f"“{name}”" for name in names if name)
    return quoted and f"{'Counts' if as_evidence else 'Does not count'}, by the rule {quoted}."


def calibration_sentence(calibration: Calibration | None) -> str:
    if calibration is None:
        return "The thresholds are the default ones."
    files = count(sum(calibration.files.values()), "honest file")
    return f"The thresholds are calibrated to {100 * calibration.false_alarms:g}% of false alarms, on {files}."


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
    made.globals |= {"OUTCOMES": OUTCOMES, "MEANINGS": MEANINGS, "DECISIONS": DECISIONS, "RELATIONS": RELATIONS}
    made.globals |= {"DECLARED": fact_labels.DECLARED}
    filters = outcome, score, moment, shown_results, method_outcome, own_name, envelope_lines, needs_password
    more = case_meaning, rarity_sentence, by_rules, calibration_sentence
    made.filters |= {write.__name__: write for write in (*filters, *more)} | {"counted": count} | fact_labels.FILTERS
    return made
