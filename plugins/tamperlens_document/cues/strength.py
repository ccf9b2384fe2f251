"""How strongly a cue doubts a place.

A strength of 1 is enough for an alarm by itself, and weaker evidence counts where cues agree. Strengths can be added
and scaled, which scores cannot, so cues work in strengths and `Evidence` carries the score that each stands for.
"""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from tamperlens import Box
from tamperlens.toolkit.evidence import Evidence

MOST_EVIDENCE = 30  # of one cue on one page
UNSURE = 0.7  # the most strength that a cue gives to what may well be honest: an alarm then needs another cue
NOTICEABLE = 0.5  # strength from which a place is worth a note
SUPPORTING = 0.3  # strength from which a cue that agrees with a stronger one is worth a finding of its own


def score_of(strength: float, threshold: float = 1) -> float:
    """From 0 to 1, and 0.5 at the threshold."""
    return float(strength**2 / (strength**2 + threshold**2))


def strength_of(evidence: Evidence) -> float:
    return float(np.sqrt(evidence.score / (1 - evidence.score)))


def box_of(evidence: Evidence) -> Box:
    """Every cue here points at a place."""
    assert evidence.box is not None
    return evidence.box


def evidence_at(cue: str, box: Box, strength: float, summary: str, other_box: Box | None = None) -> Evidence:
    """Evidence of this strength at a box.

    Args:
        summary: The finding, with `{}` for what is in the box: "word", "stamp" and so on.
        other_box: The other of two equal pieces, when the cue cannot tell which is the copy.
    """
    return Evidence(cue, summary, score_of(strength), box, other_box)


def unsure(evidence: Evidence) -> Evidence:
    """The same evidence, too weak to raise an alarm by itself."""
    return replace(evidence, score=min(evidence.score, score_of(UNSURE)))


def blobs(where: np.ndarray, weights: np.ndarray, cell: int) -> list[tuple[float, Box]]:
    """The heaviest connected parts of a grid, heaviest first: the sum of each one's weights, and its box in pixels."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(where.astype(np.uint8))
    sums = np.bincount(labels.ravel(), weights.ravel(), count)[1:]
    heaviest = np.argsort(-sums)[:MOST_EVIDENCE]
    boxes = (stats[1:, :4][heaviest] * cell).tolist()
    return [(float(sums[at]), (x, y, w, h)) for at, (x, y, w, h) in zip(heaviest, boxes, strict=True) if sums[at] > 0]


def standing_out(found: list[tuple[float, Box]], enough: float, rank: int, times: float) -> list[tuple[float, Box]]:
    """Turns weights, heaviest first, into strengths. What a page shows in many places is its nature and no edit.

    A strength of 1 takes a weight of `enough`, plus `times` that of the page's own blob of this `rank` (from 0).
    """
    usual = found[rank][0] if len(found) > rank else 0
    return [(weight / (enough + times * usual), box) for weight, box in found]
