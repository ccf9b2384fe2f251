"""Runs the shipped network over a page."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens.toolkit.vision import networks
from tamperlens_document.planes import MULTIPLE, SCALES, STRIDE, planes_of
from tamperlens_document.weights import EDITS

_TILE, _OVERLAP = 1280, 64  # pixels


def cell_log_odds(rgb: np.ndarray) -> np.ndarray:
    """The log-odds that each whole 8×8 cell was edited."""
    answer = networks.tiled(_run, rgb, cell=STRIDE, stride=MULTIPLE, tile=_TILE, overlap=_OVERLAP)
    return answer[: len(rgb) // STRIDE, : rgb.shape[1] // STRIDE]


def _run(rgb: np.ndarray) -> np.ndarray:
    height, width = rgb.shape[:2]
    levels = planes_of(np.pad(rgb, ((0, -height % MULTIPLE), (0, -width % MULTIPLE), (0, 0)), "symmetric"))
    planes = np.empty((len(levels), *levels[0].shape), np.float32)
    for level, scale, plane in zip(levels, SCALES, planes, strict=True):
        cv2.LUT(level, scale, plane)
    return networks.session(EDITS).run(None, {"planes": planes[None]})[0][0, 0]
