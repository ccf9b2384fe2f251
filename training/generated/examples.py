"""Makes tiles of honest and of generated pictures, resized and saved alike, as pictures are when they are passed on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tamperlens.toolkit.vision.generated.texture import TILE
from training.generated.patches import Source
from training.photo.generative.examples import phone_processing
from training.photo.handling import log_uniform, resize, save, sharpen, touch_up

# A batch's pictures of each kind, and the tiles of each picture.
EACH, TILES = 6, 4
MOST_SHRINK, MOST_GROWTH = 1.8, 1.15
TILE_WEIGHT = 0.2
_BLOCK = 8


def batches(rng: Generator, honest: Sequence[Source], generated: Sequence[Source]) -> Iterator[tuple[Tensor, Tensor]]:
    """Endless N×TILE×TILE×3 `uint8` tiles, `TILES` of each picture in a row, and whether each picture is generated."""
    truths = torch.tensor([0.0, 1.0] * EACH)
    while True:
        tiles = []
        # The same seed gives both pictures of a couple the same handling, so the handling says nothing of the truth.
        for seed, phone in rng.integers(2**63, size=(EACH, 2)):
            real = [_processed(np.random.default_rng(phone), rgb) for rgb in _any_picture(rng, honest)]
            tiles += [_passed_on(seed, rgb) for rgb in (*real, *_any_picture(rng, generated))]
        yield torch.from_numpy(np.stack(tiles)), truths


def losses(logits: Tensor, truths: Tensor) -> Tensor:
    """A picture is judged by the mean of its tiles, so a tile that shows nothing is let off lightly."""
    by_picture = logits.view(len(truths), TILES)
    whole = binary_cross_entropy_with_logits(by_picture.mean(1), truths)
    return torch.stack([whole, TILE_WEIGHT * binary_cross_entropy_with_logits(logits, truths.repeat_interleave(TILES))])


def _any_picture(rng: Generator, sources: Sequence[Source]) -> np.ndarray:
    """A large source is drawn more often than a small one, but not so often that its look stands for the truth."""
    shares = np.sqrt([len(source) for source in sources])
    source = sources[rng.choice(len(sources), p=shares / shares.sum())]
    patches = source[rng.integers(len(source))]
    return patches[rng.choice(len(patches), TILES, replace=len(patches) < TILES)]


def _processed(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """Few openly licensed photos are from recent phones, which denoise and then sharpen, so some are treated so."""
    if rng.random() < 0.15:
        return sharpen(rng, cv2.bilateralFilter(rgb, 5, rng.uniform(8, 30), 2))
    return phone_processing(rng, rgb) if rng.random() < 0.12 else rgb


def _passed_on(seed: int, rgb: np.ndarray) -> np.ndarray:
    """A tile of a patch that was turned, resized, toned and saved at random."""
    rng = np.random.default_rng(seed)
    side, room = TILE + _BLOCK * (rng.random() < 0.12), len(rgb)
    span = min(room, int(side * log_uniform(rng, 1 / MOST_GROWTH, MOST_SHRINK))) if rng.random() < 0.55 else side
    y, x = rng.integers(room - span + 1, size=2)
    rgb = np.rot90(rgb[y : y + span, x : x + span], rng.integers(4))[:, :: rng.choice((1, -1))].copy()
    # Most honest sources were JPEGs before, and most generated ones were not. An earlier save on both hides that.
    rgb = resize(rng, save(rng, rgb, 75) if rng.random() < 0.35 else rgb, side)
    rgb = touch_up(rng, rgb, toned=0.5, sharpened=0.1)
    if rng.random() < 0.88:
        rgb = save(rng, rgb, 55)
    # Cropping moves the block grid.
    y, x = rng.integers(side - TILE + 1, size=2)
    return rgb[y : y + TILE, x : x + TILE]
