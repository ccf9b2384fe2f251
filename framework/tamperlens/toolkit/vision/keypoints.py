"""Finds a picture's SIFT keypoints (Lowe 2004), and pairs two pictures' keypoints by their descriptors."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

CLEAR_RATIO = 0.85  # of a descriptor's distance from its nearest to that from its second nearest


def sift(gray: np.ndarray, **options: Any) -> tuple[np.ndarray, np.ndarray]:
    """N×2 places (x, y), and their N×128 `uint8` descriptors. The options are those of `cv2.SIFT.create`."""
    points, descriptors = cv2.SIFT.create(**options).detectAndCompute(gray, None)
    places = np.array([point.pt for point in points], np.float32).reshape(-1, 2)
    return places, np.array(descriptors if points else [], np.uint8).reshape(-1, 128)


def pairs(ours: np.ndarray, theirs: np.ndarray, ratio: float | None = CLEAR_RATIO) -> tuple[np.ndarray, np.ndarray]:
    """The rows of our descriptors and of the nearest of theirs, closest pair first. No row is in two pairs.

    A pair must be closer than `ratio` times the distance to the runner-up. Print repeats its letters, and needs None.
    """
    if not len(ours) or not len(theirs):
        return np.empty(0, int), np.empty(0, int)
    ours, theirs, rows = np.asarray(ours, np.float32), np.asarray(theirs, np.float32), np.arange(len(ours))
    # With half of each squared length taken off, the largest product is the smallest distance.
    likeness, own = ours @ theirs.T, np.square(ours).sum(1) / 2
    likeness -= np.square(theirs).sum(1) / 2
    nearest = likeness.argmax(1)
    gaps = own - likeness[rows, nearest]
    if ratio is not None:
        likeness[rows, nearest] = -np.inf
        rows = rows[gaps < ratio**2 * (own - likeness.max(1))]
    rows = rows[np.argsort(gaps[rows], kind="stable")]
    rows = rows[np.sort(np.unique(nearest[rows], return_index=True)[1])]
    return rows, nearest[rows]
