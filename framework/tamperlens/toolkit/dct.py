"""The 8×8 discrete cosine transform, as a JPEG encoder applies it."""

from __future__ import annotations

import numpy as np


def cosines(side: int = 8) -> np.ndarray:
    """The orthonormal DCT-II matrix, side × side. Row `k` is the cosine of frequency `k`."""
    matrix = np.cos(np.outer(np.arange(side), np.arange(side) + 0.5) * np.pi / side) * np.sqrt(2 / side)
    matrix[0] /= np.sqrt(2)
    return matrix


BASIS = np.kron(cosines(), cosines()).astype(np.float32)
"""64×64, so that `block.ravel() @ BASIS.T` gives a block's coefficients, row by row."""

ZIGZAG = np.array(sorted(range(64), key=lambda k: (k // 8 + k % 8, k // 8 if (k // 8 + k % 8) % 2 else k % 8)))
"""The indices of the coefficients, from the lowest frequency to the highest."""


def blocks(plane: np.ndarray) -> np.ndarray:
    """A view of a plane's whole blocks from its top left corner on: rows × columns × 8 × 8."""
    rows, columns = plane.shape[0] // 8, plane.shape[1] // 8
    return plane[: rows * 8, : columns * 8].reshape(rows, 8, columns, 8).swapaxes(1, 2)
