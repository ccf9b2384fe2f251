"""Runs the shipped network over a page."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens.toolkit import networks
from tamperlens_document.planes import MULTIPLE, STRIDE, bytes_of
from tamperlens_document.weights import EDITS

_TILE, _OVERLAP = 1280, 64  # pixels


def cell_log_odds(rgb: np.ndarray) -> np.ndarray:
    """The log-odds that each whole 8×8 cell was edited."""
    answer = networks.tiled(_run, rgb, cell=STRIDE, stride=MULTIPLE, tile=_TILE, overlap=_OVERLAP)
    return answer[: len(rgb) // STRIDE, : rgb.shape[1] // STRIDE]


def _run(rgb: np.ndarray) -> np.ndarray:
    height, width = rgb.shape[:2]
    padded = cv2.copyMakeBorder(rgb, 0, -height % MULTIPLE, 0, -width % MULTIPLE, cv2.BORDER_REFLECT)
    return networks.session(EDITS).run(None, {"planes": networks.in_squares(bytes_of(padded))})[0][0, 0]
