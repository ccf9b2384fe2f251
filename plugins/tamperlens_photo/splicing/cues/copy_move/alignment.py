"""Refines a move to a small fraction of a pixel (Lucas and Kanade, 1981), ignoring pixels that do not follow it."""

from __future__ import annotations

import math

import numpy as np

from tamperlens.toolkit.compiling import compiled
from tamperlens_photo.splicing.cues.copy_move.descent import descend
from tamperlens_photo.splicing.cues.copy_move.picture import SHORTEST_MOVE, Picture, Seed, moved, scale_of

# A point whose slope is below this share of the mean is blank.
BLANK = 0.1
# A fit that is still this bad after three steps is given up.
HOPELESS = 2.0
# Pixels. A move that stays this close to a whole-pixel shift, flip or quarter turn is taken to be one.
SNAP = 0.1
# Beyond this stretch of one axis against the other, or this enlargement, smooth shapes fit each other by chance.
MOST_STRETCH = 2.0
MOST_SCALE = 4.0


def aligned(picture: Picture, points: np.ndarray, move: np.ndarray) -> tuple[np.ndarray, float]:
    """The move that best carries these whole-pixel points, and their misfit, which is infinite if there is none.

    The misfit is the squared difference that is left, in units of what slipping by one pixel would cause in the
    direction where that shows least. So a plain edge, which fits anywhere along itself, never fits well.
    """
    move, points = move.copy(), detailed(picture.smooth(), points)
    misfit = descend(picture.smooth(), picture.smooth(scale_of(move)), points, move, HOPELESS)
    if not misfit < HOPELESS:
        return move, np.inf
    move = _snapped(points, move)
    return move, misfit if _plausible(points, move) else np.inf


def aligned_seed(picture: Picture, seed: Seed) -> tuple[Seed, float]:
    """The seed with its move refined, and its misfit."""
    move, misfit = aligned(picture, seed.points, seed.move)
    return Seed(seed.x, seed.y, seed.radius, move), misfit


def detailed(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The points, moved inside the border, less those on blank ground, which would outvote an object lying on it."""
    points = points.copy()
    return points[: _keep_detailed(image, points, np.empty(len(points)))]


@compiled()
def _keep_detailed(image: np.ndarray, points: np.ndarray, slopes: np.ndarray) -> int:
    """Moves the points that `detailed` keeps to the front, and returns their number."""
    total, kept = 0.0, 0
    for index in range(len(points)):
        x = points[index, 0] = min(max(points[index, 0], 1), image.shape[1] - 2)
        y = points[index, 1] = min(max(points[index, 1], 1), image.shape[0] - 2)
        slopes[index] = abs(image[y, x + 1] - image[y, x - 1]) + abs(image[y + 1, x] - image[y - 1, x])
        total += slopes[index]
    for index in range(len(points)):
        points[kept, 0], points[kept, 1] = points[index, 0], points[index, 1]
        kept += slopes[index] * len(points) >= BLANK * total
    return kept


def _snapped(points: np.ndarray, move: np.ndarray) -> np.ndarray:
    """The whole-pixel shift, flip or quarter turn that is within `SNAP` of the move, or else the move itself."""
    whole, middle = np.rint(move), points.sum(0) / len(points)
    whole[:, 2] = np.rint(moved(move, middle) - whole[:, :2] @ middle)
    return whole if np.abs(moved(move - whole, points)).sum() < SNAP * points.size else move


def _plausible(points: np.ndarray, move: np.ndarray) -> bool:
    """Whether a move is long enough, and neither stretches nor scales too much."""
    (a, b, c), (d, e, f) = move.tolist()
    x, y = (points.sum(0) / len(points)).tolist()
    area, length = abs(a * e - b * d), math.hypot(a * x + b * y + c - x, d * x + e * y + f - y)
    even = a * a + b * b + d * d + e * e < (MOST_STRETCH + 1 / MOST_STRETCH) * area
    return even and MOST_SCALE**-2 < area < MOST_SCALE**2 and length >= SHORTEST_MOVE
