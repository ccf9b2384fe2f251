"""A page's pixels, turned so that its text is upright, for checking its objects against them."""

from __future__ import annotations

from copy import copy

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tamperlens.toolkit.ocr import Strip, read_strip
from tamperlens.toolkit.pdf.model import Area, Sheet

MIN_CONFIDENCE = 0.8
ALONG, ACROSS = 0.2, 0.25  # the paper that is read with a word, as shares of its height


class Rendering:
    """`gray` has `scale` pixels to the point."""

    def __init__(self, shown_gray: np.ndarray, sheet: Sheet) -> None:
        self.gray = np.ascontiguousarray(np.rot90(shown_gray, sheet.turns))
        self.scale = self.gray.shape[1] / sheet.size[0]

    def reduced(self, step: int) -> Rendering:
        """With every so many of the pixels, across and down."""
        small = copy(self)
        small.gray = cv2.resize(self.gray, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_NEAREST)
        small.scale = self.scale / step
        return small

    def windows(self, areas: ArrayLike, margin: float = 0) -> list[tuple[slice, slice]]:
        """The rows and columns of `gray` for each area, with a margin in points."""
        boxes = np.rint((np.reshape(areas, (-1, 4)) + np.array([-1, -1, 1, 1]) * margin) * self.scale).clip(0, 1 << 30)
        return [(slice(top, bottom), slice(left, right)) for left, top, right, bottom in boxes.astype(int).tolist()]

    def window(self, area: Area) -> tuple[slice, slice]:
        return self.windows(area)[0]

    def read(self, area: Area) -> str:
        """What OCR reads in an area that holds one line, or "" if it is in doubt."""
        left, top, right, bottom = (side * self.scale for side in area)
        strip = Strip((left + right) / 2, (top + bottom) / 2, max(right - left, 1), max(bottom - top, 1))
        word = read_strip(self.gray, strip.grown(ALONG, ACROSS))
        return word.text if (word.confidence or 0) >= MIN_CONFIDENCE else ""
