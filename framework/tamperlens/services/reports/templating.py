"""The words in which reports and review pages speak of outcomes, and the Jinja set-up that both use."""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tamperlens.api.records import ExhibitRecord, ResultRecord
from tamperlens.formats.mail import Envelope
from tamperlens.services.previews.places import shown_results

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


def position(place: tuple[float, float]) -> str:
    """Degrees north and east, in a form that map services take: 51.50722° N, 0.12750° W."""
    north, east = place
    return f"{abs(north):.5f}° {'N' if north >= 0 else 'S'}, {abs(east):.5f}° {'E' if east >= 0 else 'W'}"


def clock(taken: datetime) -> str:
    """A camera's time, whose zone is unknown."""
    return taken.isoformat(" ", "minutes")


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


def label(name: str) -> str:
    """A field's name as a heading: `other_file` reads "Other file"."""
    return (name[:1].upper() + name[1:]).replace("_", " ")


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
    made.globals |= {"OUTCOMES": OUTCOMES, "MEANINGS": MEANINGS, "DECISIONS": DECISIONS, "RELATIONS": RELATIONS}
    made.filters |= {"outcome": outcome, "score": score, "moment": moment, "counted": count}
    made.filters |= {"position": position, "clock": clock, "label": label, "shown_results": shown_results}
    made.filters |= {"method_outcome": method_outcome, "own_name": own_name, "envelope_lines": envelope_lines}
    return made
