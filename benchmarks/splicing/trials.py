"""Three cues that `splicing` leaves out, each measured alone: `python -m benchmarks.splicing.trials SET…`.

Each gives a map on 8×8 blocks, and a picture's score is the mean of its 24 highest blocks.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from harness.photo_sets import pages
from tamperlens.services.evaluation.figures import auc
from tamperlens.toolkit.dct import blocks
from tamperlens.toolkit.vision.jpeg_history.blocks import magnitudes

FILES = 100


def outlying(features: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Each window's Mahalanobis distance from the picture's median window."""
    if usable.sum() < 20:
        return np.zeros(usable.shape)
    spread = np.atleast_2d(np.cov(features[usable].T)) + 1e-4 * np.eye(features.shape[2])
    offsets = features - np.median(features[usable], 0)
    return np.sqrt((offsets @ np.linalg.inv(spread) * offsets).sum(2)) * usable


def benford_windows(gray: np.ndarray) -> np.ndarray:
    """The photo paper's mantissa histogram of the first 25 AC modes, in 48-pixel windows."""
    modes = magnitudes(blocks(gray))[..., :25]
    bins = np.where(modes > 1, np.log10(np.maximum(modes, 1)) % 1 * 10, -1).astype(int)
    counts = np.dstack([cv2.blur((bins == index).sum(2, dtype=np.float32), (6, 6)) for index in range(10)])
    return outlying(counts / (counts.sum(2, keepdims=True) + 1e-3), counts.sum(2) > 3)


def noise_level(gray: np.ndarray) -> np.ndarray:
    """The quietest block's high-pass level in each 40-pixel window."""
    residual = np.abs(cv2.filter2D(gray, cv2.CV_32F, np.outer([1.0, -2, 1], [1, -2, 1])))
    floor = cv2.blur(cv2.erode(np.log(blocks(residual).mean((2, 3)) + 0.5), np.ones((5, 5))), (5, 5))
    return outlying(floor[..., None], np.abs(blocks(gray).mean((2, 3)) - 128) < 112)


def foreign_grid(gray: np.ndarray) -> np.ndarray:
    """Blockiness in 64-pixel windows, at an offset other than the picture's own in both directions."""
    corners = blocks(np.abs(np.diff(np.diff(gray.astype(np.float32), axis=0), axis=1)).clip(0, 6))
    corners = corners - corners.mean((2, 3), keepdims=True)
    profiles = (np.dstack([cv2.blur(corners.mean(axis)[..., at], (8, 8)) for at in range(8)]) for axis in (2, 3))
    return np.minimum(*(np.delete(profile, profile.mean((0, 1)).argmax(), 2).max(2) for profile in profiles))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    trials = (benford_windows, noise_level, foreign_grid)
    for folder in map(Path, sys.argv[1:]):
        honest, forged = (
            np.array([[np.sort(cue(page.gray), None)[-24:].mean() for cue in trials] for page, _ in pages(half, FILES)])
            for half in (folder / "authentic", folder / "forged")
        )
        areas = (f"{cue.__name__} {auc(honest[:, at], forged[:, at]).value:.2f}" for at, cue in enumerate(trials))
        print(f"{folder.name}: AUC", ", ".join(areas))
