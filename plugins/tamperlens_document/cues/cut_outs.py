"""Finds a stamp or signature that was cut out along its strokes and laid on the page.

Light scatters in paper and in a scanner, so ink darkens the paper for several pixels around it. A cut-out leaves that
halo behind. How much halo to expect is measured on the page's own writing.
"""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit.boxes import slices
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import evidence_at
from tamperlens_document.ink import square
from tamperlens_document.regions import Regions, regions_of

INK_DEPTH = 25  # grey levels under the paper
NEAR, FAR = (2.5, 6), (10, 16)  # pixels from ink
# Of the writing's halo, for ink as deep. Writing is denser, yet StaVer's honest stamps have 0.7 of it and more.
SHARE_LEFT = 0.36
FAINTEST_HALO = 0.8  # grey levels; a scanner that shows less cannot show its absence
ROUGHEST_PAPER = 3  # standard deviation in grey levels; a pattern or a shadow would hide the halo
_MARGIN, _SAMPLE = 20, 250


def _halo(rgb: np.ndarray, coloured: bool) -> tuple[float, float] | None:
    """How much darker the paper is near ink than far from it, and how deep that ink is, in grey levels."""
    gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    paper = np.quantile(gray, 0.7)
    depth = np.float32(paper) - gray
    ink = depth > INK_DEPTH
    distance = cv2.distanceTransform((~ink).view(np.uint8), cv2.DIST_L2, 3)
    clear = np.ones_like(ink)
    if coloured:  # black print that crosses a stamp has a halo of its own
        tinted = np.ptp(rgb, axis=2) > 35
        clear = cv2.dilate((~tinted & (gray < 0.35 * paper)).view(np.uint8), square(15)) == 0
        ink &= tinted
    near, far = (depth[(distance > low) & (distance <= high) & clear] for low, high in (NEAR, FAR))
    # Paper that is clipped to white hides a faint halo and shows a strong one.
    if min(near.size, far.size, 2 * int(np.count_nonzero(ink & clear))) < 800 or np.mean(far <= paper - 255) > 0.5:
        return None
    if far.std() > ROUGHEST_PAPER:
        return None
    return float(near.mean() - far.mean()), float(depth[ink].mean())


def _halo_of_the_writing(regions: Regions) -> float:
    """For each grey level of ink: the median of a few places, or 0."""
    shares = []
    for x, y, _, _ in regions.words[:: len(regions.words) // 5 + 1].tolist():
        place = slices((max(0, x - _SAMPLE // 2), max(0, y - _SAMPLE // 2), _SAMPLE, _SAMPLE))
        if halo := _halo(regions.rgb[place], coloured=False):
            shares.append(halo[0] / halo[1])
    return float(np.median(shares)) if len(shares) > 1 else 0.0


def cut_out(page: Page) -> list[Evidence]:
    regions, evidence = page.cached(regions_of), []
    marks = regions.marks["stamp"] + regions.marks["signature"]
    usual = _halo_of_the_writing(regions) if marks else 0
    for x, y, width, height in (mark for mark in marks if min(mark[2:]) > 50):
        place = slices((max(0, x - _MARGIN), max(0, y - _MARGIN), width + 2 * _MARGIN, height + 2 * _MARGIN))
        halo = _halo(regions.rgb[place], coloured=True)
        if halo and (expected := usual * halo[1]) > FAINTEST_HALO:
            strength = (SHARE_LEFT * expected / max(abs(halo[0]), 0.2)) ** 1.5
            summary = "This {} seems cut out and pasted in: it lacks the faint shadow that all other ink here has."
            evidence.append(evidence_at("cut-out", regions.on_page((x, y, width, height)), strength, summary))
    return evidence
