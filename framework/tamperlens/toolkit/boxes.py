"""Boxes of x, y, width and height, in pixels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tamperlens.api.result import Box


def slices(box: Sequence[int]) -> tuple[slice, slice]:
    """The rows and columns of a box, so that `picture[slices(box)]` is what lies in it."""
    x, y, width, height = box
    return slice(max(0, y), max(0, y + height)), slice(max(0, x), max(0, x + width))


def grown(box: Sequence[int], margin: int, shape: Sequence[int]) -> Box:
    """The box with a margin, cut to a picture of this `shape` (height, width)."""
    left, top = max(0, box[0] - margin), max(0, box[1] - margin)
    right, bottom = min(shape[1], box[0] + box[2] + margin), min(shape[0], box[1] + box[3] + margin)
    return int(left), int(top), int(right - left), int(bottom - top)


def around(boxes: np.ndarray | Sequence[Sequence[float]]) -> Box:
    """The smallest box of whole pixels that holds these, N×4."""
    table = np.asarray(boxes)
    low, high = np.floor(table[:, :2].min(0)), np.ceil((table[:, :2] + table[:, 2:]).max(0))
    return int(low[0]), int(low[1]), int(high[0] - low[0]), int(high[1] - low[1])


def scaled(box: Sequence[float], factor: float) -> Box:
    """The box on a picture that is `factor` times as large."""
    return around([[side * factor for side in box]])


def overlap(one: Sequence[float], other: Sequence[float]) -> float:
    """The share of the smaller box that lies in the larger, from 0 to 1."""
    across, down = (min(one[k] + one[k + 2], other[k] + other[k + 2]) - max(one[k], other[k]) for k in (0, 1))
    return max(0, across) * max(0, down) / max(1, min(one[2] * one[3], other[2] * other[3]))
