"""Knows lettering, logos and other flat artwork, which repeat exactly without anything having been copied."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens_photo.splicing.cues.copy_move.picture import Picture, Seed
from tamperlens_photo.splicing.cues.copy_move.regions import Region, pulled, square

# Each ramp runs from where photographed things end to where rendered text begins, as measured on both.
BESIDE_A_TONE = (0.85, 0.96)
IN_A_TONE = (0.22, 0.42)
SHARED_GRAIN = (0.15, 0.4)
CONTRAST = (30, 60)
# A single outlined letter has no even ground, but is thinner and harder than almost any photographed thing.
LETTER_DEPTH = (9, 12)
LETTER_CONTRAST = (150, 190)


def drawn(picture: Picture, region: Region, shared: np.ndarray) -> float:
    """From 0 to 1, how much a region looks drawn: all its detail borders an even tone that shares no grain.

    `shared` gives, for each pixel of the region, the detail that it has in common with its counterpart.
    """
    gray, mask = picture.gray[region.comparison.window], region.mask
    envelopes = cv2.dilate(gray, square(9))[mask], cv2.erode(gray, square(9))[mask]
    weights, contrast = shared + 1e-6, envelopes[0] - envelopes[1]
    hardness = np.average(contrast, weights=weights)
    tolerance = round(1 + 0.04 * hardness)
    beside, within = np.zeros((2, len(weights)), bool)
    for envelope in envelopes:
        levels = np.bincount(envelope.astype(int), weights, minlength=256)
        tone = np.convolve(levels, np.ones(2 * tolerance + 1), "same").argmax()
        beside |= np.abs(envelope - tone) <= tolerance
        within |= np.abs(gray[mask] - tone) <= 1.5 * tolerance
    flat = np.interp(np.average(beside, weights=weights), BESIDE_A_TONE, (0, 1))
    flat *= np.interp(within.mean(), IN_A_TONE, (0, 1)) * np.interp(hardness, CONTRAST, (0, 1))
    letter = np.interp(region.depths.max(), LETTER_DEPTH, (1, 0)) * np.interp(hardness, LETTER_CONTRAST, (0, 1))
    flat = max(flat, letter)
    if not flat:
        return 0.0
    calm = contrast < 0.25 * (envelopes[0].max() - envelopes[1].min())
    return float(flat * np.interp(_shared_grain(picture, region, calm), SHARED_GRAIN, (1, 0)))


def on_plain_ground(picture: Picture, seed: Seed) -> bool:
    """A quick guess at artwork: a third of the seed has one tone, and the rest stands out from that."""
    top, left = max(seed.y - seed.radius, 0), max(seed.x - seed.radius, 0)
    tones = np.sort(picture.gray[top : seed.y + seed.radius, left : seed.x + seed.radius], axis=None)
    third, contrast = len(tones) // 3, tones[-1] - tones[0]
    return bool(contrast > CONTRAST[1] and (tones[third:] - tones[:-third]).min() < 0.02 * contrast)


def _shared_grain(picture: Picture, region: Region, calm: np.ndarray) -> float:
    """The share of the calm pixels whose finest detail recurs."""
    window, move = region.comparison.window, region.move
    if picture.on_grid(move) or np.count_nonzero(calm) < 50:
        return 0.0
    here, there = (cv2.Laplacian(gray, -1) for gray in (picture.gray[window], pulled(picture.gray, window, move)))
    grain, lost = (cv2.blur(part**2, (3, 3))[region.mask][calm] for part in (here, here - there))
    return float((grain > 4 * lost + 3).mean())
