"""Measures a screen's pixel grid, or its moiré: a sharp peak in the spectrum, at one frequency all over the picture."""

from __future__ import annotations

import math
from itertools import product

import cv2
import numpy as np
from scipy import fft

TILE, CANDIDATES, MAX_TILES = 128, 130, 32
DARKEST, FAINTEST_GRAIN = 35, 0.4  # grey levels: a tile's mean, and its mean step between neighbours
FEWEST_VOTERS = 24  # a picture with fewer tiles is scored as if the others had seen nothing
# Frequencies are in cycles per tile. Below the lowest lie the picture's own patterns.
LOWEST_FREQUENCY = 9
RING_RADIUS = 4  # a peak must rise above a ring this far around it, which the ridge from a straight edge does not
DRIFT = 2  # by which perspective moves the peak between tiles
POWER_FLOOR = 3000.0  # the power of a wave of a fortieth of a grey level, below which rounding makes peaks
# A tile's vote is the natural logarithm of its peak's rise, less what noise reaches, up to a cap.
NOISE_RISE, MAX_VOTE = 0.8, 1.5
LEAST_ANGLE = np.radians(37)  # between the two directions of a lattice
_MCU = 16  # tiles start on JPEG blocks, whose own pattern then falls on multiples of this frequency

_WINDOW = np.outer(*[np.hanning(TILE + 2)[1:-1]] * 2).astype(np.float32)
_RING = cv2.circle(np.zeros((2 * RING_RADIUS + 1,) * 2, np.uint8), (RING_RADIUS, RING_RADIUS), RING_RADIUS, [1])
_DOWN, _ACROSS = np.ogrid[-TILE // 2 : TILE // 2, : TILE // 2 + 1]
_ANGLES = np.arctan2(_DOWN, _ACROSS)
_ON_JPEG_GRID = ((_DOWN + 1) % _MCU <= 2) & ((_ACROSS + 1) % _MCU <= 2)
_SEARCHED = ~_ON_JPEG_GRID & (np.hypot(_DOWN, _ACROSS) >= LOWEST_FREQUENCY)


def grid_strengths(gray: np.ndarray) -> tuple[float, float]:
    """The tiles' mean vote for the frequency that gets most, and that for the best one in another direction.

    A plain photograph gives about 0.1, and no picture more than 1.5. Stripes raise the first, and a lattice both.
    """
    tiles = _plainest_tiles(gray)
    if not tiles:
        return 0.0, 0.0
    votes = np.sum([_votes(tile) for tile in tiles], axis=0) / max(len(tiles), FEWEST_VOTERS)
    turn = _ANGLES - _ANGLES.flat[votes.argmax()]
    return float(votes.max()), float(votes[np.abs(np.sin(turn)) > np.sin(LEAST_ANGLE)].max())


def _plainest_tiles(gray: np.ndarray) -> list[np.ndarray]:
    """A grid shows best where the picture has no detail of its own, unless that part is black or burnt out."""
    height, width = gray.shape
    step = max(TILE, math.isqrt(height * width // CANDIDATES) // _MCU * _MCU)
    corners = product(range(0, height - TILE + 1, step), range(0, width - TILE + 1, step))
    tiles = [np.ascontiguousarray(gray[y : y + TILE, x : x + TILE]) for y, x in corners]

    def detail(tile: np.ndarray) -> tuple[bool, float]:
        blank = cv2.mean(tile)[0] < DARKEST or cv2.norm(tile[1:], tile[:-1], cv2.NORM_L1) < FAINTEST_GRAIN * tile.size
        coarse = cv2.resize(tile, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        return blank, cv2.norm(cv2.Laplacian(coarse, cv2.CV_16S), cv2.NORM_L1)

    return sorted(tiles, key=detail)[:MAX_TILES]


def _votes(tile: np.ndarray) -> np.ndarray:
    spectrum = fft.fftshift(fft.rfft2((tile - np.float32(tile.mean())) * _WINDOW), axes=0)
    half = spectrum.real**2 + spectrum.imag**2
    # The ring around a vertical frequency reaches into the other half of the spectrum, which is this half turned.
    margin = RING_RADIUS + 1
    power = np.hstack([np.roll(half[::-1, margin:0:-1], 1, axis=0), half])
    around = cv2.dilate(cv2.GaussianBlur(power, (3, 3), 0.8), _RING)
    rise = np.log((power + POWER_FLOOR) / (around + POWER_FLOOR))[:, margin:] * _SEARCHED
    return cv2.dilate(np.clip(rise - NOISE_RISE, 0, MAX_VOTE), np.ones((2 * DRIFT + 1,) * 2, np.uint8))
