"""The grey picture that is searched, and the guesses that the searches make about it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

# Pixels. This blur removes most of what JPEG and resampling change in a copy, and keeps the grain that tells a copy
# from a look-alike.
BLUR = 1.0
# Pixels. Any smooth edge matches itself over a shorter move.
SHORTEST_MOVE = 12
JPEG_BLOCK = 8


@dataclass(frozen=True)
class Seed:
    """A guess that the disc of `radius` at `x`, `y` recurs where the 2×3 affine `move` takes it."""

    x: int
    y: int
    radius: int
    move: np.ndarray

    @property
    def points(self) -> np.ndarray:
        """The x and y of up to 200 pixels spread over the disc."""
        return _disc(self.radius) + np.array([self.x, self.y])


@cache
def _disc(radius: int) -> np.ndarray:
    steps = np.unique(np.rint(np.linspace(-radius, radius, 15)).astype(np.int64))
    points = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    return points[(points**2).sum(axis=1) <= radius**2]


@dataclass(eq=False)
class Picture:
    """What is searched.

    Attributes:
        gray: `float32` grey levels from 0 to 255.
        zoom: How many times larger the page is.
        band: The step in grey level between the flat blocks of a smooth gradient; more than 1 in a coarse JPEG.
    """

    gray: np.ndarray
    zoom: int = 1
    band: float = 1.0
    _blurred: dict[int, np.ndarray] = field(default_factory=dict)

    def smooth(self, scale: float = 1.0) -> np.ndarray:
        """The picture under `BLUR`, as it would look once shrunk by `scale`, to the nearest third of an octave."""
        step = round(3 * math.log2(scale))
        if step not in self._blurred:
            self._blurred[step] = blur(self.gray, BLUR * 2 ** (step / 3))
        return self._blurred[step]

    def on_grid(self, move: np.ndarray) -> bool:
        """Whether a move lays JPEG's blocks on each other, so that their banding and ripples recur too."""
        linear = np.rint(move[:, :2])
        blocks = (move[:, 2] + (linear.sum(axis=1) < 0)) * self.zoom / JPEG_BLOCK
        return bool(np.abs(move[:, :2] - linear).max() < 1e-3 and np.abs(blocks - np.rint(blocks)).max() < 0.05)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur, cut off at three sigmas."""
    size = 2 * round(3 * sigma) + 1
    return cv2.GaussianBlur(image, (size, size), sigma)


def scale_of(move: np.ndarray) -> float:
    """By how much an affine move enlarges lengths."""
    return float(abs(move[0, 0] * move[1, 1] - move[0, 1] * move[1, 0]) ** 0.5)


def moved(move: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where an affine move takes points, given as x and y along the last axis."""
    return points @ move[:, :2].T + move[:, 2]
