"""Recovers an earlier, coarser JPEG save of a page of print, and measures how far each block lies from it.

A save leaves each block's DCT coefficients on multiples of its steps, and they stay near them through a later, finer
save. Whatever was typed, pasted or painted in between lies off that lattice.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens.toolkit import dct
from tamperlens.toolkit.compiling import compiled

_LARGEST_STEP = 255
_FAR_OFF = 6  # deviations from a multiple, beyond which a value has no chance of lying on it

# The luminance table of ITU-T T.81 annex K, which most encoders scale.
_STANDARD = np.array([
    16, 11, 10, 16, 24, 40, 51, 61, 12, 12, 14, 19, 26, 58, 60, 55, 14, 13, 16, 24, 40, 57, 69, 56,
    14, 17, 22, 29, 51, 87, 80, 62, 18, 22, 37, 56, 68, 109, 103, 77, 24, 35, 55, 64, 81, 104, 113, 92,
    49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99,
])  # fmt: skip
_SCALED = ((np.arange(5, 320)[:, None] * _STANDARD + 50) // 100).clip(1, 255)
_USUAL_TABLES = np.vstack([_SCALED, _SCALED.reshape(-1, 8, 8).swapaxes(1, 2).reshape(-1, 64)])

FEWEST_MODES = 5  # in which a step must show before an earlier save is believed
SURE_GAIN = 12  # the log-likelihood by which a step must beat having none


@dataclass(frozen=True)
class EarlierSave:
    """The x and y of its first block, its 64 steps (0 where unknown), and how far a later save moved each mode."""

    origin: tuple[int, int]
    steps: np.ndarray
    slack: np.ndarray


def _modes(blocks: np.ndarray) -> np.ndarray:
    return (blocks.astype(np.float32) - 128) @ dct.BASIS.T


def earlier_save(gray: np.ndarray, last_origin: tuple[int, int], last_steps: np.ndarray) -> EarlierSave | None:
    """Looks for a save coarser than the last, whose `last_steps` are zeros if it was lossless."""
    corners = np.argwhere(cv2.morphologyEx(gray[4:-20:8, 4:-20:8], cv2.MORPH_GRADIENT, np.ones((2, 2))) > 16) * 8
    if len(corners) < 100:
        return None
    windows = np.lib.stride_tricks.sliding_window_view(gray, (8, 8))

    def sample(origin: tuple[int, int], count: int) -> np.ndarray:
        ys, xs = corners[:: len(corners) // count + 1].T
        return windows[ys + origin[1], xs + origin[0]].reshape(-1, 64)

    # On a save's own grid many coefficients are zero. A page may have been cropped since, so every grid is tried.
    origins = sorted(np.ndindex(8, 8), key=lambda origin: np.log1p(np.abs(_modes(sample(origin, 300)))).mean())
    found = []
    for origin in {last_origin, *origins[:2]}:
        aligned = origin == last_origin
        blocks = np.unique(sample(origin, 5000).view("V64")).view(np.uint8).reshape(-1, 64)
        slack = last_steps / 2 if aligned else np.full(64, last_steps.mean() / 3)
        gains = np.zeros((64, _LARGEST_STEP))
        for mode, magnitudes in enumerate(np.rint(np.abs(_modes(blocks).T)).astype(np.intp, order="C")):
            _gains(np.bincount(magnitudes), float(slack[mode]), gains[mode])
        found.append((np.count_nonzero(gains.max(1) > SURE_GAIN), EarlierSave(origin, _table(gains, slack), slack)))
    modes, best = max(found, key=lambda each: each[0])
    # Some cameras write no coefficient of ±1 in the finest modes, which looks like a save with twice the steps.
    thrifty = not best.steps[:3].any() and (best.steps == 2 * last_steps)[best.steps > 0].all()
    return best if modes >= FEWEST_MODES and best.steps[1:].any() and not thrifty else None


@compiled(fastmath=True)
def _gains(counts: np.ndarray, slack: float, gains: np.ndarray) -> None:
    """For each step from 1, how much likelier magnitudes with these counts are if they were left on its multiples."""
    spread, values = math.hypot(slack / 1.7, 0.6), np.flatnonzero(counts)
    for step in range(math.ceil(max(3, 3 * slack + 1)), len(gains) + 1):
        peak = 0.8 * step / (spread * math.sqrt(math.tau))
        for value in values:
            # Zero lies on every lattice, so values near it say nothing.
            if value > min(step / 2, 3 * spread + 1):
                off = abs(value - round(value / step) * step) / spread
                gain = math.log(peak * math.exp(-0.5 * off * off) + 0.2) if off < _FAR_OFF else math.log(0.2)
                gains[step - 1] += counts[value] * gain


def _table(gains: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """The steps that show by themselves, or a whole usual table if it explains them about as well."""
    shown = np.where(gains.max(1) > SURE_GAIN, gains.argmax(1) + 1, 0)
    explained = np.maximum(gains[np.arange(64), _USUAL_TABLES - 1], 0).sum(1)
    if explained.max() < 0.9 * gains.max(1).sum():
        return shown
    table = _USUAL_TABLES[explained.argmax()]
    return np.where(table > 2 * slack + 1, table, 0)


def misfit(blocks: np.ndarray, save: EarlierSave) -> np.ndarray:
    """For each block, how far it lies from any that the save could have written, in grey levels."""
    pixels, known = blocks.reshape(-1, 64).astype(np.float32) - 128, save.steps > 0
    known[0] = False  # a block's mean is moved by brightening the page, and by mere rounding where it is flat
    basis, steps, slack = dct.BASIS[known], save.steps[known].astype(np.float32), save.slack[known].astype(np.float32)
    distance = np.full(len(pixels), np.inf, np.float32)
    unsettled, guess = np.arange(len(pixels)), pixels
    # Decoding clips at black and white, which hides the lattice; each round restores more of what was clipped.
    for _ in range(6):
        modes = guess @ basis.T
        decoded = guess + (np.rint(modes / steps) * steps - modes) @ basis
        shown = np.clip(decoded, -128, 127)
        error = np.maximum(np.abs((pixels - np.rint(shown)) @ basis.T) - slack - 0.5, 0)
        distance[unsettled] = np.minimum(distance[unsettled], np.sqrt(np.square(error).mean(1)))
        again = (distance[unsettled] > 0.1) & (shown != decoded).any(1)
        unsettled, pixels, guess = unsettled[again], pixels[again], (pixels + decoded - shown)[again]
    return distance.reshape(blocks.shape[:2])
