"""Finds patches too clean to be paper, as a fill or a brush leaves them."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens import Box, Page
from tamperlens.toolkit.boxes import slices
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import blobs, evidence_at, standing_out
from tamperlens_document.ink import Ink, shrunk, square
from tamperlens_document.regions import regions_of

CELL = 4
CLEAN = 0.3  # of the grain of the paper around
FAINTEST_GRAIN = 0.2  # grey levels; under this, honest paper is flat in places too
DARKEST_FILL = 0.8  # of the paper's level; what is flat and darker is a logo or a bar, and passes for no paper
ENOUGH = 36  # cells: the inside of a short word at 200 dpi, once a JPEG save has ruffled its rim
_BLACK, _NEAR_WHITE, _WHITE = 30, 246, 253  # grey levels


def too_clean(page: Page) -> list[Evidence]:
    regions = page.cached(regions_of)
    gray = regions.gray[: len(regions.gray) // CELL * CELL, : regions.gray.shape[1] // CELL * CELL]
    detail = cv2.convertScaleAbs(cv2.Laplacian(gray, cv2.CV_16S), alpha=8)  # in 1/32 of a grey level
    grain = shrunk(detail, CELL)
    inked = cv2.dilate(shrunk(regions.ink.mask[: len(gray), : gray.shape[1]] * 255, CELL), square(3)) > 0
    typical = np.median(grain[~inked]) if not inked.all() else 0
    around = cv2.medianBlur(np.where(inked, np.uint8(typical), grain), 41)
    level = shrunk(gray, CELL)
    # Clipping flattens paper too: where it is black, and where it is white and the paper around nearly is.
    paper = cv2.medianBlur(level, 41)
    clipped = (level < _BLACK) | ((level > _WHITE) & (paper > _NEAR_WHITE))
    flat = (cv2.blur(grain, (2, 2)) < CLEAN * around) & (around > 32 * FAINTEST_GRAIN) & ~clipped
    flat &= level > DARKEST_FILL * paper
    clean = cv2.morphologyEx(flat.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 3), np.uint8))
    for portrait in regions.marks["portrait"]:  # a wall or a cheek is smooth
        clean[slices(np.floor_divide(portrait, CELL).tolist())] = 0
    joined = cv2.morphologyEx(clean, cv2.MORPH_CLOSE, square(5))
    found = [
        (weight * _abruptness(box, grain, inked) * _word_shaped(((joined > 0) | inked)[slices(box)], regions.ink), box)
        for weight, box in blobs(joined, clean, 1)
    ]
    summary = "This {} seems painted over: it lacks the grain of the paper around it."
    return [
        evidence_at(
            "clean-patch", regions.on_page((x * CELL - 4, y * CELL - 4, w * CELL + 6, h * CELL + 6)), strength, summary
        )
        for strength, (x, y, w, h) in standing_out(sorted(found, reverse=True), ENOUGH, 3, 4)
        if min(x, y) > 2 and x + w < grain.shape[1] - 2 and y + h < len(grain) - 2
    ]


def _word_shaped(patch: np.ndarray, ink: Ink) -> float:
    """From 0 to 1, how much a patch is a rectangle along the line. A punched hole is clean too, but round."""
    tall, long = patch.T.shape if ink.sideways else patch.shape
    return float(min(1, 1.2 * patch.mean()) ** 3 * min(1, long / tall / 2))


def _abruptness(box: Box, grain: np.ndarray, inked: np.ndarray) -> float:
    """From 0 to 1, how much of the paper just outside a patch has its full grain. Glare fades out; a fill ends."""
    x, y, width, height = box
    ring = np.zeros(grain.shape, bool)
    ring[max(0, y - 5) : y + height + 5, max(0, x - 5) : x + width + 5] = True
    ring[max(0, y - 2) : y + height + 2, max(0, x - 2) : x + width + 2] = False
    outside = grain[ring & ~inked]
    if not outside.size:
        return 0.0
    return float(np.mean(outside > max(32 * FAINTEST_GRAIN, 2.5 * np.quantile(grain[slices(box)], 0.3))) ** 4)
