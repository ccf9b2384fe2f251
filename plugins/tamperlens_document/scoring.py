"""Adds up the evidence of cues that doubt the same place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tamperlens import Box
from tamperlens.toolkit.boxes import around, overlap
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import UNSURE, box_of, strength_of

THRESHOLD = 1.0  # the strength from which a page of no family is suspicious
FAINTEST = 0.15  # strength under which evidence is chance
SAME_PLACE = 0.4  # overlap of two boxes
SAME_SIZE = 12  # ratio of the areas of two boxes, beyond which one is only a detail of the other
AGREEMENT = 1.5  # the order of the norm that adds strengths: two cues at 0.63 make an alarm
CLEAR_LEAD = 0.3  # strength by which other cues must favour one of two equal pieces as the copy


@dataclass(frozen=True)
class Place:
    """Somewhere on the page, with the strongest evidence of each cue that doubts it, strongest first."""

    evidence: Sequence[Evidence]

    @property
    def strength(self) -> float:
        """Cues err on different things, so two that agree count for more than either."""
        return float(np.linalg.norm([strength_of(each) for each in self.evidence], AGREEMENT))

    @property
    def box(self) -> Box:
        """Around the evidence that matters, since a cue may see only part of an edit."""
        least = min(UNSURE, strength_of(self.evidence[0]) / 2)
        return around([box_of(each) for each in self.evidence if strength_of(each) >= least])


def places_of(evidence: Sequence[Evidence]) -> list[Place]:
    """Groups evidence by where it is, strongest place first."""
    evidence = [each for each in evidence if strength_of(each) > FAINTEST]
    groups: list[dict[str, Evidence]] = []
    placed = [copy for each in evidence for copy in _likelier_copy(each, evidence)]
    for each in sorted(placed, key=lambda each: -each.score):
        for group in groups:
            if _same_place(next(iter(group.values())), each):
                group.setdefault(each.cue, each)
                break
        else:
            groups.append({each.cue: each})
    return sorted((Place(list(group.values())) for group in groups), key=lambda place: -place.strength)


def _same_place(one: Evidence, other: Evidence) -> bool:
    boxes = box_of(one), box_of(other)
    small, large = sorted(width * height for _, _, width, height in boxes)
    return overlap(*boxes) > SAME_PLACE and large < SAME_SIZE * small


def _likelier_copy(pair: Evidence, evidence: Sequence[Evidence]) -> list[Evidence]:
    """Of two equal pieces, the one that other cues doubt; or both."""
    if pair.other_box is None:
        return [pair]
    ends = [pair, replace(pair, box=pair.other_box, other_box=pair.box)]
    others = [each for each in evidence if each.other_box is None]
    doubts = [sum(strength_of(other) for other in others if _same_place(other, end)) for end in ends]
    return [end for end, doubt in zip(ends, doubts, strict=True) if doubt > max(doubts) - CLEAR_LEAD]
