"""Measures a screen's pixel grid, or its moiré: a sharp peak in the spectrum, at one frequency all over the picture."""

from __future__ import annotations

import cv2
import numpy as np
from scipy import fft

TILE, MAX_TILES = 128, 48
FEWEST_VOTERS = 24  # a picture with fewer tiles is scored as if the others had seen nothing
# Frequencies are in cycles per tile. Below the lowest lie the picture's own patterns.
LOWEST_FREQUENCY = 9
RING_RADIUS = 4  # a peak must rise above a ring this far around it, which the ridge from a straight edge does not
DRIFT = 2  # by which perspective moves the peak between tiles
POWER_FLOOR = 3000.0  # the power of a wave of a fortieth of a grey level, below which rounding makes peaks
# A tile's vote is the natural logarithm of its peak's rise, less what noise reaches, up to a cap.
NOISE_RISE, MAX_VOTE = 0.8, 1.5
_MCU = 16  # tiles start on JPEG blocks, whose own pattern then falls on multiples of this frequency

_WINDOW = np.outer(*[np.hanning(TILE + 2)[1:-1]] * 2).astype(np.float32)
_RING = cv2.circle(np.zeros((2 * RING_RADIUS + 1,) * 2, np.uint8), (RING_RADIUS, RING_RADIUS), RING_RADIUS, [1])
_DOWN, _ACROSS = np.ogrid[-TILE // 2 : TILE // 2, : TILE // 2 + 1]
_ON_JPEG_GRID = ((_DOWN + 1) % _MCU <= 2) & ((_ACROSS + 1) % _MCU <= 2)
_SEARCHED = ~_ON_JPEG_GRID & (np.hypot(_DOWN, _ACROSS) >= LOWEST_FREQUENCY)


def grid_strength(gray: np.ndarray) -> float:
    """The tiles' mean vote for the frequency that gets most: about 0.1 for a plain photograph, and 1.5 at most."""
    votes = [_votes(gray[y : y + TILE, x : x + TILE]) for y, x in _corners(*gray.shape)]
    return float(np.sum(votes, axis=0).max()) / max(len(votes), FEWEST_VOTERS)


def _corners(height: int, width: int) -> list[tuple[int, int]]:
    """Spreads tiles evenly, over at most half of the picture."""
    count = min(MAX_TILES, height * width // (2 * TILE**2))
    rows = int(np.clip(round(np.sqrt(count * height / width)), 1, max(1, count)))

    def starts(length: int, tiles: int) -> list[int]:
        return [int((index + 0.5) * (length - TILE) / tiles) // _MCU * _MCU for index in range(tiles)]

    return [(y, x) for y in starts(height, rows) for x in starts(width, max(1, count // rows))]


def _votes(tile: np.ndarray) -> np.ndarray:
    spectrum = fft.fftshift(fft.rfft2((tile - np.float32(tile.mean())) * _WINDOW), axes=0)
    half = spectrum.real**2 + spectrum.imag**2
    # The ring around a vertical frequency reaches into the other half of the spectrum, which is this half turned.
    margin = RING_RADIUS + 1
    power = np.hstack([np.roll(half[::-1, margin:0:-1], 1, axis=0), half])
    around = cv2.dilate(cv2.GaussianBlur(power, (3, 3), 0.8), _RING)
    rise = np.log((power + POWER_FLOOR) / (around + POWER_FLOOR))[:, margin:] * _SEARCHED
    return cv2.dilate(np.clip(rise - NOISE_RISE, 0, MAX_VOTE), np.ones((2 * DRIFT + 1,) * 2, np.uint8))
