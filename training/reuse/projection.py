"""Fits the projection with which `reuse` describes a keypoint's patch.

    python -m training.reuse.projection FOLDER_OF_PHOTOGRAPHS

It keeps the directions in which patches differ most from each other, and least from themselves under disguise (linear
discriminant analysis, as in LDAHash, Strecha et al. 2012). Invented documents are added to the photographs.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import scipy.linalg

from tamperlens_reuse import keypoints
from training.document.synthetic import LAYOUTS, Family
from training.reuse.disguises import disguised

PHOTOGRAPHS, DOCUMENTS = 200, 24
NUMBERS = 49
DISGUISES = ("shrunk", "cropped", "tilted", "screenshot", "photographed", "toned", "cropped")
MAX_MISFIT = 1.2  # of a keypoint against its counterpart: in place by scales, and three times in log scale and angle
RIDGE = 0.02


def pictures(folder: Path) -> Iterator[np.ndarray]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".png"))
    for path in paths[:: max(1, len(paths) // PHOTOGRAPHS)][:PHOTOGRAPHS]:
        yield cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    for issuer, layout in zip(range(DOCUMENTS), itertools.cycle(LAYOUTS), strict=False):
        yield Family(layout, issuer).page(0)


def patch_pairs(rgb: np.ndarray, disguise: str, rng: np.random.Generator) -> np.ndarray:
    """2×N×256: the patches of the larger keypoints that are found again in a copy, and their counterparts."""
    copy, matrix = disguised(disguise, rgb, rng)
    one, other = (keypoints.detect(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)) for picture in (rgb, copy))
    if not len(one.places) or not len(other.places):
        return np.zeros((2, 0, keypoints.PATCH_SIDE**2))
    tips = one.places + one.scales[:, None] * np.stack([np.cos(one.angles), np.sin(one.angles)], 1)
    places, tips = cv2.perspectiveTransform(np.stack([one.places, tips]), matrix) @ [1, 1j]
    arrows = (tips - places)[:, None]
    misfit = np.abs((places[:, None] - other.places @ [1, 1j]) / arrows)
    misfit += 3 * np.abs(np.log(other.scales * np.exp(1j * other.angles) / arrows))
    kept = (misfit.min(1) < MAX_MISFIT) & (one.scales > np.median(one.scales))
    return np.stack([one.patches[kept], other.patches[misfit.argmin(1)[kept]]])


def fit(pairs: np.ndarray) -> np.ndarray:
    """257×49: a filter in each column, and its offset in the last row. Each is even or odd under mirroring."""
    side = keypoints.PATCH_SIDE
    pixels = np.eye(side**2).reshape(side, side, -1)
    found = []
    for sign in (-1, 1):
        basis = (pixels + sign * pixels[::-1])[: side // 2].reshape(-1, side**2).T
        one, other = pairs @ basis
        noise = np.cov((one - other).T)
        ridge = RIDGE * np.trace(noise) / len(noise) * np.eye(len(noise))
        ratios, directions = scipy.linalg.eigh(np.cov(one.T), noise + ridge)
        offsets = -np.median(one @ directions, axis=0) if sign == 1 else np.zeros(len(ratios))
        found.append((ratios, np.vstack([basis @ directions, offsets])))
    ratios, columns = (np.concatenate(part, axis=-1) for part in zip(*found, strict=True))
    ratios[found[0][0].argmax()] = np.inf  # The steadiest odd filter comes first: its sign tells the handedness.
    return columns[:, np.argsort(-ratios)[:NUMBERS]].astype(np.float32)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    examples = zip(pictures(Path(sys.argv[1])), itertools.cycle(DISGUISES), strict=False)
    pairs = np.concatenate([patch_pairs(rgb, disguise, rng) for rgb, disguise in examples], axis=1)
    np.save(keypoints.PROJECTION, fit(pairs.astype(np.float64)))
    print(f"Fitted on {pairs.shape[1]} pairs of patches.")
