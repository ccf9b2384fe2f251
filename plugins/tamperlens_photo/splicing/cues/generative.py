"""The cues for pixels drawn by an image generator.

The toolkit's network knows what generators make from nothing. It misses a photograph that a decoder merely redrew, so
two older ones look for that: by the finest grain (weights/generative.md), or after a fine JPEG save (redrawn.md).
"""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit import maps
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.networks import at_working_size, session
from tamperlens.toolkit.vision.generated import cues
from tamperlens.toolkit.vision.generated.texture import tiles_of
from tamperlens_photo.splicing import networks, weights
from tamperlens_photo.splicing.analyzer import DEFAULT_THRESHOLD
from tamperlens_photo.splicing.cues.demosaicing import has_sensor_pattern
from tamperlens_photo.splicing.patches import find_patches

PICTURE_CUE, MARK_CUE, REGION_CUE = cues.PICTURE_CUE, cues.MARK_CUE, "generated-region"
# The grain network answers once for each CELL×CELL pixels.
CELL = 8
# From a network's logit to the cue's log odds. Each curve rises early, so that weak signs rank a picture, and then
# stays below the analyzer's threshold for as long as unedited photographs reach; see "Thresholds" in docs/photos.md.
REDRAWN_CURVE = ((-4, -5.8), (-1, -3.7), (0, -1.6), (1, -0.35), (2.1, 0.7), (5, 6))
GRAIN_CURVE = ((-8, -7), (-3, -4.5), (-0.3, -3.5), (0.7, -1.1), (3.6, 0.55), (8, 7))
REGION_CURVE = ((-8, -11), (-2, -4), (0, -1.2), (1.9, 0.55), (8, 8))
# The grain is judged by this quantile of the cells, since blank and burnt-out parts show nothing.
PICTURE_QUANTILE = 0.75
# A decoder's traces outlast a JPEG save up to this mean step (quality 90), at the sizes that Stable Diffusion draws.
COARSEST_STEP, REDRAWN_PIXELS = 12, 1_100_000
REDRAWN_TILES, REDRAWN_SHARE = 10, 0.6
# A region is judged by its mean over a square of this many cells.
WINDOW_CELLS = 5
# A larger picture has more chances of a false peak: logits asked for each e-fold beyond this many cells.
SMALL_CELLS, SIZE_PENALTY = 1024, 0.3
MARKED_LOGIT = -0.5
# Weaker signs all over the picture are left off the map, where they would bury another cue's region.
MARKED_ODDS = 1.0


def generated_picture(page: Page) -> list[Evidence]:
    """Looks for a generator's fine texture all over the picture."""
    # A generator wipes out the sensor's pattern, and the network is too ready to suspect a camera's raw softness.
    if networks.has_few_shades(page) or has_sensor_pattern(page):
        return []
    found = cues.generated_picture(page)
    # The toolkit's alarm is at even odds, and this analyzer's is at its threshold.
    odds = max(DEFAULT_THRESHOLD * found.score / (1 - found.score), _redrawn_odds(page))
    return [replace(found, score=odds / (1 + odds), map=np.ones((1, 1), np.float32) if odds >= MARKED_ODDS else None)]


def _redrawn_odds(page: Page) -> float:
    if not page.jpeg:
        return _odds(float(np.quantile(page.cached(_logits)[0], PICTURE_QUANTILE)), GRAIN_CURVE)
    if page.jpeg.tables[0].mean() > COARSEST_STEP or page.width * page.height > REDRAWN_PIXELS:
        return 0.0
    tiles = tiles_of(page.rgb, REDRAWN_TILES, REDRAWN_SHARE)
    return _odds(float(session(weights.REDRAWN).run(None, {"rgb": tiles})[0].mean()), REDRAWN_CURVE)


def generator_mark(page: Page) -> list[Evidence]:
    """Looks for a generator's sparkle or label in a corner."""
    size = page.width, page.height
    return [replace(each, map=maps.paint(size, [(each.box, 1)])) for each in cues.generator_mark(page) if each.box]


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
    return networks.logits(weights.GENERATIVE, page.cached(at_working_size), CELL)
