"""Runs the cues on a page and adds up those that doubt the same place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tamperlens import Box, Page
from tamperlens_document.cues.clean_patches import too_clean
from tamperlens_document.cues.compression import off_the_lattice
from tamperlens_document.cues.cut_outs import cut_out
from tamperlens_document.cues.duplicates import copied_on_the_page, repeats_itself
from tamperlens_document.cues.network import learned_edits
from tamperlens_document.cues.portraits import pasted_portraits
from tamperlens_document.cues.suspect import UNSURE, Suspect
from tamperlens_document.regions import around, grown, overlap, within

THRESHOLD = 1.0  # the strength from which a page of no family is suspicious
SAME_PLACE = 0.4  # overlap of two boxes
FAINTEST = 0.15  # strength under which a suspect is chance
MAP_CELL = 2


@dataclass(frozen=True)
class Place:
    """Somewhere on the page, with the strongest suspect of each cue that doubts it, strongest first."""

    suspects: Sequence[Suspect]

    @property
    def strength(self) -> float:
        """Cues err on different things, so two that agree count for more than either."""
        return float(np.sum([suspect.strength**1.5 for suspect in self.suspects]) ** (2 / 3))

    @property
    def box(self) -> Box:
        """Around the suspects that matter, since a cue may see only part of an edit."""
        least = min(0.7, self.suspects[0].strength / 2)
        return around(np.array([each.box for each in self.suspects if each.strength >= least]))


def born_digital(page: Page) -> bool:
    """On such a page flat paper, sharp edges and equal letters are all honest."""
    return page.rendered or page.cached(repeats_itself)


def against_itself(page: Page) -> list[Suspect]:
    """The cues that need no family. Call it through `page.cached`."""
    if page.rendered:
        return []
    if born_digital(page):  # whose author may well have pasted a picture or a signature on it
        suspects = [replace(each, strength=min(each.strength, UNSURE)) for each in learned_edits(page)]
        suspects += off_the_lattice(page)
    else:
        cues = off_the_lattice, copied_on_the_page, too_clean, cut_out, pasted_portraits, learned_edits
        suspects = [suspect for cue in cues for suspect in cue(page)]
    return [suspect for suspect in suspects if not _may_show_through(page, suspect.box)]


def _may_show_through(page: Page, box: Box) -> bool:
    """The white shown through transparent parts is itself clean, sharp-edged and of no JPEG."""
    return page.transparent and page.gray[within(grown(box, 8, page.gray))].max() == 255


def places_of(suspects: Sequence[Suspect]) -> list[Place]:
    """Groups suspects by where they are, strongest place first."""
    suspects = [suspect for suspect in suspects if suspect.strength > FAINTEST]
    groups: list[dict[str, Suspect]] = []
    placed = [each for suspect in suspects for each in _likelier_copy(suspect, suspects)]
    for suspect in sorted(placed, key=lambda each: -each.strength):
        for group in groups:
            first = next(iter(group.values()))
            if _same_place(first.box, suspect.box):
                group.setdefault(suspect.cue, suspect)
                break
        else:
            groups.append({suspect.cue: suspect})
    return sorted((Place(list(group.values())) for group in groups), key=lambda place: -place.strength)


def _same_place(one: Box, other: Box) -> bool:
    small, large = sorted([one[2] * one[3], other[2] * other[3]])
    return overlap(one, other) > SAME_PLACE and large < 12 * small


def _likelier_copy(suspect: Suspect, others: Sequence[Suspect]) -> list[Suspect]:
    """Of two equal pieces, the one that other cues doubt; or both."""
    if suspect.twin is None:
        return [suspect]
    both = [suspect, replace(suspect, box=suspect.twin, twin=suspect.box)]
    doubts = [sum(o.strength for o in others if o.twin is None and _same_place(o.box, each.box)) for each in both]
    return [each for each, doubt in zip(both, doubts, strict=True) if doubt > max(doubts) - 0.3]


def score_of(strength: float, threshold: float) -> float:
    """From 0 to 1, and 0.5 at the threshold."""
    return strength**2 / (strength**2 + threshold**2)


def painted(page: Page, scored: Sequence[tuple[Box, float]]) -> np.ndarray:
    """A map with each box filled with its score."""
    cell = max(MAP_CELL, max(page.width, page.height) // 1500)
    canvas = np.zeros((-(-page.height // cell), -(-page.width // cell)), np.float32)
    for box, score in sorted(scored, key=lambda each: each[1]):
        x, y, width, height = (max(0, round(side / cell)) for side in box)
        canvas[within((x, y, width, height))] = score
    return canvas
