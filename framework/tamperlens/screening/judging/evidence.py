"""A screening as the verdict sees it, and each cue's strength in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tamperlens.api.result import SUSPICIOUS_FROM

Stored = Mapping[str, Any]

# So far below its alarm, a cue's note without a box only tells how the check went, such as that the sums add up.
_REMARK_BELOW = 1 / 3


class StepOutcome(NamedTuple):
    """A deciding analyzer's step. `pages` holds each picture's score, and is None if the step failed."""

    name: str
    clears_pages: bool
    pages: Sequence[Stored] | None
    findings: Sequence[Stored] = ()
    version: str | None = None


@dataclass(frozen=True)
class Screening:
    """All that decides a file's own verdict. `facts` has the values of each fact, as far as the rules need them."""

    routes: Sequence[Stored]
    steps: Sequence[StepOutcome]
    facts: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Signal(NamedTuple):
    """The most that one cue saw on one picture.

    Attributes:
        strength: From 0 to 1, where the analyzer's own threshold is 0.5.
        medium: "pdf" for a born-digital page, or else the page's kind. None if the analyzer gave only a score.
        whole_file: The analyzer judged the file at once, so a longer one gave it no more chances to err.
        everywhere: Its finding is about the whole picture. Without this or boxes, its place is unknown.
    """

    analyzer: str
    cue: str | None
    page: int
    strength: float
    medium: str | None = None
    boxes: Sequence[Sequence[int]] = ()
    proof: bool = False
    whole_file: bool = False
    everywhere: bool = False


def medium_of(route: Stored) -> str:
    return "pdf" if route.get("rendered") else route["kind"]


def signals(screening: Screening) -> Iterator[Signal]:
    """An analyzer has added up its own cues, so its strongest one carries its score, and no other passes that."""
    media = {(route["page"], route["part"]): medium_of(route) for route in screening.routes}
    for step in screening.steps:
        found: dict[tuple[int, str | None], list[Stored]] = defaultdict(list)
        for finding in step.findings:
            found[finding["page"], finding["cue"]].append(finding)
        accusing: dict[int, list[str | None]] = defaultdict(list)
        for (page, cue), findings in found.items():
            accusing[page] += [cue] * any(not finding["note"] for finding in findings)
        for picture in step.pages or ():
            page, score, strengths = picture["page"], picture["score"], picture.get("strengths")
            if not score or picture.get("repeated"):
                continue
            if not strengths:
                cues = accusing[page] if score >= SUSPICIOUS_FROM else []
                cues = cues or [cue for cues in accusing.values() for cue in cues if score >= SUSPICIOUS_FROM]
                yield from (Signal(step.name, cue, page, score) for cue in dict.fromkeys(cues or [None]))
                continue
            top = max(strengths, key=strengths.__getitem__)
            for cue, own in strengths.items():
                strength = score if cue == top else min(own, score)
                stated = found.get((page, cue), ())
                boxes = [finding["box"] for finding in stated if finding["box"]]
                proof = cue in picture.get("proofs", ()) and strength >= SUSPICIOUS_FROM
                medium, whole_file = media.get((page, picture["part"])), picture.get("whole_file", False)
                everywhere = bool(stated) and not boxes and strength >= _REMARK_BELOW
                yield Signal(step.name, cue, page, strength, medium, boxes, proof, whole_file, everywhere)
