"""Makes aligned pairs of tiles, most of them shrunk and saved as JPEG, as pictures are when they are passed on."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from tamperlens.toolkit.vision.generated.texture import TILE
from training.photo.generative.examples import RIM, phone_processing, sensor
from training.photo.handling import log_uniform, resize, save, sharpen, touch_up

# A batch's pairs, and its further honest tiles, which phones have smoothed or sensors have softened.
PAIRS, OTHERS = 8, 3
MOST_SHRINK, MOST_GROWTH = 2.2, 1.25
_BLOCK = 8


def batches(rng: Generator, patches: np.ndarray, twins: np.ndarray) -> Iterator[tuple[Tensor, Tensor]]:
    """Endless N×TILE×TILE×3 `uint8` tiles, and whether each is generated. The twins are those of the first patches."""
    truths = torch.tensor([0.0, 1.0] * PAIRS + [0.0] * OTHERS)
    while True:
        tiles = [
            tile for index in rng.integers(len(twins), size=PAIRS) for tile in pair(rng, patches[index], twins[index])
        ]
        tiles += [_honest(rng, patches[index]) for index in rng.integers(len(patches), size=OTHERS)]
        yield torch.from_numpy(np.stack(tiles)), truths


def pair(rng: Generator, real: np.ndarray, twin: np.ndarray) -> list[np.ndarray]:
    """An honest tile and a generated one of the same place, with the same handling."""
    # A shift of colour would give the twin away only beside its original.
    twin = cv2.add(twin, cv2.blur(cv2.subtract(real, twin, dtype=cv2.CV_32F), (25, 25)), dtype=cv2.CV_8U)
    # A twin is softer than its original, but generated pictures are no softer than photographs.
    if rng.random() < 0.25:
        real = cv2.GaussianBlur(real, (0, 0), rng.uniform(0.35, 0.65))
    elif rng.random() < 0.2:
        twin = cv2.addWeighted(twin, 0.6, sharpen(rng, twin), 0.4, 0)
    seed = rng.integers(2**63)
    return [_passed_on(np.random.default_rng(seed), rgb) for rgb in (real, twin)]


def _honest(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    if rng.random() < 0.35:
        rgb = sensor(rng, rgb)
    if rng.random() < 0.6:
        rgb = phone_processing(rng, rgb)
    return _passed_on(rng, save(rng, rgb, 60) if rng.random() < 0.4 else rgb)


def _passed_on(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """A tile of a patch that was turned, resized, toned and saved at random."""
    side, room = TILE + _BLOCK * (rng.random() < 0.12), len(rgb) - 2 * RIM
    span = min(room, int(side * log_uniform(rng, 1 / MOST_GROWTH, MOST_SHRINK))) if rng.random() < 0.65 else side
    y, x = RIM + rng.integers(room - span + 1, size=2)
    rgb = np.rot90(rgb[y : y + span, x : x + span], rng.integers(4))[:, :: rng.choice((1, -1))].copy()
    rgb = resize(rng, save(rng, rgb, 75) if rng.random() < 0.25 else rgb, side)
    rgb = touch_up(rng, rgb, toned=0.45, sharpened=0.1)
    if rng.random() < 0.8:
        rgb = save(rng, rgb, 70)
    # Cropping moves the block grid.
    y, x = rng.integers(side - TILE + 1, size=2)
    return rgb[y : y + TILE, x : x + TILE]
