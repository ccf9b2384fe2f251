"""Runs the shipped network over a page."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from tamperlens_document.planes import MULTIPLE, SCALES, STRIDE, planes_of

WEIGHTS = Path(__file__).parent / "weights" / "edits.onnx"
_BAND, _MARGIN = 640, 64  # rows seen at once, which bounds memory, and the rows of context on each side


@cache
def _session(weights: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def edit_odds(rgb: np.ndarray, weights: Path = WEIGHTS) -> np.ndarray:
    """The log-odds that each 8×8 cell was edited."""
    height, width = rgb.shape[:2]
    padded = np.pad(rgb, ((0, -height % MULTIPLE), (0, -width % MULTIPLE), (0, 0)), "symmetric")
    bands = []
    for top in range(0, len(padded), _BAND):
        above = min(top, _MARGIN)
        levels = planes_of(padded[top - above : top + _BAND + _MARGIN])
        planes = np.empty((len(levels), *levels[0].shape), np.float32)
        for level, scale, plane in zip(levels, SCALES, planes, strict=True):
            cv2.LUT(level, scale, plane)
        odds = _session(weights).run(None, {"planes": planes[None]})[0][0, 0]
        bands.append(odds[above // STRIDE : (above + _BAND) // STRIDE])
    return np.vstack(bands)[: height // STRIDE, : width // STRIDE]
