"""Finds blocks that lack the traces of an earlier JPEG save which the rest of the page has.

A save leaves each block's DCT coefficients on multiples of its steps, and they stay near them through a later, finer
save. Whatever was typed, pasted or painted in between lies off that lattice.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit import dct
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import blobs, doubt, standing_out

_STEPS = np.arange(1, 256, dtype=np.float32)[:, None]

# The luminance table of ITU-T T.81 annex K, which most encoders scale.
_STANDARD = np.array([
    16, 11, 10, 16, 24, 40, 51, 61, 12, 12, 14, 19, 26, 58, 60, 55, 14, 13, 16, 24, 40, 57, 69, 56,
    14, 17, 22, 29, 51, 87, 80, 62, 18, 22, 37, 56, 68, 109, 103, 77, 24, 35, 55, 64, 81, 104, 113, 92,
    49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99,
])  # fmt: skip
_SCALED = ((np.arange(5, 320)[:, None] * _STANDARD + 50) // 100).clip(1, 255)
_USUAL_TABLES = np.vstack([_SCALED, _SCALED.reshape(-1, 8, 8).swapaxes(1, 2).reshape(-1, 64)])
_BAND = 1024  # rows examined at once, which bounds memory

FEWEST_MODES = 5  # in which a step must show before an earlier save is believed
SURE_GAIN = 12  # the log-likelihood by which a step must beat having none
ENOUGH = 18  # summed surprise of a cluster: a character's six blocks, wholly off the lattice
ENOUGH_ON_A_SCREEN = 7  # where clean white ground leaves fewer blocks to show it, and none to chance


@dataclass(frozen=True)
class EarlierSave:
    """The x and y of its first block, its 64 steps (0 where unknown), and how far a later save moved each mode."""

    origin: tuple[int, int]
    steps: np.ndarray
    slack: np.ndarray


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
        doubt("compression", (x + left, y + top, width, height), strength, summary)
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


def _modes(blocks: np.ndarray) -> np.ndarray:
    return (blocks.astype(np.float32) - 128) @ dct.BASIS.T


def earlier_save(gray: np.ndarray, last_origin: tuple[int, int], last_steps: np.ndarray) -> EarlierSave | None:
    """Looks for a save coarser than the last, whose `last_steps` are zeros if it was lossless."""
    corners = np.argwhere(cv2.morphologyEx(gray[4:-20:8, 4:-20:8], cv2.MORPH_GRADIENT, np.ones((2, 2))) > 16) * 8
    if len(corners) < 100:
        return None
    windows = np.lib.stride_tricks.sliding_window_view(gray, (8, 8))

    def sample(origin: tuple[int, int], count: int) -> np.ndarray:
        ys, xs = corners[:: len(corners) // count + 1].T
        return windows[ys + origin[1], xs + origin[0]].reshape(-1, 64)

    # On a save's own grid many coefficients are zero. A page may have been cropped since, so every grid is tried.
    origins = sorted(np.ndindex(8, 8), key=lambda origin: np.log1p(np.abs(_modes(sample(origin, 300)))).mean())
    found = []
    for origin in {last_origin, *origins[:2]}:
        aligned = origin == last_origin
        blocks = np.unique(sample(origin, 5000).view("V64")).view(np.uint8).reshape(-1, 64)
        slack = last_steps / 2 if aligned else np.full(64, last_steps.mean() / 3)
        gains = np.array([_gains(mode, play) for mode, play in zip(_modes(blocks).T, slack, strict=True)])
        found.append((np.count_nonzero(gains.max(1) > SURE_GAIN), EarlierSave(origin, _table(gains, slack), slack)))
    modes, best = max(found, key=lambda each: each[0])
    # Some cameras write no coefficient of ±1 in the finest modes, which looks like a save with twice the steps.
    thrifty = not best.steps[:3].any() and (best.steps == 2 * last_steps)[best.steps > 0].all()
    return best if modes >= FEWEST_MODES and best.steps[1:].any() and not thrifty else None


def _gains(mode: np.ndarray, slack: float) -> np.ndarray:
    """For each step from 1, how much likelier these coefficients are if they were left on its multiples."""
    values, counts = np.unique(np.rint(np.abs(mode)), return_counts=True)
    spread = float(np.hypot(slack / 1.7, 0.6))
    off = values - np.rint(values / _STEPS) * _STEPS
    lattice = _STEPS * np.exp(-0.5 * np.minimum(np.square(off / spread), 50)) / (spread * np.sqrt(2 * np.pi))
    # Zero lies on every lattice, so values near it say nothing.
    gains = (np.log(0.8 * lattice + 0.2) * (values > np.minimum(_STEPS / 2, 3 * spread + 1))) @ counts
    return np.where(_STEPS[:, 0] < max(3, 3 * slack + 1), 0, gains)


def _table(gains: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """The steps that show by themselves, or a whole usual table if it explains them about as well."""
    shown = np.where(gains.max(1) > SURE_GAIN, gains.argmax(1) + 1, 0)
    explained = np.maximum(gains[np.arange(64), _USUAL_TABLES - 1], 0).sum(1)
    if explained.max() < 0.9 * gains.max(1).sum():
        return shown
    table = _USUAL_TABLES[explained.argmax()]
    return np.where(table > 2 * slack + 1, table, 0)


def misfit(blocks: np.ndarray, save: EarlierSave) -> np.ndarray:
    """For each block, how far it lies from any that the save could have written, in grey levels."""
    pixels, known = blocks.reshape(-1, 64).astype(np.float32) - 128, save.steps > 0
    known[0] = False  # a block's mean is moved by brightening the page, and by mere rounding where it is flat
    basis, steps, slack = dct.BASIS[known], save.steps[known].astype(np.float32), save.slack[known].astype(np.float32)
    distance = np.full(len(pixels), np.inf, np.float32)
    unsettled, guess = np.arange(len(pixels)), pixels
    # Decoding clips at black and white, which hides the lattice; each round restores more of what was clipped.
    for _ in range(6):
        modes = guess @ basis.T
        decoded = guess + (np.rint(modes / steps) * steps - modes) @ basis
        shown = np.clip(decoded, -128, 127)
        error = np.maximum(np.abs((pixels - np.rint(shown)) @ basis.T) - slack - 0.5, 0)
        distance[unsettled] = np.minimum(distance[unsettled], np.sqrt(np.square(error).mean(1)))
        again = (distance[unsettled] > 0.1) & (shown != decoded).any(1)
        unsettled, pixels, guess = unsettled[again], pixels[again], (pixels + decoded - shown)[again]
    return distance.reshape(blocks.shape[:2])
