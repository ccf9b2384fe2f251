"""Tells, tile by tile, what is photographed scenery from what is paper, text or flat artwork."""

import cv2
import numpy as np

from tamperlens_reuse.keypoints import resized

MINIATURE_PIXELS = 60_000
TILE = 12
STROKE = np.ones((3, 3), np.uint8)  # wider than a stroke of text on the miniature
MIN_VARIATION = 2.5  # grey levels
NEAR_LEVELS = 3
MAX_PLAIN_SHARE = 0.45  # of a tile's pixels, near its median
PAPER_FROM = 0.88  # of the brightest tone
SAMPLED_ROWS = 64
FEW_TONES = 6


def tiles(plane: np.ndarray, side: int) -> np.ndarray:
    """Rows×columns×side²: the whole tiles of a plane."""
    rows, columns = plane.shape[0] // side, plane.shape[1] // side
    cut = plane[: rows * side, : columns * side].reshape(rows, side, columns, side)
    return cut.swapaxes(1, 2).reshape(rows, columns, side * side)


def scenery(gray: np.ndarray) -> tuple[float, float]:
    """The share of a picture that shows scenery, and the share that shows anything at all."""
    small = resized(gray, np.maximum(TILE, np.array(gray.shape[::-1]) * (MINIATURE_PIXELS / gray.size) ** 0.5))
    pixels = tiles(small, TILE).astype(np.int16)
    middle = np.partition(pixels, TILE**2 // 2, axis=2)[..., TILE**2 // 2, None]
    shaded = (np.abs(pixels - middle) <= NEAR_LEVELS).mean(2) < MAX_PLAIN_SHARE
    shaded &= np.quantile(pixels, 0.8, axis=2, method="lower") < PAPER_FROM * np.quantile(small[::3, ::3], 0.9)
    # Closing wipes dark text off its paper, and opening light text off a dark screen. Scenery outlasts both.
    for wiping in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):
        shaded &= tiles(cv2.morphologyEx(small, wiping, STROKE, iterations=2), TILE).std(2) > MIN_VARIATION
    return float(shaded.mean()), float((pixels.std(2) > MIN_VARIATION).mean())


def flatness(gray: np.ndarray) -> float:
    """The share of pixels in the few commonest tones. Artwork is drawn in few, and a photograph has them all."""
    counts = np.bincount(gray[:: 1 + len(gray) // SAMPLED_ROWS].ravel())
    return float(np.sort(counts)[-FEW_TONES:].sum() / counts.sum())
