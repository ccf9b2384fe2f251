"""Finds SIFT landmarks in a page's print, and aligns those of two pages at any size and turn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tamperlens import Page
from tamperlens.toolkit.boxes import slices
from tamperlens.toolkit.vision.alignment import consensus
from tamperlens.toolkit.vision.keypoints import pairs, sift
from tamperlens_document.ink import shrunk
from tamperlens_document.regions import regions_of

_LETTER_HEIGHT = 11  # at this size a descriptor spans a few letters, and the grain of the print is gone
_FEWEST_PIXELS = 250_000  # a card has so little print that its finer detail is needed
_MOST_PIXELS = 900_000
_MOST_POINTS = 1500
_MOST_PAIRS = 400
SCALES = 0.3, 3  # between two pages of one family
_TOLERANCE = 4.0  # pixels at that size; paper curls and stretches


@dataclass(frozen=True)
class Landmarks:
    """Points on a page of `size` (width, height), N×2, and their SIFT descriptors, `uint8` N×128."""

    points: np.ndarray
    looks: np.ndarray
    size: np.ndarray

    @cached_property
    def directions(self) -> np.ndarray:
        """Roots of the descriptors, of length 1, so that a product of two is their likeness."""
        roots = np.sqrt(self.looks, dtype=np.float32)
        return roots / np.maximum(np.linalg.norm(roots, axis=1, keepdims=True), 1)

    def only(self, kept: np.ndarray) -> Landmarks:
        return Landmarks(self.points[kept], self.looks[kept], self.size)


def find_landmarks(picture: np.ndarray, most: int) -> Landmarks:
    return Landmarks(*sift(picture, nfeatures=most, sigma=1.8), np.array(picture.shape[::-1]))


def landmarks_of(page: Page) -> Landmarks:
    """The landmarks of the page's ink, portraits left out. Call it through `page.cached`."""
    regions = page.cached(regions_of)
    ink, printed = regions.ink, regions.ink.mask * 255
    for portrait in regions.marks["portrait"]:
        printed[slices(portrait)] = 0
    pixels = np.clip(ink.mask.size * (_LETTER_HEIGHT / ink.height) ** 2, _FEWEST_PIXELS, _MOST_PIXELS)
    return find_landmarks(shrunk(printed, max(1, np.sqrt(ink.mask.size / pixels))), _MOST_POINTS)


def align(known: Landmarks, page: Landmarks, parts: int = 1) -> tuple[np.ndarray, list[np.ndarray]]:
    """Which known landmarks are on the page in their known arrangement, and the 3×3 matrix of each part.

    Several `parts` may each lie in a place of their own, as a receipt's head and foot do.
    """
    found = np.zeros(len(known.points), bool)
    placings: list[np.ndarray] = []
    ours, theirs = (rows[:_MOST_PAIRS] for rows in pairs(known.directions, page.directions, ratio=None))
    for _ in range(parts):
        fit = consensus(known.points[ours], page.points[theirs], _TOLERANCE, perspective=False)
        if fit is None or not SCALES[0] < np.hypot(*fit[0][0, :2]) < SCALES[1]:
            break
        placing, agrees = fit
        found[ours[agrees]] = True
        placings.append(placing)
        ours, theirs = ours[~agrees], theirs[~agrees]
    return found, placings
