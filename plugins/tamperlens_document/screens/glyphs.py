"""Finds the glyphs of rendered text, dark on light or light on dark, and measures each to a fraction of a pixel."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import sparse

from tamperlens import Page
from tamperlens_document.ink import shrunk, square

MEASURES = (
    "top", "bottom", "height", "width", "weight", "sharp_across", "sharp_down", "depth", "tint", "fringe", "ringing",
    "ground",
)  # fmt: skip
"""The columns of `Glyphs.measures`. The first two are in pixels, and sizes and sharpness are logarithms."""

FAINTEST_TEXT = 45  # grey levels from the ground
LARGEST_PICTURE = 9_000_000  # pixels; a larger one is reduced
MOST_GLYPHS = 15_000  # about five screens of a statement; memory grows with these times the numbers
TALLEST_GLYPH = 110
_EDGE_LEVEL = 0.42  # of the deepest ink nearby
_NOISE_FLOOR = 0.06  # of a glyph's depth; JPEG ringing mostly stays under it
_FREQUENCIES = 7  # each way, in a glyph's shape
_SLOPES = np.tan(np.radians(sorted(np.arange(-4, 4, 0.04), key=abs)))
_SHAPE_SPAN = 4.4  # standard deviations of the ink's height


@dataclass(frozen=True)
class Glyphs:
    """The glyphs of a picture, in pixels that are each `scale` of the page's own.

    Attributes:
        boxes: N×4.
        shapes: N×49 cosine moments, which depend on neither position nor size.
        measures: N×len(MEASURES).
        mask: 1 on all ink, rules and pictures included.
    """

    boxes: np.ndarray
    shapes: np.ndarray
    measures: np.ndarray
    mask: np.ndarray
    scale: int

    def measure(self, name: str) -> np.ndarray:
        return self.measures[:, MEASURES.index(name)]


def glyphs_of(page: Page) -> Glyphs:
    """Finds and measures the glyphs. Call it through `page.cached`."""
    scale = int(np.ceil(np.sqrt(page.width * page.height / LARGEST_PICTURE)))
    rgb, gray = (page.rgb, page.gray) if scale == 1 else (shrunk(page.rgb, scale), shrunk(page.gray, scale))
    reach = max(15, np.sqrt(gray.size) / 70)
    depth = _depth(gray, reach)
    deepest = cv2.dilate(depth, square(reach / 2))
    mask = ((depth > cv2.convertScaleAbs(deepest, alpha=_EDGE_LEVEL)) & (deepest > FAINTEST_TEXT)).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    x, y, width, height, area = stats.T
    kept = (height <= TALLEST_GLYPH) & (width <= 4 * height + 2) & (area > 1) & (np.minimum(x, y) > 2)
    kept &= (x + width < gray.shape[1] - 2) & (y + height < len(gray) - 2)
    kept &= np.cumsum(kept) <= MOST_GLYPHS
    boxes = stats[kept, :4]
    if not len(boxes):
        return Glyphs(boxes, np.zeros((0, _FREQUENCIES**2)), np.zeros((0, len(MEASURES))), mask, scale)
    owners = (np.cumsum(kept) * kept).astype(np.uint16)[labels]
    return Glyphs(boxes, *_measured(rgb, gray, depth, mask, owners, boxes), mask, scale)


def levelled(glyphs: Glyphs) -> Glyphs:
    """The glyphs of a scan, with their tops and bottoms measured as if the sheet had lain straight."""
    if not len(glyphs.boxes):
        return glyphs
    drops = _SLOPES[:, None] * (glyphs.boxes[:, 0] + glyphs.boxes[:, 2] / 2)
    rows = (glyphs.measure("bottom") - drops) / 2
    piles = [np.square(np.bincount((row - row.min()).astype(int), glyphs.boxes[:, 3])).sum() for row in rows]
    measures = glyphs.measures.copy()
    measures[:, :2] -= drops[np.argmax(piles), :, None]
    return replace(glyphs, measures=measures)


def _depth(gray: np.ndarray, reach: float) -> np.ndarray:
    """How far each pixel lies from its ground. Of the dark and the light detail nearby, the scarcer is the text."""
    dark, light = (cv2.morphologyEx(gray, way, square(reach)) for way in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT))
    window = int(reach), int(reach / 3)
    dark_nearby, light_nearby = (cv2.blur(shrunk(each, 4).astype(np.float32), window) for each in (dark, light))
    # The page's usual polarity gets the benefit of the doubt, or heavy type would be taken for its own gaps.
    bias = 1.5 if dark_nearby.sum() < light_nearby.sum() else 1 / 1.5
    is_dark = (dark_nearby < bias * light_nearby + (bias > 1)).view(np.uint8)
    return cv2.copyTo(dark, cv2.resize(is_dark, gray.shape[::-1], interpolation=cv2.INTER_NEAREST), light)


def _measured(
    rgb: np.ndarray, gray: np.ndarray, depth: np.ndarray, mask: np.ndarray, owners: np.ndarray, boxes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The shapes and measures of the glyphs that `owners` numbers from 1."""
    count, row = len(boxes), gray.shape[1]
    at = np.flatnonzero(cv2.copyTo(owners, mask, rimmed := cv2.dilate(owners, square(3))) > 0)
    glyph, (ys, xs) = rimmed.ravel()[at].astype(np.intp) - 1, np.divmod(at, row)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(glyph, values, count) + 1e-6

    def most(values: np.ndarray, among: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        found = np.zeros(count, np.float32)
        np.maximum.at(found, glyph[among], values[among])
        return found

    def level(offset: int) -> np.ndarray:
        return depth.ravel()[at + offset].astype(np.float32)

    here = level(0)
    peak = np.maximum(most(here), 1)
    cover = np.maximum(here / peak[glyph] - _NOISE_FLOOR, 0)
    mass = total(cover)
    dx, dy = (axis - (total(cover * axis) / mass)[glyph] for axis in (xs, ys))
    wide, tall = (np.sqrt(total(cover * np.square(each)) / mass + 1 / 12) for each in (dx, dy))
    first, last = boxes[:, 1], boxes[:, 1] + boxes[:, 3] - 1
    top = first + 1 - most(cover, ys == first[glyph]) - most(cover, ys == first[glyph] - 1)
    bottom = last + most(cover, ys == last[glyph]) + most(cover, ys == last[glyph] + 1)
    across, down = ((level(step) - here) / peak[glyph] for step in (1, row))
    outline = [total(np.abs(change)) for change in (across, down)]
    sharpness = [np.log(total(np.square(change)) / edge) for change, edge in zip((across, down), outline, strict=True)]
    red, _, blue = rgb.reshape(-1, 3)[at].T.astype(np.float32)
    slope = level(1) - level(-1)
    fringe = total((red - blue) * slope) / total(np.square(slope))
    weight = np.log(mass / (outline[0] + outline[1]) / tall)
    tint = total((red - blue) * cover) / mass / 255
    sizes = top, bottom, np.log(tall), np.log(wide / tall), weight
    measures = np.column_stack([*sizes, *sharpness, np.log(peak), tint, fringe, *_surroundings(gray, mask, owners)])
    by_glyph = sparse.csr_array((cover / mass[glyph], (glyph, np.arange(len(at)))), dtype=np.float32)
    return _cosine_moments(by_glyph, dx / tall[glyph], dy / tall[glyph]), measures.astype(np.float32)


def _surroundings(gray: np.ndarray, mask: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of the roughness of the ground just around each glyph, and its mean level."""
    around = cv2.dilate(owners, square(7))
    at = np.flatnonzero((around > 0) & (cv2.dilate(mask, square(3)) == 0))
    glyph, levels, count = around.ravel()[at].astype(np.intp) - 1, gray.ravel()[at], int(owners.max())
    pixels = np.maximum(np.bincount(glyph, minlength=count), 1)
    ground = np.bincount(glyph, levels, count) / pixels
    return np.log(0.3 + np.bincount(glyph, np.abs(levels - ground[glyph]), count) / pixels), ground


def _cosine_moments(weights: sparse.csr_array, dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """For each row of `weights`, its pixels' mean of each product of a cosine across and a cosine down."""
    frequencies = np.arange(_FREQUENCIES, dtype=np.float32) * np.float32(np.pi)
    across, down = (
        np.cos(np.clip(each / _SHAPE_SPAN + 0.5, 0, 1).astype(np.float32)[:, None] * frequencies) for each in (dx, dy)
    )
    return np.hstack([weights @ (across * down[:, [k]]) for k in range(_FREQUENCIES)])
