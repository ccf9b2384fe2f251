"""Tells a generator's texture from a camera's or a scanner's with a network, also after shrinking and JPEG."""

from __future__ import annotations

import math

import cv2
import numpy as np

from tamperlens.toolkit.networks import session
from tamperlens.toolkit.vision.generated import TEXTURE

TILE = 64
# The network is slow, so it sees only a sample of the picture: a tile for each so many pixels, within these bounds.
PIXELS_PER_TILE, FEWEST_TILES, MOST_TILES = 24_000, 16, 48
# A first look at some of the tiles settles a picture whose mean logit is far below the alarm.
FIRST_LOOK_EVERY, SETTLED_BELOW = 6, 0.0
# Today's generators draw larger pictures, and honest ones get crisp as they shrink, so each e-fold below costs logits.
SMALL_PIXELS, SMALL_PENALTY = 800 * 800, 2.5


def texture_logit(rgb: np.ndarray, busy_share: float) -> float:
    """The logit that a generator drew the picture, from a sample of its tiles. Both sides must be at least `TILE`."""
    pixels = rgb.shape[0] * rgb.shape[1]
    prior = SMALL_PENALTY * min(0.0, math.log(pixels / SMALL_PIXELS))
    tiles = tiles_of(rgb, int(np.clip(pixels // PIXELS_PER_TILE, FEWEST_TILES, MOST_TILES)), busy_share)
    first = np.arange(len(tiles)) % FIRST_LOOK_EVERY == 0
    logits = _logits(tiles[first])
    if prior + logits.mean() > SETTLED_BELOW and not first.all():
        logits = np.append(logits, _logits(tiles[~first]))
    return prior + float(logits.mean())


def _logits(tiles: np.ndarray) -> np.ndarray:
    return session(TEXTURE).run(None, {"rgb": tiles})[0]


def tiles_of(rgb: np.ndarray, count: int, busy_share: float) -> np.ndarray:
    """N×TILE×TILE×3 tiles that are spread over this share of the picture with most detail, on its JPEG grid."""
    rows, columns = rgb.shape[0] // TILE, rgb.shape[1] // TILE
    coarse = np.ascontiguousarray(rgb[: rows * TILE : 4, : columns * TILE : 4, 1])
    steps = np.abs(cv2.Laplacian(coarse, cv2.CV_32F))
    detail = cv2.resize(steps, (columns, rows), interpolation=cv2.INTER_AREA).ravel()
    busy = np.sort(np.argsort(-detail, kind="stable")[: max(count, int(busy_share * detail.size))])
    chosen = busy[np.unique(((np.arange(count) + 0.5) * len(busy) / count).astype(int))]
    return np.stack([rgb[y : y + TILE, x : x + TILE] for y, x in TILE * np.column_stack(np.divmod(chosen, columns))])
