"""Finds a stamp or signature that is the very impression seen on an enrolled page, even turned, resized or blended.

Two impressions of one rubber stamp share their shape, but not the grain of their ink.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit.boxes import slices
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.vision.alignment import refined
from tamperlens_document.cues.strength import evidence_at
from tamperlens_document.landmarks import Landmarks, align, find_landmarks
from tamperlens_document.regions import regions_of

SAME_IMPRESSION = 0.96  # correlation of fine detail; separate impressions of StaVer's stamps reach 0.93
ALIKE = 0.8
_MOST_COMPARED = 4  # closely: those that share the most landmarks, as the same impression does
_LARGEST_SIDE = 400


@dataclass(frozen=True)
class Mark:
    """A stamp's or signature's grey pixels. `frame` holds its box and then the page's width and height."""

    pixels: np.ndarray
    frame: np.ndarray

    @cached_property
    def landmarks(self) -> Landmarks:
        return find_landmarks(self.pixels, 200)

    @cached_property
    def detail(self) -> np.ndarray:
        levels = self.pixels.astype(np.float32)
        return cv2.GaussianBlur(levels, (0, 0), 0.9) - cv2.GaussianBlur(levels, (0, 0), 2)

    def on_page(self, points: np.ndarray) -> np.ndarray:
        """Points on `pixels`, as shares of the page's width and height."""
        return (self.frame[:2] + points * self.frame[2] / self.pixels.shape[1]) / self.frame[4:]


def marks_of(page: Page) -> list[Mark]:
    """The page's stamps and signatures, largest first. Call it through `page.cached`."""
    regions, marks = page.cached(regions_of), []
    boxes = sorted(regions.marks["stamp"] + regions.marks["signature"], key=lambda box: -box[2] * box[3])
    for box in boxes:
        by = min(1, _LARGEST_SIDE / max(box[2:]))
        pixels = cv2.resize(regions.gray[slices(box)], None, fx=by, fy=by, interpolation=cv2.INTER_AREA)
        marks.append(Mark(pixels, np.array([*regions.on_page(box), page.width, page.height])))
    return marks


def _likeness(known: Mark, mark: Mark, rough: np.ndarray) -> tuple[float, bool]:
    """The correlation of their detail once a rough matrix is refined, and whether both lie alike on their pages."""
    if (fit := refined(known.detail, mark.detail, rough, steps=6)) is None:
        return 0.0, False
    size, placing = known.pixels.shape[::-1], fit[1][:2]
    laid = cv2.warpAffine(mark.detail, placing, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)

    def local(product: np.ndarray) -> np.ndarray:
        return cv2.blur(product, (15, 15))

    # The median over small windows forgives the text that a pasted stamp covers or brings along.
    energy = local(known.detail**2)
    inked = (energy > 0.1 * np.quantile(energy, 0.9)) & (laid != 0)
    correlation = local(known.detail * laid)[inked] / np.sqrt(energy * local(laid**2) + 1e-6)[inked]
    centre = np.array(size) / 2
    here, there = mark.on_page(placing @ [*centre, 1]) - 0.5, known.on_page(centre) - 0.5
    turn = np.arctan2(placing[1, 0], placing[0, 0])
    quarters = round(turn / (np.pi / 2))
    moved = abs(complex(*here) - complex(*there) * 1j**quarters)
    in_place = moved < 0.03 and abs(turn - quarters * np.pi / 2) < 0.05
    return float(np.median(correlation)) if correlation.size > 500 else 0.0, in_place


def lifted_marks(marks: Sequence[Mark], enrolled: Sequence[Mark]) -> list[Evidence]:
    """The marks that are the same impression as an enrolled one, in another place.

    A printed logo stays in place or is on several pages, and so does every mark of a page that is sent again.
    """
    evidence = []
    for mark in marks:
        aligned = [(known, *align(known.landmarks, mark.landmarks)) for known in enrolled]
        closest = sorted(aligned, key=lambda each: -each[1].sum())[:_MOST_COMPARED]
        alike = sorted((_likeness(known, mark, maps[0]) for known, _, maps in closest if maps), reverse=True)
        (best, in_place), (second, _) = [*alike, (0.0, False), (0.0, False)][:2]
        if best > ALIKE and not in_place and second < SAME_IMPRESSION:
            strength = min(3.0, (1 - SAME_IMPRESSION) / max(1 - best, 1e-3))
            summary = "This {} is the same impression as one on an enrolled page, down to the grain of its ink."
            x, y, width, height = mark.frame[:4].tolist()
            evidence.append(evidence_at("lifted", (x, y, width, height), strength, summary))
    return evidence
