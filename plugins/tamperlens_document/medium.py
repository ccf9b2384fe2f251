"""Tells a picture of rendered text, such as a screenshot, from a scan or a photograph of paper.

A renderer draws on a smooth ground, and sets the copies of a letter on one line at exactly the same height. Paper
that was whitened has the first and a sharp photograph may have like letters, but neither has all three.
"""

from __future__ import annotations

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from tamperlens import Page
from tamperlens_document.cues.duplicates import repeats_itself
from tamperlens_document.ink import square
from tamperlens_document.screens.glyphs import FAINTEST_TEXT, Glyphs, glyphs_of

SMOOTH_SHARE, FLAT_SHARE = 0.5, 0.9  # of the ground near the writing
LEVEL = 0.15  # pixels between the heights of twins; resized screenshots have up to 0.1, and straight scans from 0.3
ALIKE, NEARLY_EQUAL, EQUAL = 0.3, 0.06, 0.015  # distances between the shapes of two glyphs
FEWEST_TWINS = 8
_CELL = 8
_GROUND_LEVELS = 4
_MOST_COMPARED = 800
_SHORTEST_GLYPH = 5


def is_black_and_white(page: Page) -> bool:
    """Whether the picture has just two levels. Call it through `page.cached`."""
    return np.count_nonzero(cv2.calcHist([page.gray], [0], None, [256], [0, 256])) == 2


def is_screen(page: Page) -> bool:
    """Whether the text was drawn by a program and never printed. Call it through `page.cached`."""
    if page.layers or page.repeats_glyphs or page.cached(is_black_and_white):
        return False
    smooth, flat = _ground_shares(page.gray)
    if smooth < SMOOTH_SHARE and not page.cached(repeats_itself):
        return False
    likeness, steps = _twins(page.cached(glyphs_of))
    if smooth < SMOOTH_SHARE:  # text over a pattern or a picture
        return likeness < EQUAL
    if len(steps) >= FEWEST_TWINS:
        return bool(np.quantile(steps, 0.6) < LEVEL or (likeness < EQUAL and flat > FLAT_SHARE))
    level = len(steps) > 1 and np.median(steps) < LEVEL
    return bool(likeness < NEARLY_EQUAL or (flat > FLAT_SHARE and (level or page.cached(repeats_itself))))


def _ground_shares(gray: np.ndarray) -> tuple[float, float]:
    """The share of the ground near the writing that is smooth, and the share that also has one of a few levels."""
    kernel = np.ones((_CELL, _CELL), np.uint8)
    high, low = (way(gray, kernel, anchor=(0, 0))[::_CELL, ::_CELL] for way in (cv2.dilate, cv2.erode))
    written = (high - low > FAINTEST_TEXT).view(np.uint8)
    near = cv2.dilate(written, square(7)) > cv2.dilate(written, square(3))
    counts = np.bincount(high[near & (high - low <= 1)], minlength=256) / max(1, near.sum())
    return float(counts.sum()), float(np.sort(counts)[-_GROUND_LEVELS:].sum())


def _twins(glyphs: Glyphs) -> tuple[float, np.ndarray]:
    """How close the closest quarter of glyphs come to another, and the steps in height between twins on a line."""
    rows = np.flatnonzero(glyphs.boxes[:, 3] >= _SHORTEST_GLYPH)
    if len(rows) <= 1:
        return np.inf, np.empty(0)
    depth = glyphs.measure("depth")[rows]
    rows = rows[depth > np.quantile(depth, 0.95) - 1][:_MOST_COMPARED]
    looks = np.column_stack([glyphs.shapes[rows], glyphs.measure("height")[rows]])
    unlike = cdist(looks, looks) + np.diag(np.full(len(rows), np.inf))
    likeness = float(np.quantile(unlike.min(1), 0.25, method="lower"))
    middles = (glyphs.measure("top") + glyphs.measure("bottom"))[rows] / 2
    lefts, _, _, heights = glyphs.boxes[rows].T
    steps = np.abs(middles[:, None] - middles)
    unlike[(steps > heights / 2) | (np.abs(lefts[:, None] - lefts) < 3 * heights)] = np.inf
    return likeness, steps[np.arange(len(rows)), unlike.argmin(1)][unlike.min(1) < ALIKE]
