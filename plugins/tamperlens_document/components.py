"""Labels and measures the connected parts of a page's mask."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Components:
    """As `cv2.connectedComponentsWithStats` gives them, except that the ground's row, the first, is all zeros.

    Attributes:
        labels: Each pixel's row in the other two.
        stats: The left, top, width, height and area of each part.
        centres: The mean x and y of each.
    """

    labels: np.ndarray
    stats: np.ndarray
    centres: np.ndarray


def components(mask: np.ndarray) -> Components:
    """Measures run by run. OpenCV measures pixel by pixel, the blank ones too, which takes several times as long."""
    count, labels = cv2.connectedComponents(mask)
    edges = np.flatnonzero(np.diff(np.pad(mask.view(bool), ((0, 0), (1, 1)))))
    ys, starts = np.divmod(edges[::2], mask.shape[1] + 1)
    lengths, part = edges[1::2] - edges[::2], labels[ys, starts].astype(np.intp)
    corners, ends = np.full((2, count), max(mask.shape)), np.zeros((2, count), int)
    for corner, end, first, extent in zip(corners, ends, (starts, ys), (lengths, 1), strict=True):
        np.minimum.at(corner, part, first)
        np.maximum.at(end, part, first + extent)
    corners[:, 0] = 0
    areas, *sums = (np.bincount(part, lengths * each, count) for each in (1, starts + (lengths - 1) / 2, ys))
    stats = np.column_stack([*corners, *(ends - corners), areas]).astype(np.int32)
    return Components(labels, stats, np.column_stack(sums) / np.maximum(areas, 1)[:, None])


def looked_up(table: np.ndarray, labels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`table[labels]` on a mask, and 0 elsewhere."""
    found, at = np.zeros(labels.shape, table.dtype), np.flatnonzero(mask.view(bool))
    found.ravel()[at] = table[labels.ravel()[at]]
    return found
