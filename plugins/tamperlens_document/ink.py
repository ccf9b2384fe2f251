"""Tells ink from paper, whatever the tint, pattern and lighting, and finds the size and slope of the writing."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens_document.components import Components, components

FAINTEST_INK = 0.09  # share of the paper's light taken; the faded receipts tried have 0.12 and up
MAX_SKEW_DEGREES = 40
_FEWEST_GLYPHS = 8  # under this, nothing is known of the writing, and its height is guessed from the page's


@dataclass(frozen=True)
class Ink:
    """The marks on a page.

    Attributes:
        paper: The grey level that each pixel would have without ink, `uint8`.
        darkness: The share of that light which is taken, from 0 to 255.
        mask: 1 on ink.
        height: That of a typical letter, in pixels.
        angle: The direction of the lines, in radians clockwise; about π/2 on a page that lies on its side.
    """

    paper: np.ndarray
    darkness: np.ndarray
    mask: np.ndarray
    height: float
    angle: float

    @property
    def sideways(self) -> bool:
        return self.angle > np.pi / 4


def square(side: float) -> np.ndarray:
    """A kernel for morphology, of odd side."""
    return np.ones((int(side) | 1,) * 2, np.uint8)


def shrunk(pixels: np.ndarray, by: float) -> np.ndarray:
    if isinstance(by, int):  # OpenCV is several times as quick with whole squares.
        pixels = pixels[: max(1, pixels.shape[0] // by) * by, : max(1, pixels.shape[1] // by) * by]
    size = max(1, round(pixels.shape[1] / by)), max(1, round(pixels.shape[0] / by))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def find_ink(gray: np.ndarray) -> tuple[Ink, Components]:
    """The ink and its pieces, each thresholded at half its depth, so that faint and heavy print keep their shapes."""
    unit = max(1, round(np.sqrt(gray.size) / 400))
    coarse = cv2.morphologyEx(cv2.blur(shrunk(gray, unit), (2, 2)), cv2.MORPH_CLOSE, square(11))
    paper = cv2.resize(coarse, gray.shape[::-1], interpolation=cv2.INTER_LINEAR)
    smooth = cv2.GaussianBlur(gray, (0, 0), max(0.5, unit / 6))
    darkness = cv2.divide(cv2.subtract(paper, smooth), cv2.max(paper, 60), scale=255)  # type: ignore[call-overload]
    deepest = cv2.dilate(darkness, square(3 * unit))
    # Grain or a printed pattern reaches even the emptiest part of the page; writing does not.
    nearby = cv2.dilate(np.ascontiguousarray(deepest[:: 2 * unit, :: 2 * unit]), square(3))
    texture, heavy = np.percentile(nearby, [20, 97])
    floor = max(255 * FAINTEST_INK, min(1.8 * texture, 0.6 * heavy))
    mask = ((darkness > deepest // 2) & (deepest > floor)).view(np.uint8)
    pieces = components(mask)
    stats, centres = pieces.stats, pieces.centres
    sides = stats[1:, 2:4]
    glyphs = (sides.max(1) >= 5) & (sides.min(1) >= 2) & (sides.max(1) < 8 * sides.min(1)) & (sides.min(1) < 25 * unit)
    if glyphs.sum() < _FEWEST_GLYPHS:
        return Ink(paper, darkness, mask, max(8.0, 5.0 * unit), 0.0), pieces
    # Specks and crumbs of faded letters are many, so each piece counts by its area.
    areas = np.minimum(stats[1:, 4][glyphs], np.quantile(stats[1:, 4][glyphs], 0.95))
    width, height = np.quantile(sides[glyphs], 0.6, axis=0, weights=areas, method="inverted_cdf")
    rough = float(max(width, height))
    step = max(1, int(rough // 8))
    cover = shrunk(mask * 255, step)
    sideways = _banding(cover.T, rough / step) > 1.1 * _banding(cover, rough / step)
    thickness = step * _line_thickness(cover.T if sideways else cover, rough / step)
    size = max(6.0, float(width if sideways else height), min(thickness, 3 * rough))
    return Ink(paper, darkness, mask, size, _slope(centres[1:][glyphs], size, np.pi / 2 * sideways)), pieces


def _banding(cover: np.ndarray, size: float) -> float:
    """How strongly ink, smeared sideways, alternates with paper going down the page, as lines of writing do."""
    solid = cv2.morphologyEx(cover, cv2.MORPH_OPEN, np.ones((1, int(4 * size) | 1), np.uint8))  # rules and borders
    smeared = cv2.blur(cv2.subtract(cover, solid), (int(4 * size) | 1, int(size / 3) | 1))
    return cv2.norm(smeared, cv2.blur(smeared, (1, int(2 * size) | 1)))


def _line_thickness(cover: np.ndarray, size: float) -> float:
    """The height of ink that is joined along the line. It tells the size of letters that have fallen to crumbs."""
    along = np.ones((1, int(2.5 * size) | 1), np.uint8)
    joined = cv2.morphologyEx(cv2.dilate((cover > 64).view(np.uint8), np.ones((2, 1))), cv2.MORPH_CLOSE, along)
    changes = np.flatnonzero(np.diff(np.pad(joined[:, ::4].T, ((0, 0), (1, 1))).ravel()))
    runs = changes[1::2] - changes[::2] - 1
    runs = runs[(runs > 0) & (runs < 4 * size)]
    return float(np.quantile(runs, 0.5, weights=runs, method="inverted_cdf")) if runs.size else 0.0


def _slope(centres: np.ndarray, size: float, about: float) -> float:
    """The direction in which the letters' centres pile up most sharply into lines."""
    centres = centres[:: len(centres) // 3000 + 1]
    angles = about + np.radians(sorted(np.arange(-MAX_SKEW_DEGREES, MAX_SKEW_DEGREES, 0.5), key=abs))
    rows = (np.stack([-np.sin(angles), np.cos(angles)], 1) @ centres.T) / (size / 2)
    piles = [np.square(np.bincount((row - row.min()).astype(int))).sum() for row in rows]
    return float(angles[np.argmax(piles)])
