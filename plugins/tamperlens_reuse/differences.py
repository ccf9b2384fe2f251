"""What the comparisons of photographs and of documents share."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens import Box
from tamperlens.toolkit import boxes
from tamperlens_reuse.alignment import Overlay
from tamperlens_reuse.texture import tiles

BLURS = (0.5, 0.8, 1.2, 1.7, 2.4)  # pixels
SAMPLE_SIDE = 192


@dataclass(frozen=True)
class Change:
    """Where two copies differ, with what each reads there if known. Without `other_box`, `box` is on their overlay."""

    box: Box
    texts: tuple[str, ...] | None = None
    other_box: Box | None = None


@dataclass(frozen=True)
class Judgement:
    """Two pictures of one sheet or scene."""

    overlay: Overlay
    changes: list[Change]
    one_capture: bool = False  # Both come from one scan or photograph, so no program can have issued each.
    exact: bool = True  # Nothing that looks like writing was left unexplained.


def equally_sharp(one: np.ndarray, other: np.ndarray, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two planes, of which the sharper is blurred as far as makes them most alike where they have most detail."""
    side = min(SAMPLE_SIDE, *one.shape)
    detail = tiles(cv2.absdiff(one, cv2.blur(one, (3, 3))) * shared, side).sum(2)
    row, column = np.unravel_index(detail.argmax(), detail.shape)
    sample = boxes.slices((column * side, row * side, side, side))
    inside = shared[sample] > 0

    def likeness(blurs: tuple[float, float]) -> float:
        a, b = map(blurred, (one[sample].astype(np.float32), other[sample].astype(np.float32)), blurs)
        return correlation(*(cv2.Laplacian(blurred(plane, 1), -1)[inside] for plane in (a, b)))

    first, second = max([(0, 0), *((blur, 0) for blur in BLURS), *((0, blur) for blur in BLURS)], key=likeness)
    return blurred(one, first), blurred(other, second)


def toned_like(plane: np.ndarray, model: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """A `uint8` plane in which each level is replaced by the median of the model's levels at the same places."""
    counts = cv2.calcHist([plane, model], [0, 1], shared, [256, 256], [0, 256, 0, 256])
    counts = cv2.blur(counts, (1, 3)).cumsum(1)
    seen = np.flatnonzero(counts[:, -1] >= 3)
    if not len(seen):
        return plane
    medians = (counts[seen] >= counts[seen, -1:] / 2).argmax(1)
    return cv2.LUT(plane, np.interp(np.arange(256), seen, medians).round().astype(np.uint8))


def blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), sigma) if sigma else plane


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Of two signals whose means are 0."""
    return float(np.vdot(one, other) / (np.sqrt(np.vdot(one, one) * np.vdot(other, other)) + 1e-9))


def regions(mask: np.ndarray, gap: tuple[int, int], min_pixels: float) -> list[Box]:
    """The boxes of a mask's patches, the largest first. Those within `gap` (across, down) of each other are one."""
    joined = cv2.dilate(mask, np.ones(gap[::-1], np.uint8))
    found = []
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        patch = mask[y : y + height, x : x + width]
        if (pixels := cv2.countNonZero(patch)) >= min_pixels:
            left, top, width, height = cv2.boundingRect(patch)
            found.append((pixels, (x + left, y + top, width, height)))
    return [box for _, box in sorted(found, reverse=True)]
