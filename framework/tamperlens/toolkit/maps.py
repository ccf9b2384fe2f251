"""Maps for a `Result`: values from 0 to 1, where 0.5 and above marks the suspected region."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from tamperlens.toolkit import boxes

LONGEST_SIDE = 1500


def paint(size: tuple[int, int], scored: Iterable[tuple[Sequence[int], float]]) -> np.ndarray:
    """A `float32` map of a picture of `size` (width, height), in which each box is filled with its score.

    Where boxes overlap the higher score wins. A large picture's map is smaller than the picture.
    """
    factor = min(1.0, LONGEST_SIDE / max(size))
    canvas = np.zeros((max(1, round(size[1] * factor)), max(1, round(size[0] * factor))), np.float32)
    for box, score in scored:
        cells = canvas[boxes.slices(boxes.scaled(box, factor))]
        np.maximum(cells, score, out=cells)
    return canvas
