"""Runs one of the shipped networks over a page."""

from __future__ import annotations

import math
from pathlib import Path

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit.vision import networks

# The networks take sides divisible by STRIDE. Each tile sees OVERLAP pixels beyond the part that it answers for.
STRIDE, TILE, OVERLAP = 32, 1344, 64
# A fax or a dithered print has at most 16 shades, and nothing but hard edges.
FEWEST_SHADES = 17


def logits(weights: Path, rgb: np.ndarray, cell: int) -> np.ndarray:
    """A network's maps of logits, each H/cell × W/cell (rounded up)."""

    def run(tile: np.ndarray) -> np.ndarray:
        padded = cv2.copyMakeBorder(tile, 0, -tile.shape[0] % STRIDE, 0, -tile.shape[1] % STRIDE, cv2.BORDER_REFLECT)
        return networks.session(weights).run(None, {"rgb": padded[None]})[0][0]

    return networks.tiled(run, rgb, cell=cell, stride=STRIDE, tile=TILE, overlap=OVERLAP)


def shrunk(rgb: np.ndarray, most_pixels: int) -> np.ndarray:
    """The picture, shrunk by the least whole factor that leaves at most `most_pixels`."""
    factor = math.ceil((rgb.shape[0] * rgb.shape[1] / most_pixels) ** 0.5)
    return rgb if factor == 1 else cv2.resize(rgb, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def has_few_shades(page: Page) -> bool:
    """Whether the page is dithered or drawn, and so unlike all that the networks were trained on."""
    return bool(np.count_nonzero(cv2.calcHist([page.gray], [0], None, [256], [0, 256])) < FEWEST_SHADES)
