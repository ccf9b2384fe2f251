"""Finds blocks that lack the traces of an earlier JPEG save which the rest of the page has."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit import dct
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.vision.jpeg_history.lattice import earlier_save, misfit
from tamperlens_document.cues.strength import blobs, evidence_at, standing_out

_BAND = 1024  # rows examined at once, which bounds memory

ENOUGH = 18  # summed surprise of a cluster: a character's six blocks, wholly off the lattice
ENOUGH_ON_A_SCREEN = 7  # where clean white ground leaves fewer blocks to show it, and none to chance


def missing_jpeg_traces(page: Page, enough: float = ENOUGH, ignored: np.ndarray | None = None) -> list[Evidence]:
    """Clusters of blocks that fit the earlier save far worse than similar blocks elsewhere on the page.

    Args:
        page: The picture.
        enough: The summed surprise of a cluster that has a strength of 1.
        ignored: A mask of any size, stretched over the page, of what is known to have been added.
    """
    origin, steps = (page.jpeg.origin, page.jpeg.tables[0].ravel()) if page.jpeg else ((0, 0), np.zeros(64))
    save = earlier_save(page.gray, origin, steps)
    if save is None:
        return []
    left, top = save.origin
    bands = [_blocks(page.gray[y : y + _BAND], (left, 0)) for y in range(top, page.height - 7, _BAND)]
    surprise = _surprise(np.vstack(bands), np.vstack([misfit(band, save) for band in bands]))
    surprise[_clipped_in_colour(page.rgb, save.origin, surprise > 0)] = 0
    if ignored is not None:
        surprise[cv2.resize(ignored.astype(np.float32), surprise.shape[::-1]) > 0] = 0
    clusters = cv2.morphologyEx((surprise > 0.5).view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    found = blobs((clusters > 0) & (cv2.blur(surprise, (3, 3)) > 0.15), surprise, 8)
    # A long thin line is the edge of a scan that was laid on a larger sheet.
    found = [(weight, box) for weight, box in found if min(box[2:]) > 16 or max(box[2:]) < 200]
    summary = "This {} seems newer than the page: it lacks the traces of an earlier save that all the rest has."
    return [
        evidence_at("compression", (x + left, y + top, width, height), strength, summary)
        for strength, (x, y, width, height) in standing_out(found, enough, 6, 2.5)
    ]


def _clipped_in_colour(rgb: np.ndarray, origin: tuple[int, int], among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of blocks where one colour alone was clipped, which moves their luma off the lattice."""
    rows, columns = np.nonzero(among)
    windows = np.lib.stride_tricks.sliding_window_view(rgb, (8, 8), (0, 1))
    pixels = windows[rows * 8 + origin[1], columns * 8 + origin[0]]
    high, low = pixels.max(1), pixels.min(1)
    clipped = (((high > 253) | (low < 2)) & (high - low > 10)).any((1, 2))
    return rows[clipped], columns[clipped]


def _surprise(blocks: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """By how many doublings each block's misfit passes what is usual for blocks as busy and as clipped."""
    busy = np.digitize(np.ptp(blocks, axis=2), [4, 12, 40, 100])
    clipped = np.digitize(((blocks > 251) | (blocks < 4)).sum(2), [1, 12, 32])
    kinds = busy * 4 + clipped
    usual = np.full(distance.shape, np.quantile(distance[busy >= min(2, busy.max())], 0.85))
    for kind in np.flatnonzero(np.bincount(kinds.ravel()) > 250):
        usual[kinds == kind] = np.quantile(distance[kinds == kind], 0.85)
    surprise = np.log2(np.maximum(distance / (1.3 * usual + 0.12), 1)).clip(max=3)
    surprise[(clipped == 3) & (blocks.min(2) < 4)] /= 3  # clipped at both ends, little is left to check
    # Encoders pad the blocks at the edge, and scanners' software paints there.
    return np.pad(surprise[2:-2, 2:-2], 2).astype(np.float32)


def _blocks(gray: np.ndarray, origin: tuple[int, int]) -> np.ndarray:
    """Rows × columns × 64 pixels."""
    blocks = dct.blocks(gray[origin[1] :, origin[0] :])
    return blocks.reshape(*blocks.shape[:2], 64)
