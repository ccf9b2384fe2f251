"""Runs one of the shipped networks over a page."""

from __future__ import annotations

import math
from pathlib import Path

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit import networks
from tamperlens_photo.splicing import planes

# The networks take sides divisible by STRIDE. Each tile sees OVERLAP pixels beyond the part that it answers for.
STRIDE, TILE, OVERLAP = 32, 1344, 64
# A fax or a dithered print has at most 16 shades, and nothing but hard edges.
FEWEST_SHADES = 17
# Pixels around a transparent part in which its edge looks like that of something pasted, and the logit given there.
RIM, UNSEEN_LOGIT = 16, -10


def logits(weights: Path, rgb: np.ndarray, cell: int) -> np.ndarray:
    """A network's maps of logits, each H/cell × W/cell (rounded up)."""

    def run(tile: np.ndarray) -> np.ndarray:
        padded = cv2.copyMakeBorder(tile, 0, -tile.shape[0] % STRIDE, 0, -tile.shape[1] % STRIDE, cv2.BORDER_REFLECT)
        session, seen = networks.session(weights), {"colour": padded, "detail": planes.detail(padded)}
        return session.run(None, {it.name: networks.in_squares(seen[it.name]) for it in session.get_inputs()})[0][0]

    return networks.tiled(run, rgb, cell=cell, stride=STRIDE, tile=TILE, overlap=OVERLAP)


def without_cut_edges(page: Page, maps: np.ndarray) -> np.ndarray:
    """The maps of logits, less what lies near the white that shows through a transparent picture."""
    if not page.transparent:
        return maps
    white = cv2.resize((page.gray == 255).astype(np.float32), maps.shape[:0:-1], interpolation=cv2.INTER_AREA)
    side = 2 * math.ceil(RIM * maps.shape[2] / page.width) + 1
    return np.where(cv2.dilate(white, np.ones((side, side))) > 0.5, np.float32(UNSEEN_LOGIT), maps)


def has_few_shades(page: Page) -> bool:
    """Whether the page is dithered or drawn, and so unlike all that the networks were trained on."""
    return bool(np.count_nonzero(cv2.calcHist([page.gray], [0], None, [256], [0, 256])) < FEWEST_SHADES)
