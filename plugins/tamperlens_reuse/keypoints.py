"""Finds a picture's keypoints, and describes the patch around each by a few numbers that survive disguise."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

PROJECTION = Path(__file__).with_name("weights") / "projection.npy"
PATCH_SIDE = 16
PATCH_RADIUS = 7  # in keypoint scales
MAX_KEYPOINTS = 700

# Keypoints are sought on a miniature, which the detector doubles. Its area grows with the picture's, within bounds.
MIN_PIXELS, PIXEL_SHARE, MAX_PIXELS = 18_000, 0.1, 120_000
MIN_CONTRAST = 0.012


@dataclass(frozen=True)
class Keypoints:
    """N keypoints.

    Attributes:
        places: N×2, x and y in the picture's pixels.
        scales: Their radii in those pixels.
        angles: Their directions in radians.
        contrasts: The detector's responses.
        patches: N×256, the pixels around each, turned to its direction, with a mean of 0 and a length of 1.
    """

    places: np.ndarray
    scales: np.ndarray
    angles: np.ndarray
    contrasts: np.ndarray
    patches: np.ndarray

    @property
    def reaches(self) -> np.ndarray:
        """The patches' radii in the picture's pixels."""
        return PATCH_RADIUS * self.scales


def detect(gray: np.ndarray, most_pixels: int = MAX_PIXELS) -> Keypoints:
    """The extrema of a difference of Gaussians (Lowe 2004) that are largest and strongest."""
    pixels = min(MIN_PIXELS + PIXEL_SHARE * gray.size, most_pixels, gray.size)
    size = np.maximum(1, np.rint(np.array(gray.shape[::-1]) * (pixels / gray.size) ** 0.5)).astype(int)
    doubled = resized(gray, 2 * size)
    detector = cv2.SIFT.create(0, 3, MIN_CONTRAST, 10, 1.6, cv2.CV_32F, True)
    found = detector.detect(cv2.resize(doubled, size.tolist(), interpolation=cv2.INTER_AREA))
    table = np.array([(*point.pt, point.size, point.angle, point.response) for point in found]).reshape(-1, 5)
    table = table[np.argsort(-table[:, 4] * table[:, 2], kind="stable")[:MAX_KEYPOINTS]]
    places, scales, angles = 2 * table[:, :2] + 0.5, table[:, 2], np.radians(table[:, 3])
    patches = _patches(doubled, places, scales, angles)
    factor = np.array(gray.shape[::-1]) / (2 * size)
    return Keypoints((places + 0.5) * factor - 0.5, scales * factor.mean(), angles, table[:, 4], patches)


def describe(patches: np.ndarray) -> np.ndarray:
    """N×49 numbers, in units of their noise under disguise, the steadiest first.

    Mirroring a picture changes the sign of those that are `odd()`, of which the first number is one.
    """
    return patches @ _projection()[:-1] + _projection()[-1]


@cache
def odd() -> np.ndarray:
    """For each number of a description, whether mirroring changes its sign."""
    filters = _projection()[:-1].reshape(PATCH_SIDE, PATCH_SIDE, -1)
    return (filters * filters[::-1]).sum((0, 1)) < 0


def resized(picture: np.ndarray, size: np.ndarray | tuple[int, int]) -> np.ndarray:
    """The picture at `size` (width, height). A large one is first halved, which is much quicker."""
    width, height = map(int, size)
    while picture.shape[1] >= 2 * width and picture.shape[0] >= 2 * height and min(picture.shape[:2]) > 500:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    shrinking = width < picture.shape[1]
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def _patches(gray: np.ndarray, places: np.ndarray, scales: np.ndarray, angles: np.ndarray) -> np.ndarray:
    offsets = np.arange(PATCH_SIDE) - (PATCH_SIDE - 1) / 2
    grid = (offsets + 1j * offsets[:, None]).ravel().astype(np.complex64)
    steps = scales * 2 * PATCH_RADIUS / PATCH_SIDE
    levels = np.maximum(0, np.rint(np.log2(steps) - 0.3))
    patches = np.zeros((len(places), grid.size), np.float32)
    level_picture: np.ndarray = gray.astype(np.float32)
    for level in range(int(levels.max(initial=-1)) + 1):
        if (here := np.flatnonzero(levels == level)).size:
            centres = (places[here] @ [1, 1j] / 2**level).astype(np.complex64)
            turns = (steps[here] * np.exp(1j * angles[here]) / 2**level).astype(np.complex64)
            samples = (centres[:, None] + turns[:, None] * grid).view(np.float32).reshape(len(here), -1, 2)
            patches[here] = cv2.remap(level_picture, samples, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        level_picture = cv2.pyrDown(level_picture)
    patches -= patches.mean(1, keepdims=True)
    return patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-6)


@cache
def _projection() -> np.ndarray:
    return np.load(PROJECTION)
