"""Holes as people brush them, and fills that need no network."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator


def random_hole(rng: Generator, side: int) -> np.ndarray:
    """A `uint8` mask, 255 in a brush stroke or a rectangle that covers roughly 10% to 60% of a square."""
    hole = np.zeros((side, side), np.uint8)
    if rng.random() < 0.2:
        corner = rng.uniform(-0.2, 0.5, 2) * side
        far = corner + rng.uniform(0.45, 0.8, 2) * side
        return cv2.rectangle(hole, corner.astype(int).tolist(), far.astype(int).tolist(), 255, -1)
    stroke = side * (rng.uniform(0.25, 0.75, 2) + rng.normal(0, 0.2, (rng.integers(2, 5), 2)).cumsum(0) * 0.8)
    return cv2.polylines(hole, [stroke.astype(np.int32)], False, 255, int(side * rng.uniform(0.25, 0.6)))


def classical_fills(rng: Generator, patches: np.ndarray) -> np.ndarray:
    """The patches with a hole each filled by diffusing its rim inwards, and the hole as a fourth channel."""
    return np.stack([_fill(rng, np.array(patch)) for patch in patches])


def _fill(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    hole, factor = random_hole(rng, len(rgb)), rng.choice((1, 2, 2))
    small, small_hole = (cv2.resize(part, None, fx=1 / factor, fy=1 / factor) for part in (rgb, hole))
    fill = cv2.resize(cv2.inpaint(small, small_hole, 2, int(rng.integers(2))), hole.shape)
    if rng.random() < 0.6:
        # Patch-based tools average several pieces of texture from nearby.
        detail = cv2.subtract(rgb, cv2.GaussianBlur(rgb, (0, 0), rng.uniform(2, 5)), dtype=cv2.CV_32F)
        pieces = [np.roll(detail, rng.integers(20, 100, 2), (0, 1)) for _ in range(rng.integers(2, 5))]
        fill = cv2.add(fill, np.mean(pieces, 0), dtype=cv2.CV_8U)
    return np.dstack([np.where(hole[..., None] > 0, fill, rgb), hole])
