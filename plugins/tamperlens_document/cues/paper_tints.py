"""Finds a word that stands on paper of another tint, as one does that was pasted in from another scan.

Two sheets, or two scans of one, differ in colour by a level or two. The eye misses that, but a mean over a word's
paper does not. Ink tints the paper beside it alike for all words, so each is compared with the page's other words.
"""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit.boxes import grown, overlap, slices
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import evidence_at
from tamperlens_document.ink import square
from tamperlens_document.regions import Regions, regions_of

FEWEST_WORDS = 12
FEWEST_PIXELS = 150  # of paper, in a word's box and on each side of it
LEAST_SPREAD = np.array([0.5, 0.15, 0.15])  # levels of Y, Cr and Cb
WEIGHTS = np.array([0.5, 1, 1])  # dense writing darkens its paper, so luma says less
VISIBLE = 5  # levels of chroma, from which a tint is a highlighter's, a stamp's or a coloured ink's
OTHER_INK = 6  # levels of chroma
MOST_INK = 0.55  # of a box; what paper a barcode leaves is all within its bars' colour fringes
ENOUGH = 5.2  # spreads
USUAL = 3.5  # spreads that the second oddest word of an honest page reaches
PER_FURTHER_SPREAD = 6  # added to ENOUGH beyond that: paper that is printed or stained has tints in many places
_MOST_DOUBTED = 5
_MARGIN, _SEAM = 2, 5  # pixels around a word that count as its own, and that may hold the edge of a patch


def other_paper(page: Page) -> list[Evidence]:
    regions = page.cached(regions_of)
    if len(regions.words) < FEWEST_WORDS:
        return []
    colour = cv2.cvtColor(regions.rgb, cv2.COLOR_RGB2YCrCb)
    boxes = _usual_words(regions, colour)
    steps = _paper_steps(regions, colour, boxes)
    if np.count_nonzero(~np.isnan(steps).all((1, 2))) < FEWEST_WORDS:
        return []
    # A letter or two measure less surely than a word.
    oddness = _oddness(steps) * np.sqrt(np.minimum(1, boxes[:, 2:].max(1) / (3 * regions.ink.height)))
    enough = ENOUGH + PER_FURTHER_SPREAD * max(0, np.sort(oddness)[-2] - USUAL)
    marks = [box for each in regions.marks.values() for box in each]
    summary = "This {} has paper of another tint than the paper around it, as if it was pasted in."
    return [
        evidence_at("paper-tint", regions.on_page(box), max(0, oddness[row]) / enough, summary)
        for row in np.argsort(-oddness)[:_MOST_DOUBTED]
        for box in [grown(boxes[row], _MARGIN, regions.gray.shape)]
        if not any(overlap(box, mark) for mark in marks)
    ]


def _usual_words(regions: Regions, colour: np.ndarray) -> np.ndarray:
    """The words' boxes, less coloured ink, fine print and bars, which tint their paper more than the rest does."""
    inks = np.array([cv2.mean(colour[slices(box)], regions.ink.mask[slices(box)])[1:3] for box in regions.words])
    usual = np.linalg.norm(inks - np.median(inks, axis=0), axis=1) < OTHER_INK
    usual &= np.array([np.mean(regions.ink.mask[slices(box)] > 0) for box in regions.words]) < MOST_INK
    return regions.words[usual & (regions.words[:, 2:].min(1) > 0.75 * regions.ink.height)]


def _paper_steps(regions: Regions, colour: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Boxes × 4 sides × YCrCb: a box's paper less the paper on that side of it. NaN where there is too little."""
    paper = 1 - cv2.dilate(regions.ink.mask, square(5))
    reach, steps = round(0.8 * regions.ink.height) + _SEAM, np.full((len(boxes), 4, 3), np.nan)

    def mean(*box: int) -> np.ndarray:
        place = slices(box)
        enough = paper[place].size and cv2.countNonZero(paper[place]) >= FEWEST_PIXELS
        return np.array(cv2.mean(colour[place], paper[place])[:3]) if enough else np.full(3, np.nan)

    for row, (x, y, width, height) in enumerate(boxes.tolist()):
        if not np.isnan(own := mean(*grown((x, y, width, height), _MARGIN, paper.shape))).any():
            above, below = (mean(x, top, width, reach) for top in (y - _SEAM - reach, y + height + _SEAM))
            before, after = (mean(left, y, 2 * reach, height) for left in (x - _SEAM - 2 * reach, x + width + _SEAM))
            steps[row] = own - np.array([above, below, before, after])
    return steps


def _oddness(steps: np.ndarray) -> np.ndarray:
    """For each box, the step in spreads that holds on three sides of it. A stain or a shadow fades out instead."""
    steps = steps - np.nanmedian(steps, axis=(0, 1))
    spread = np.maximum(np.nanquantile(np.abs(steps), 0.8, axis=(0, 1)) / 1.28, LEAST_SPREAD)
    scaled = np.nan_to_num(steps / spread * WEIGHTS)
    direction = scaled.sum(1, keepdims=True)
    direction /= np.linalg.norm(direction, axis=2, keepdims=True) + 1e-6
    unseen = np.nan_to_num(np.abs(steps[..., 1:])).max((1, 2)) < VISIBLE
    return np.sort((scaled * direction).sum(2), axis=1)[:, 1] * unseen
