"""Cuts unedited patches out of photographs. Generators rebuild these, and the detector learns the difference."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from training.photo.handling import demosaic, grain, log_uniform, resize, sharpen
from training.photo.sources import read

SIDE = 128
# A patch of a large photograph covers at most this many times its own side.
MAX_SHRINK = 5.0
# Shrinking by this factor wipes out the traces of a JPEG save.
CLEAN_SHRINK = 1.5
# A photograph gives one patch for each stretch of this many pixels along its diagonal.
PIXELS_PER_PATCH = 170
NATIVE_SHARE = 0.35


def cut_patches(
    rng: Generator, photographs: Sequence[Path], side: int = SIDE, pixels_per_patch: int = PIXELS_PER_PATCH
) -> np.ndarray:
    """N×side×side×3 `uint8` patches in random order."""
    patches = []
    for path in photographs:
        photo = read(path)
        if min(photo.shape[:2]) >= side:
            count = int(np.hypot(*photo.shape[:2])) // pixels_per_patch
            patches += [_patch(rng, photo, side) for _ in range(count)]
    return np.stack([patches[index] for index in rng.permutation(len(patches))])


def _patch(rng: Generator, photo: np.ndarray, side: int) -> np.ndarray:
    """Most patches are shrunk until they have no JPEG traces, so that a lack of them does not mean "generated"."""
    most = min(MAX_SHRINK, min(photo.shape[:2]) / side)
    native = rng.random() < NATIVE_SHARE or most <= CLEAN_SHRINK
    span = side if native else int(side * log_uniform(rng, CLEAN_SHRINK, most))
    corners = rng.integers(np.subtract(photo.shape[:2], span - 1), size=(rng.integers(1, 4), 2))
    window = max((photo[y : y + span, x : x + span] for y, x in corners), key=_detail)
    patch = resize(rng, window, side)
    return patch if native else _through_sensor(rng, patch)


def _detail(rgb: np.ndarray) -> float:
    step = len(rgb) // 32
    return float(np.abs(np.diff(rgb[::step, ::step, 1].astype(np.int16))).mean())


def _through_sensor(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """Gives some shrunk patches the softness, noise and colour pattern of an uncompressed camera file."""
    if rng.random() < 0.15:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1.1))
    if rng.random() < 0.15:
        rgb = grain(rng, rgb)
    if rng.random() < 0.1:
        rgb = demosaic(rng, rgb)
    return sharpen(rng, rgb) if rng.random() < 0.1 else rgb
