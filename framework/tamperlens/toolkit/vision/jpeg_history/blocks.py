"""A picture's 8×8 blocks and their DCT coefficients, as a JPEG encoder sees them."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from tamperlens.toolkit import dct

# The lowest AC modes; above them nearly every coefficient of a saved photograph is zero.
MODES = dct.ZIGZAG[1:36]

STRIP_PIXELS = 1 << 19

_BASIS = np.ascontiguousarray(dct.BASIS[MODES].T)


def magnitudes(pixels: np.ndarray) -> np.ndarray:
    """The absolute coefficients of `MODES`, `float32`, for blocks of shape ... × 8 × 8."""
    flat = pixels.astype(np.float32, order="C", copy=False).reshape(-1, 64)
    return np.abs(flat @ _BASIS).reshape(*pixels.shape[:-2], len(MODES))


def block_means(plane: np.ndarray, side: int = 8) -> np.ndarray:
    """The mean of each block of a `float32` plane whose sides are multiples of `side`."""
    return cv2.resize(plane, (plane.shape[1] // side, plane.shape[0] // side), interpolation=cv2.INTER_AREA)


def clipped_pixels(rgb: np.ndarray) -> np.ndarray:
    """Per block, how many pixels have a channel at either end of its range, where all traces are bent or lost."""
    inside = cv2.inRange(rgb, np.full(3, 1), np.full(3, 254))
    return 64 - block_means(inside.astype(np.float32)) * (64 / 255)


def by_strips(measure: Callable[[np.ndarray], np.ndarray], rgb: np.ndarray) -> np.ndarray:
    """Joins the rows that `measure` gives for strips of whole blocks, which keeps its memory small."""
    whole = rgb[: rgb.shape[0] // 8 * 8, : rgb.shape[1] // 8 * 8]
    height = 8 * max(4, STRIP_PIXELS // (8 * whole.shape[1]))
    return np.concatenate([measure(whole[top : top + height]) for top in range(0, len(whole), height)])
