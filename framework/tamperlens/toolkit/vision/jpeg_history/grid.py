"""Finds where an earlier JPEG save's block grid lies in a picture that was cropped afterwards."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tamperlens.toolkit.vision.jpeg_history.blocks import magnitudes

PATCHES = 300
# On the development sets, chance dips seldom passed 0.05, and clearly displaced grids gave 0.09 and more.
MIN_DIP = 0.07

_BLOCKS_OF_A_PATCH = sliding_window_view(np.arange(15 * 15).reshape(15, 15), (8, 8)).copy()


def displaced_grid(gray: np.ndarray) -> tuple[int, int] | None:
    """The x and y, not both 0, at which blocks have unusually few high frequencies, as quantised ones do."""
    rng = np.random.default_rng(0)
    rows, columns = (8 * rng.integers(side // 8 - 1, size=2 * PATCHES) for side in gray.shape)
    patches = sliding_window_view(gray, (15, 15))[rows, columns]
    flat = patches.reshape(len(patches), -1).astype(np.float32)
    busiest = flat[np.argsort(flat.std(1))[PATCHES:]]
    blocks = busiest.take(_BLOCKS_OF_A_PATCH, 1)
    energy = np.log(1 + magnitudes(blocks)).mean(0)[..., 9:].mean(2)
    # The last save's own grid lowers a whole row and a whole column of offsets.
    energy -= np.median(energy, 0)
    energy -= np.median(energy, 1)[:, None]
    energy[0, 0] = 0
    y, x = divmod(int(energy.argmin()), 8)
    return (x, y) if energy[y, x] < -MIN_DIP else None
