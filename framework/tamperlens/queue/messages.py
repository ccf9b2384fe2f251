"""What webhooks are sent. It holds no sentence, value, note or file name, which erasure could not reach there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from tamperlens.api.records import State
from tamperlens.api.result import Box, Verdict
from tamperlens.store.reviews.decisions import Decision


@dataclass(frozen=True)
class AlarmCue:
    """A cue that makes this many `files` suspicious."""

    analyzer: str
    cue: str | None
    files: int


@dataclass(frozen=True)
class CitedPlace:
    exhibit: str
    page: int
    box: Box | None


@dataclass(frozen=True)
class BareFinding:
    """One of a case's own findings, without what it says."""

    analyzer: str
    cue: str | None
    note: bool
    places: list[CitedPlace]


@dataclass(frozen=True)
class _CaseNow:
    id: str
    reference: str
    state: State
    verdict: Verdict | None
    score: float | None
    metadata: dict[str, Any]


@dataclass(frozen=True)
class FinishedCase(_CaseNow):
    """`findings` are the case's own, and `cues` its files'. `state` is `cancelled` if some of the files were."""

    findings: list[BareFinding]
    cues: list[AlarmCue]


@dataclass(frozen=True)
class DecidedOn:
    """The file, or the case if `exhibit` is null, as it stood at the decision. Only a case has `findings`."""

    exhibit: str | None
    verdict: Verdict | None
    score: float | None
    findings: list[BareFinding]
    cues: list[AlarmCue]


@dataclass(frozen=True)
class DecidedCase(_CaseNow):
    """The case as it is now, and a `decision` in it. `review` is that decision's id."""

    decision: Decision
    review: str
    subject: DecidedOn


@dataclass(frozen=True)
class FinishedMessage:
    type: Literal["case.finished"]
    timestamp: str
    data: FinishedCase


@dataclass(frozen=True)
class DecidedMessage:
    """Messages may arrive out of order: of two decisions on one subject, the later `timestamp` counts."""

    type: Literal["exhibit.decided", "case.decided"]
    timestamp: str
    data: DecidedCase
