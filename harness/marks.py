"""Scores a cue's marks against the truth."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from tamperlens.toolkit.evidence import Evidence


def pixel_f1(found: Sequence[Evidence], truth: np.ndarray) -> float:
    """The F1 of the marks of the copies that raise an alarm."""
    marked = np.zeros_like(truth)
    for evidence in found:
        if evidence.score >= 0.5:
            marked |= cv2.resize(evidence.map, truth.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
    return 2 * (marked & truth).sum() / (marked.sum() + truth.sum())
