"""What an analyzer says about a page."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np

    from tamperlens.api.comparison import Link

Box = tuple[int, int, int, int]
"""x, y, width and height, in pixels."""

Verdict = Literal["suspicious", "no_traces", "inconclusive"]

SUSPICIOUS_FROM = 0.5


def verdict_of(score: float | None) -> Verdict:
    """The verdict that a score stands for; no score is an abstention."""
    if score is None:
        return "inconclusive"
    return "suspicious" if score >= SUSPICIOUS_FROM else "no_traces"


@dataclass(frozen=True)
class Finding:
    """One plain sentence on what was seen, and where on `page.rgb`.

    Attributes:
        cue: The name of the check that saw it.
        note: It informs the reviewer and is no evidence of tampering: an editor's name, or a cue that could not work.
        values: Named texts, such as `was` and `now`, or `printed` and `expected`.
        other_box: A second place, such as the other end of a copy. It is on this picture, unless there is a `link`.
        link: Another exhibit that the finding is about. Only `compare` can give one.
    """

    summary: str
    box: Box | None = None
    cue: str | None = None
    note: bool = False
    values: Mapping[str, str] = field(default_factory=dict, hash=False)
    other_box: Box | None = None
    link: Link | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Result:
    """An analyzer's answer for one page.

    Attributes:
        score: From 0 to 1, suspicious from 0.5 up. None abstains; a finding should then say why.
        map: A 2-D array of floats from 0 to 1, where 0.5 and above marks the suspected region. It may be of
            any size, and is stretched over the page.
        views: Further maps by name, such as each cue's own, for the reviewer to lay over the page.
        features: A 1-D array, stored for export.
        unchecked: A sentence for each thing that should have been checked and could not be. Any such sentence from
            a deciding analyzer keeps the file from being cleared. It should end with "Ask the sender for …".
        strengths: For each cue that ran, the most that it saw, from 0 to 1, also where that is far below an alarm.
    """

    score: float | None = None
    findings: Sequence[Finding] = ()
    map: np.ndarray | None = None
    views: Mapping[str, np.ndarray] = field(default_factory=dict)
    features: np.ndarray | None = None
    unchecked: Sequence[str] = ()
    strengths: Mapping[str, float] = field(default_factory=dict)

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.score)
