"""What one cue of an analyzer saw, and how several such reports become a `Result`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tamperlens.api.errors import CannotCheck
from tamperlens.api.result import SUSPICIOUS_FROM, Box, Finding, Result

if TYPE_CHECKING:
    import numpy as np

    from tamperlens.api.comparison import Link


@dataclass(frozen=True)
class Evidence:
    """One thing that a cue saw. The fields that it shares with `Finding` mean the same.

    Attributes:
        score: From 0 to 1, and enough for an alarm by itself from 0.5 up. 0 is a plain note.
        map: The region from 0 to 1, of any size, where a box would be too coarse.
        gave_up: The cue applies and could not do its work. `summary` says why, and goes into `Result.unchecked`.
    """

    cue: str
    summary: str
    score: float = 0.0
    box: Box | None = None
    other_box: Box | None = None
    values: Mapping[str, str] = field(default_factory=dict)
    map: np.ndarray | None = field(default=None, compare=False)
    link: Link | None = None
    gave_up: bool = False

    def finding(self, *, note: bool | None = None) -> Finding:
        """This as a finding, which by default is a note unless the score raises an alarm."""
        note = self.score < SUSPICIOUS_FROM if note is None else note
        return Finding(self.summary, self.box, self.cue, note, self.values, self.other_box, self.link)


def not_checked(cue: str, reason: str, ask: str = "the original file") -> Evidence:
    """What a cue gives for a part that it had to skip. The arguments are those of `CannotCheck`."""
    return Evidence(cue, str(CannotCheck(reason, ask)), gave_up=True)


def gather(cues: Mapping[str, Callable[[], Iterable[Evidence]]]) -> list[Evidence]:
    """Runs each named cue. One that raises `CannotCheck` keeps what it had yielded, and the others go on."""
    found: list[Evidence] = []
    for name, cue in cues.items():
        try:
            found.extend(cue())
        except CannotCheck as gap:
            found.append(Evidence(name, str(gap), gave_up=True))
    return found


def unchecked(evidence: Iterable[Evidence]) -> list[str]:
    """The sentences for `Result.unchecked`."""
    return list(dict.fromkeys(item.summary for item in evidence if item.gave_up))


def strengths(evidence: Iterable[Evidence]) -> dict[str, float]:
    """Each cue's highest score, for `Result.strengths`."""
    return {item.cue: item.score for item in sorted(evidence, key=lambda item: item.score) if not item.gave_up}


def strongest(evidence: Iterable[Evidence], size: tuple[int, int]) -> Result:
    """The result in which the strongest evidence sets the score, for a picture of `size` (width, height).

    Findings come strongest first, and the boxes of all but the notes make the map.
    """
    from tamperlens.toolkit import maps

    ranked = sorted(evidence, key=lambda item: -item.score)
    marked = [(item.box, item.score) for item in ranked if item.box and item.score >= SUSPICIOUS_FROM]
    score = ranked[0].score if ranked else 0.0
    findings = [item.finding() for item in ranked if not item.gave_up]
    painted = maps.paint(size, marked) if marked else None
    return Result(score, findings, painted, unchecked=unchecked(ranked), strengths=strengths(ranked))
