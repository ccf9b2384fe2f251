"""Finds blank paper, so that the edge of a crop cuts no word and a label covers none."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter1d

from tamperlens.api.result import Box
from tamperlens.toolkit import boxes

# A step of this many grey levels between neighbours is a stroke's side. Paper's grain and shadows stay below it.
_STROKE_STEP = 24
# In heights of a line of print: the narrowest gap that is no space within an amount, and the longest amount.
_GAP, _LONGEST_AMOUNT = 0.7, 12
# A box that is taller than this share of the page's longer side holds more than one line.
_TALLEST_LINE = 1 / 25
_LABEL_STEPS = 8


def whole_words(page: Image.Image, window: Box, box: Box) -> Box:
    """Moves each edge of a window outwards to the nearest gap in the print, or else to where it cuts least.

    The line of `box` counts above all others.
    """
    line = line_height(box, page.size)
    x, y = max(0, window[0] - _LONGEST_AMOUNT * line), max(0, window[1] - 2 * line)
    left, top, right, bottom = window[0] - x, window[1] - y, window[0] + window[2] - x, window[1] + window[3] - y
    reach = x, y, min(page.width, x + right + _LONGEST_AMOUNT * line), min(page.height, y + bottom + 2 * line)
    strokes = _strokes(page.crop(reach))
    top, bottom = _widened(strokes[:, left:right].sum(axis=1), top, bottom)
    own_line = strokes[max(0, box[1] - y) : max(0, box[1] + box[3] - y)].any(axis=0)
    ink = strokes[top:bottom].sum(axis=0) + own_line * (bottom - top)
    left, right = _widened(maximum_filter1d(ink, max(3, round(_GAP * line))), left, right)
    top, bottom = _widened(strokes[:, left:right].sum(axis=1), top, bottom)
    return x + left, y + top, right - left, bottom - top


def without_blank_sides(page: Image.Image, window: Box, box: Box) -> Box:
    """Narrows a window to its print and to `box`, with the height of a line to spare."""
    (left, top, width, height), line = window, line_height(box, page.size)
    printed = left + np.flatnonzero(_strokes(page.crop((left, top, left + width, top + height))).any(axis=0))
    start = max(left, int(printed.min(initial=box[0])) - line)
    end = min(left + width, int(printed.max(initial=box[0] + box[2])) + line)
    return start, top, max(1, end - start), height


def line_height(box: Box, page_size: tuple[int, int]) -> int:
    return max(1, min(box[3], round(max(page_size) * _TALLEST_LINE)))


def label_box(picture: Image.Image, box: Box, size: tuple[int, int], taken: Sequence[Box]) -> Box:
    """The nearest place for a label beside its box that is clear of the boxes `taken` and, if any is, of all print."""
    (x, y, width, height), (across, down) = box, size
    level = y + (height - down) // 2
    corners = [
        corner
        for away in range(0, _LABEL_STEPS * down, down // 2)
        for corner in (
            (x, y - down - away),
            (x - across - away, level),
            (x + width + away, level),
            (x, y + height + away),
        )
    ]

    def harm(label: Box) -> tuple[float, bool]:
        left, top, width, height = boxes.grown(label, 2, (picture.height, picture.width))
        on_print = _strokes(picture.crop((left, top, left + width, top + height))).any()
        return sum(boxes.overlap(label, other) for other in taken), bool(on_print)

    room = picture.width - across, picture.height - down
    return min(((max(0, min(left, room[0])), max(0, min(top, room[1])), *size) for left, top in corners), key=harm)


def _strokes(picture: Image.Image) -> np.ndarray:
    """Where the grey level jumps from left to right. A table's horizontal rules have no such place."""
    grey = np.asarray(picture.convert("L"), np.int16)
    return abs(np.diff(grey, axis=1, prepend=grey[:, :1])) > _STROKE_STEP


def _widened(ink: np.ndarray, start: int, end: int) -> tuple[int, int]:
    return start - int(ink[start::-1].argmin()), end + int(ink[end - 1 :].argmin())
