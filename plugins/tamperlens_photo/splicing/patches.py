"""Turns a grid of local evidence into connected patches, a score, a map and findings."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens import Box, Page
from tamperlens.toolkit.evidence import Evidence

MAX_FINDINGS = 4
# A patch is reported beside the strongest if it has this share of its weight.
COMPANION_SHARE = 0.2


@dataclass(frozen=True)
class Patches:
    """The strongest connected patches on a grid that covers the page, strongest first.

    Attributes:
        labels: Per cell, the place of its patch in `weights` counted from 1, or 0.
        weights: The summed evidence of each patch.
        clutter: The weight of the strongest patch beyond the first `MAX_FINDINGS`, as a measure of chance.
    """

    labels: np.ndarray
    weights: np.ndarray
    clutter: float

    @property
    def strongest(self) -> float:
        return float(self.weights[0]) if len(self.weights) else 0.0

    def evidence(self, page: Page, odds: float, cue: str, sentence: str) -> list[Evidence]:
        """These patches as a cue's answer; `{place}` in the sentence becomes each one's place in words."""
        score, found = odds / (1 + odds), []
        for label in range(1, len(self.weights) + 1):
            # What a patch encloses belongs to it, though a smooth or burnt-out interior gives no evidence of its own.
            marks = (self.labels == label).astype(np.uint8)
            outlines = cv2.findContours(marks, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.drawContours(marks, outlines, -1, (1,), cv2.FILLED)
            box = _box_on_page(page, marks)
            found.append(Evidence(cue, sentence.format(place=place(page, box)), score, box, map=marks.astype("f4")))
        # A score with no place still ranks the page among others.
        return found or ([Evidence(cue, sentence.format(place="of the picture"), score)] if score else [])


def find_patches(marked: np.ndarray, weights: np.ndarray) -> Patches:
    """The connected parts of `marked` whose summed `weights` are greatest."""
    count, labels = cv2.connectedComponents(marked.astype(np.uint8))
    sums = np.bincount(labels[marked], weights[marked], minlength=count)
    best, others = np.split(np.argsort(-sums), [MAX_FINDINGS])
    best = best[sums[best] > max(0, COMPANION_SHARE * sums.max())]
    places = np.zeros(count, np.uint8)
    places[best] = np.arange(1, len(best) + 1)
    return Patches(places.take(labels.astype(np.intp)), sums[best], float(sums[others].max(initial=0)))


def place(page: Page, box: Box) -> str:
    """Where a box lies on the page, such as "at the top left"."""
    x, y, width, height = box
    across = ("left", "", "right")[int(3 * (x + width / 2) / page.width)]
    down = ("top", "", "bottom")[int(3 * (y + height / 2) / page.height)]
    return f"at the {f'{down} {across}'.strip()}" if across or down else "in the middle"


def _box_on_page(page: Page, marks: np.ndarray) -> Box:
    x, y, width, height = cv2.boundingRect(marks)
    corners = np.array([(x, y), (x + width, y + height)]) / marks.shape[::-1]
    (left, top), (right, bottom) = np.rint(corners * (page.width, page.height)).astype(int).tolist()
    return left, top, right - left, bottom - top
