"""Where two drawings of one page differ, and whether writing was hidden there."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from tamperlens import Box
from tamperlens.toolkit import boxes

MIN_DIFFERENCE = 48  # levels; compressing a scan again moves its pixels by less
MIN_PIXELS = 4
MAX_CHANGES = 12  # more on one page are reported as one
WORD_GAP = 0.012  # of the page's longer side: changes this close are one
STROKE_HEIGHT = 0.003  # of that side, 0.9 mm on A4: lower than any letter, and higher than a ruled or dotted line
SAME_PLACE = 0.25  # a change's box has a margin, and a change may reach over two fields
MIN_PAPER = 150  # level; what is darker is a picture or a panel, and not paper


class Change(NamedTuple):
    box: Box
    hides_writing: bool


def changes_between(before: np.ndarray, after: np.ndarray) -> list[Change]:
    """Both are grey, and of one size."""
    height, width = after.shape
    changed = (cv2.absdiff(before, after) > MIN_DIFFERENCE).astype(np.uint8)
    if not changed.any():
        return []
    reach = max(1, round(WORD_GAP * max(height, width)))
    _, _, blobs, _ = cv2.connectedComponentsWithStats(cv2.dilate(changed, np.ones((reach // 2 | 1, reach | 1))))
    stroke = np.ones((max(2, round(STROKE_HEIGHT * max(height, width))), 1), np.uint8)
    changes = []
    for box in map(tuple, blobs[1:, :4].tolist()):
        window = boxes.slices(box)
        if changed[window].sum() >= MIN_PIXELS:
            changes.append(Change(box, _hides_writing(before[window], after[window], stroke)))
    return changes


def _hides_writing(before: np.ndarray, after: np.ndarray, stroke: np.ndarray) -> bool:
    """Whether dark strokes on paper have become paper. A black bar or a highlighter hides nothing by stealth."""
    paper = np.median(before)
    gone = ((before < paper - MIN_DIFFERENCE) & (after > paper - MIN_DIFFERENCE / 2)).astype(np.uint8)
    upright, sideways = (cv2.erode(gone, kernel).sum() for kernel in (stroke, stroke.T))
    return bool(paper >= MIN_PAPER and min(upright, sideways) >= 1 and gone.sum() >= 2 * stroke.size)


def few(found: list[Box]) -> list[Box]:
    """The boxes, or the one around them all if they are too many to list."""
    return found if len(found) <= MAX_CHANGES else [boxes.around(found)]


def lies_in(box: Box, others: Iterable[Box]) -> bool:
    """Whether the box and one of the others are about one place: much of the smaller lies in the larger."""
    return any(boxes.overlap(box, other) >= SAME_PLACE for other in others)
