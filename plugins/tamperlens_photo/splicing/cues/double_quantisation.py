"""The cue for a region that lacks the marks which an earlier JPEG save left on the rest of the picture.

Saving twice is no evidence, and does not raise the score: only a difference within the picture does.
"""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit.dct import blocks
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.vision.jpeg_history.blocks import MODES, by_strips, clipped_pixels, magnitudes
from tamperlens.toolkit.vision.jpeg_history.combs import BINS, SCALES, Comb, find_comb
from tamperlens.toolkit.vision.jpeg_history.grid import displaced_grid
from tamperlens_photo.splicing.patches import Patches, find_patches

CUE = "double-quantisation"
SAMPLE_BLOCKS = 24_000
# One or two combs turn up by chance in pictures that were saved once.
MIN_COMBS = 3
# Clipping to 0 or 255 between the saves moves a block off its combs.
MAX_CLIPPED = 4
# No single block counts for more than this many nats, and each must pay a little to join a patch.
MAX_BLOCK_NATS, BLOCK_COST = 3.0, 0.08
SMOOTHING_BLOCKS = 1.2
# Outside the patches, the picture must show at least this share of the support that the combs predict.
MIN_FIT = 0.65
# The patch weight that scores 0.5.
SUSPICIOUS_NATS = 8.5
# A poor model of the picture's history throws up many patches, and the strongest must stand out from those.
CLUTTER_WEIGHT = 2.8

_NO_STEPS = np.ones(len(MODES), int)
# A coefficient's magnitude, in halves, as a guess at the scale of the content around it.
_LOG_SCALE = np.log(np.arange(256) / 2 * 1.25 + 0.4)


def double_quantisation(page: Page) -> list[Evidence]:
    """Compares each block's compression history with that of the whole picture."""
    nats = page.cached(contradictions)
    if nats is None:
        return [Evidence(CUE, "No earlier JPEG save shows clearly here, so no region could be checked against one.")]
    patches = _patches(nats)
    odds = (patches.strongest / (SUSPICIOUS_NATS + CLUTTER_WEIGHT * patches.clutter)) ** 3
    sentence = "A region {place} lacks the marks that an earlier JPEG save left on the rest of the picture."
    return patches.evidence(page, odds, CUE, sentence)


def contradictions(page: Page) -> np.ndarray | None:
    """Per block, the evidence in nats that it missed the picture's earlier save; None if no such save fits."""
    measured = block_support(page)
    if measured is None:
        return None
    support, with_comb, without_comb = measured
    # A block must contradict the earlier save: a blank one that merely fails to confirm it proves nothing.
    nats = np.clip(np.minimum((with_comb + without_comb) / 2, 0) - support, -MAX_BLOCK_NATS, MAX_BLOCK_NATS)
    rest = _patches(nats).labels == 0
    return nats if (support - without_comb)[rest].sum() > MIN_FIT * (with_comb - without_comb)[rest].sum() else None


def _patches(nats: np.ndarray) -> Patches:
    return find_patches(cv2.GaussianBlur(nats, (0, 0), SMOOTHING_BLOCKS) > BLOCK_COST, nats - BLOCK_COST)


def block_support(page: Page) -> np.ndarray | None:
    """3 × rows × columns: each block's support for the earlier save, and what it would be with and without one."""
    x, y = page.jpeg.origin if page.jpeg else (0, 0)
    # The first component of a CMYK JPEG is not luma.
    steps = page.jpeg.tables[0].ravel()[MODES].clip(1) if page.jpeg and len(page.jpeg.tables) < 4 else _NO_STEPS
    rgb = page.rgb[y:, x:]
    combs = _combs(rgb, steps)
    if len(combs) < MIN_COMBS and (offset := displaced_grid(page.gray[y:, x:])):
        rgb, steps = rgb[offset[1] :, offset[0] :], _NO_STEPS
        combs = _combs(rgb, steps)
    if len(combs) < MIN_COMBS:
        return None
    return np.moveaxis(by_strips(partial(_support, combs=combs, steps=steps), rgb), 2, 0)


def _quantised(gray: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return np.minimum(magnitudes(blocks(gray)) / steps.astype(np.float32) + 0.5, BINS).astype(np.uint8)


def _combs(rgb: np.ndarray, steps: np.ndarray) -> dict[int, Comb]:
    """The combs of those `MODES` that have one, from evenly spread rows of blocks."""
    rows, columns = rgb.shape[0] // 8, rgb.shape[1] // 8
    chosen = np.arange(0, rows, 1 + rows * columns // SAMPLE_BLOCKS)
    sample = rgb[(8 * chosen[:, None] + np.arange(8)).ravel(), : 8 * columns]
    levels = _quantised(cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY), steps)[clipped_pixels(sample) < MAX_CLIPPED]
    combs = (find_comb(np.bincount(levels[:, mode], minlength=BINS + 1), int(step)) for mode, step in enumerate(steps))
    return {mode: comb for mode, comb in enumerate(combs) if comb}


def _support(strip: np.ndarray, combs: dict[int, Comb], steps: np.ndarray) -> np.ndarray:
    gray = cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY)
    levels = _quantised(gray, steps)
    # Off the grid the same content has no comb, and so tells how much support a block like this can give. Without
    # that, a smooth or a busy region would differ from the rest by its content alone.
    off_grid = magnitudes(blocks(cv2.copyMakeBorder(gray[3:, 3:], 0, 3, 0, 3, cv2.BORDER_REFLECT)))
    scales = np.minimum(2 * off_grid, 255).astype(np.uint8)
    sums = np.zeros((3, *levels.shape[:2]), np.float32)
    for mode, comb in combs.items():
        sums[0] += comb.support.take(levels[..., mode])
        for total, means in zip(sums[1:], (comb.with_comb, comb.without_comb), strict=True):
            total += np.interp(_LOG_SCALE, np.log(SCALES), means).take(scales[..., mode])
    return np.moveaxis(sums * (clipped_pixels(strip) < MAX_CLIPPED), 0, 2)
