"""Finds the parts of unedited photographs that a half-trained detector suspects most, so that it can unlearn them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from tamperlens import Page
from tamperlens.toolkit.networks import at_working_size
from tamperlens_photo.splicing.networks import logits
from training.photo.generative.network import CELL
from training.photo.generative.patches import SIDE
from training.photo.sources import read

# Smaller files are thumbnails, which the random patches already cover.
FEWEST_BYTES = 120_000
SUSPECTED_LOGIT, WINDOW_CELLS, PER_MAP = -0.1, 7, 2


def mine(rng: Generator, weights: Path, photographs: Sequence[Path]) -> np.ndarray:
    """N×SIDE×SIDE×3 `uint8` patches around the peaks of the detector's maps."""
    patches, reach = [], SIDE // CELL // 2
    for path in photographs:
        if path.stat().st_size < FEWEST_BYTES:
            continue
        rgb = at_working_size(Page(read(path)))
        if rng.random() < 0.3:
            scale = rng.uniform(0.4, 0.8)
            rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        if min(rgb.shape[:2]) <= SIDE + 2 * CELL:
            continue
        for plane in logits(weights, rgb, CELL):
            inner = cv2.blur(plane, (WINDOW_CELLS,) * 2)[reach : -reach - 1, reach : -reach - 1].copy()
            for _ in range(PER_MAP):
                _, peak, _, (x, y) = cv2.minMaxLoc(inner)
                if peak > SUSPECTED_LOGIT:
                    patches.append(rgb[y * CELL :, x * CELL :][:SIDE, :SIDE].copy())
                cv2.circle(inner, (x, y), 2 * reach, (-100,), cv2.FILLED)
    return np.stack(patches)
