"""The cue for a region where a camera's colour-filter pattern is missing or out of step.

A Bayer sensor measures green at every other pixel, and the rest are interpolated and so smoother. The feature is that
of Ferrara, Bianchi, De Rosa and Piva: the log ratio of prediction errors on the two checkerboards.
"""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.vision.jpeg_history.blocks import block_means, by_strips, clipped_pixels
from tamperlens_photo.splicing.patches import find_patches

CUE = "demosaicing"
# Errors beyond this come from edges, which would drown the pattern.
MAX_ERROR = 30
# All of Columbia's uncompressed pictures pass this, and hardly any JPEG of the other development sets.
MIN_PATTERN = 0.08
WINDOW_BLOCKS = (7, 7)
MAX_CLIPPED = 16
# A window is marked below this share of the pattern that like content has elsewhere.
MISSING_SHARE = 0.3
# The patch weight that scores 0.5 is this many blocks without the pattern, plus this share of the picture.
SUSPICIOUS_BLOCKS, SUSPICIOUS_SHARE = 85, 0.017

_PREDICTOR = np.array([(0, 1, 0), (1, -4, 1), (0, 1, 0)], np.float32)


def demosaicing(page: Page) -> list[Evidence]:
    """Compares the colour-filter pattern of each window with that of the whole picture."""
    if not has_sensor_pattern(page):
        return [Evidence(CUE, "No camera sensor's pattern survives here, as is usual after resizing or saving.")]
    pattern, activity, usable = page.cached(_blocks)
    overall = float(np.median(pattern))
    pattern = pattern * np.sign(overall)
    # Compression and denoising wipe the pattern from smooth content first, so a block is held to others as busy.
    classes = (2 * activity).astype(np.uint8)
    typical = np.zeros(classes.max() + 1, np.float32)
    for level in np.unique(classes):
        typical[level] = np.clip(np.median(pattern[classes == level]), 0, abs(overall))
    seen, expected = (cv2.blur(plane * usable, WINDOW_BLOCKS) for plane in (pattern, typical[classes]))
    missing = (expected > 0.75 * MIN_PATTERN) & (seen < MISSING_SHARE * expected)
    reversed_ = seen < -0.75 * MIN_PATTERN
    patches = find_patches(missing | reversed_, np.minimum((expected - seen) / abs(overall), 2))
    odds = (patches.strongest / (SUSPICIOUS_BLOCKS + SUSPICIOUS_SHARE * pattern.size)) ** 3
    sentence = "In a region {place}, the camera sensor's pattern is missing or out of step with the rest."
    return patches.evidence(page, odds, CUE, sentence)


def has_sensor_pattern(page: Page) -> bool:
    """Whether most of the picture still shows a camera's colour-filter pattern."""
    return bool(abs(np.median(page.cached(_blocks)[0])) >= MIN_PATTERN)


def _blocks(page: Page) -> np.ndarray:
    return np.moveaxis(by_strips(_measure, page.rgb), 2, 0)


def _measure(strip: np.ndarray) -> np.ndarray:
    """Per block: the log ratio of the checkerboards' errors, the log of their sum, and whether it is unclipped."""
    errors = np.minimum(cv2.convertScaleAbs(cv2.filter2D(strip[..., 1], cv2.CV_16S, _PREDICTOR)), MAX_ERROR)
    even, odd = (
        block_means((errors[::2, first::2] + errors[1::2, 1 - first :: 2]).astype(np.float32), 4) + 0.5
        for first in (0, 1)
    )
    return np.dstack([np.log(even / odd), np.log(even + odd), clipped_pixels(strip) < MAX_CLIPPED])
