"""The paper's features: grey levels of the background, the stamp and the words."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit.boxes import slices
from tamperlens_document.regions import regions_of


def colour_features(page: Page, grid: int) -> np.ndarray:
    """2 × grid² + 12 levels.

    They are the mean and commonest level of each block and of the background; then the two commonest levels and the
    mean of the largest stamp; then the same three of the words, as medians over them. What a page lacks is measured
    as bare paper. Grey cannot tell blue ink from black, so the Cr and Cb of the paper and of the words' ink follow.
    """
    regions = page.cached(regions_of)
    gray = cv2.medianBlur(regions.gray, 3)
    blocks = [block for band in np.array_split(gray, grid) for block in np.array_split(band, grid, axis=1)]
    areas = [_histogram(block) for block in blocks] + [_histogram(gray, 1 - regions.ink.mask)]
    background = np.array([(_mean(area), area.argmax()) for area in areas])
    bare = [[background[-1, 1]] * 3]
    stamps = sorted(regions.marks["stamp"], key=lambda box: box[2] * box[3])[-1:]
    parts = [
        np.median([_two_levels_and_mean(_histogram(gray[slices(box)])) for box in boxes] or bare, axis=0)
        for boxes in (stamps, regions.words)
    ]
    pixels, written = regions.rgb[::2, ::2], regions.word_labels[::2, ::2] > 0
    paper = np.median(pixels[::4, ::4], axis=(0, 1))
    ink = pixels[written].mean(0) if written.any() else paper
    tints = cv2.cvtColor(np.array([[paper, ink]], np.uint8), cv2.COLOR_RGB2YCrCb)[0, :, 1:]
    return np.concatenate([background.ravel(), *parts, tints.ravel()]).astype(np.float32)


def _histogram(gray: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    return cv2.calcHist([gray], [0], mask, [256], [0, 256]).ravel()


def _mean(histogram: np.ndarray) -> float:
    return float(histogram @ np.arange(256) / max(1, histogram.sum()))


def _two_levels_and_mean(histogram: np.ndarray) -> np.ndarray:
    """Taken literally, the two commonest levels are neighbouring shades of paper; so one comes from each half."""
    levels = np.flatnonzero(histogram)
    middle = (levels[0] + levels[-1]) // 2 + 1
    return np.array([middle - 1 + histogram[middle - 1 :].argmax(), histogram[:middle].argmax(), _mean(histogram)])
