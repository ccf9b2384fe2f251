"""Finds what people honestly add to a document: highlighter, coloured pen, stamps and black boxes."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens_reuse.alignment import Overlay
from tamperlens_reuse.ink import Inks

REDUCTION = 2
ADDED_CHROMA = 35  # levels by which one picture is more colourful than the other
COLOURED_INK_CHROMA = 20
SAME_HUE_COSINE = 0.85
DARK_SHARE = 0.4  # of the paper's brightness
SOLID_FROM = 0.6  # letter heights; no letter's stroke is so thick


def covered(overlay: Overlay, inks: Inks) -> np.ndarray:
    """A mask of the markup on either picture, and of whatever else is solidly dark, such as the desk."""
    height, width = overlay.shared.shape
    size = width // REDUCTION, height // REDUCTION
    pictures = [cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in overlay.pictures]
    shared = cv2.resize(overlay.shared, size, interpolation=cv2.INTER_NEAREST) > 0
    written = cv2.resize(np.minimum(*inks.planes), size) > inks.level / 2
    papers = [np.median(picture[::4, ::4][shared[::4, ::4]], axis=0) for picture in pictures]
    tints = [_tint(picture, paper) for picture, paper in zip(pictures, papers, strict=True)]
    chromas = [cv2.magnitude(*cv2.split(tint)) for tint in tints]
    solid = np.ones((max(3, round(SOLID_FROM * inks.letter_height / REDUCTION)),) * 2, np.uint8)
    mask = np.zeros(size[::-1], bool)
    for picture, paper, tint, chroma, other in zip(pictures, papers, tints, chromas, chromas[::-1], strict=True):
        coloured = chroma > other + ADDED_CHROMA
        pen = np.median(tint[written], axis=0) if written.any() else np.zeros(2)
        if np.hypot(*pen) > COLOURED_INK_CHROMA:  # More of the page's own blue ink is writing.
            coloured &= tint @ pen < SAME_HUE_COSINE * chroma * np.hypot(*pen)
        dark = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) < DARK_SHARE * paper.mean()
        mask |= coloured | (cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_OPEN, solid) > 0)
    grown = cv2.dilate(mask.view(np.uint8), np.ones((5, 5), np.uint8))
    return cv2.resize(grown, (width, height), interpolation=cv2.INTER_NEAREST) > 0


def _tint(picture: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """H×W×2: red against green, and yellow against blue, with the paper's own colour taken out."""
    balance = (paper.mean() + 16) / (paper + 16)
    return cv2.transform(picture.astype(np.float32), np.array([[1, -1, 0], [0.58, 0.58, -1.16]]) * balance)
