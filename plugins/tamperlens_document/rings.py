"""Recognises a ring or a frame that someone drew around some writing."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens_document.ink import square

VIVID = 45  # levels by which a coloured stroke's channels spread more than the paper's
ON_THE_OUTLINE = 0.9  # share of a coloured ring's ink; a stamp has lettering in its own colour
ON_THE_OUTLINE_IF_BLACK = 0.7  # a black stroke takes in the letters that it crosses
CLOSED = 0.7  # share of the outline that is drawn
BARE_PAPER = 0.65  # share of what lies inside and around it
TALLEST = 9  # letters' heights; what is larger is a border, a plate or a cup
_FEWEST_PIXELS = 60


def ring_stroke(rgb: np.ndarray, ink_mask: np.ndarray, letter_height: float) -> np.ndarray | None:
    """The mask of the stroke, if this piece of a page shows one thin, nearly closed loop with writing inside."""
    if min(ink_mask.shape) > TALLEST * letter_height:
        return None
    spread = np.ptp(rgb, axis=2).astype(np.float32)
    spread -= np.median(spread)
    stroke, needed = (spread > max(VIVID, 0.4 * spread.max())).view(np.uint8), ON_THE_OUTLINE
    if stroke.sum() < _FEWEST_PIXELS:
        _, labels, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(ink_mask))
        if len(stats) <= 1:
            return None
        stroke, needed = (labels == 1 + stats[1:, 4].argmax()).view(np.uint8), ON_THE_OUTLINE_IF_BLACK
        if abs(np.log(rgb.shape[1] / len(rgb))) < np.log(1.2):  # the rim of a round stamp
            return None
    hull = cv2.convexHull(cv2.findNonZero(stroke))
    reach = max(4, 0.14 * min(stroke.shape))
    outline = cv2.polylines(np.zeros_like(stroke), [hull], True, (1,))
    band = cv2.distanceTransform(1 - outline, cv2.DIST_L2, 3) < reach
    inside = (cv2.fillConvexPoly(np.zeros_like(stroke), hull, (1,)) > 0) & ~band
    thin = stroke[band].sum() < 0.5 * letter_height * cv2.arcLength(hull, True)
    closed = cv2.dilate(stroke, square(reach))[outline > 0].mean() > CLOSED
    holds_writing = np.sum((ink_mask > stroke)[inside]) > letter_height**2 / 4
    on_paper = np.mean(rgb[..., 1][~band] > 0.75 * np.quantile(rgb[..., 1], 0.9)) > BARE_PAPER
    if not (on_paper and thin and closed and holds_writing and band[stroke > 0].mean() > needed):
        return None
    return stroke & band
