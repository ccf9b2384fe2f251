"""The cues for pixels drawn by an image generator.

One network reads the finest grain, which JPEG removes (weights/generative.md), and another the texture (`texture`).
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit.evidence import Evidence
from tamperlens_photo.splicing import networks, weights
from tamperlens_photo.splicing.cues.demosaicing import has_sensor_pattern
from tamperlens_photo.splicing.cues.texture import texture_logit
from tamperlens_photo.splicing.patches import find_patches

PICTURE_CUE, REGION_CUE = "generated-picture", "generated-region"
# The grain network answers once for each CELL×CELL pixels.
CELL = 8
# Generators seldom draw more pixels than the first number. What they fill into a larger picture was enlarged, so such
# a picture is shrunk to the second.
GENERATED_PIXELS, SHRUNK_PIXELS = 4_400_000, 1_500_000
# From a network's logit to the cue's log odds. Each curve rises early, so that weak signs rank a picture, and then
# stays below the analyzer's threshold for as long as unedited photographs reach; see "Thresholds" in docs/photos.md.
TEXTURE_CURVE = ((-4, -5.8), (-1, -3.7), (0, -1.6), (1, -0.35), (2.1, 0.7), (5, 6))
GRAIN_CURVE = ((-8, -7), (-3, -4.5), (-0.3, -3.5), (0.7, -1.1), (3.6, 0.55), (8, 7))
REGION_CURVE = ((-8, -11), (-2, -4), (0, -1.2), (1.9, 0.55), (8, 8))
# The picture is judged by this quantile of its cells, since blank and burnt-out parts show nothing.
PICTURE_QUANTILE = 0.75
# A region is judged by its mean over a square of this many cells.
WINDOW_CELLS = 5
# A larger picture has more chances of a false peak: logits asked for each e-fold beyond this many cells.
SMALL_CELLS, SIZE_PENALTY = 1024, 0.3
MARKED_LOGIT = -0.5
# Weaker signs all over the picture are left off the map, where they would bury another cue's region.
MARKED_ODDS = 1.0


def generated_picture(page: Page) -> list[Evidence]:
    """Looks for a generator's fine texture all over the picture."""
    # A generator wipes out the sensor's pattern, and the networks are too ready to suspect a camera's raw softness.
    if networks.has_few_shades(page) or has_sensor_pattern(page):
        return []
    odds = _odds(texture_logit(page.cached(_as_generated)), TEXTURE_CURVE)
    if not page.jpeg:
        drawn, _ = page.cached(_logits)
        odds = max(odds, _odds(float(np.quantile(drawn, PICTURE_QUANTILE)), GRAIN_CURVE))
    summary = (
        "The whole picture has the fine texture that image generators leave. It seems to have been generated, or "
        "redrawn by an AI editor."
    )
    marks = np.ones((1, 1), np.float32) if odds >= MARKED_ODDS else None
    return [Evidence(PICTURE_CUE, summary, odds / (1 + odds), map=marks)]


def generated_region(page: Page) -> list[Evidence]:
    """Looks for a region that a generator filled in."""
    if networks.has_few_shades(page):
        return []
    if page.jpeg:
        return [Evidence(REGION_CUE, "JPEG compression removes the grain by which a generated region is recognised.")]
    filled = networks.without_cut_edges(page, page.cached(_logits)).min(0)
    peak = float(cv2.blur(filled, (WINDOW_CELLS, WINDOW_CELLS)).max())
    penalty = SIZE_PENALTY * math.log(max(1, filled.size / SMALL_CELLS))
    smooth = cv2.blur(filled, (3, 3))
    patches = find_patches(smooth > min(MARKED_LOGIT, peak - 1), np.exp(smooth))
    sentence = "A region {place} has the texture of something that an AI eraser or a generator filled in."
    return patches.evidence(page, _odds(peak - penalty, REGION_CURVE), REGION_CUE, sentence)


def _odds(logit: float, curve: tuple[tuple[float, float], ...]) -> float:
    return math.exp(np.interp(logit, *np.transpose(curve)))


def _logits(page: Page) -> np.ndarray:
    """Two maps: that a cell was drawn by a generator, and that it lies in a region which was filled in."""
    return networks.logits(weights.GENERATIVE, page.cached(_as_generated), CELL)


def _as_generated(page: Page) -> np.ndarray:
    """The picture at the size at which a generator could have drawn it."""
    return page.rgb if page.width * page.height <= GENERATED_PIXELS else networks.shrunk(page.rgb, SHRUNK_PIXELS)
