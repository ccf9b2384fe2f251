"""Finds where an earlier JPEG save's block grid lies in a picture that was cropped afterwards."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tamperlens.toolkit.vision.jpeg_history.blocks import magnitudes

PATCHES = 300
# On the development sets, chance dips seldom passed 0.05, and clearly displaced grids gave 0.09 and more.
MIN_DIP = 0.07


def displaced_grid(gray: np.ndarray) -> tuple[int, int] | None:
    """The x and y, not both 0, at which blocks have unusually few high frequencies, as quantised ones do."""
    rng = np.random.default_rng(0)
    rows, columns = (8 * rng.integers(side // 8 - 1, size=2 * PATCHES) for side in gray.shape)
    patches = sliding_window_view(gray, (15, 15))[rows, columns]
    busiest = patches[np.argsort(patches.std((1, 2)))[PATCHES:]]
    energy = np.log1p(magnitudes(sliding_window_view(busiest, (8, 8), (1, 2)))[..., 9:]).mean((0, 3))
    # The last save's own grid lowers a whole row and a whole column of offsets.
    energy -= np.median(energy, 0)
    energy -= np.median(energy, 1)[:, None]
    energy[0, 0] = 0
    y, x = divmod(int(energy.argmin()), 8)
    return (x, y) if energy[y, x] < -MIN_DIP else None
