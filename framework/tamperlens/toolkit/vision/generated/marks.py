"""Finds the visible marks that generators and phones' AI editors put in a picture's lower corners."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from tamperlens.api.result import Box
from tamperlens.toolkit.boxes import grown, scaled

# Gemini's sparkle is a white star with four points. Its sizes are shares of the picture's mean side.
SPARKLE_SIZES = 0.03 * 1.11 ** np.arange(12)
SPARKLE_FROM = 0.8  # the mean cosine between the picture's slopes and those of its outline; honest corners reach 0.72
_SPARKLE_PIXELS, _CORNER_PIXELS, _OFF_DIAGONAL = 28, 90, 4
_FAINTEST_SLOPE = 20  # of Sobel's filter

LABELS = re.compile(
    r"ai生成|即梦ai|meta ?ai|^\W*grok\W*$|kling ?ai|\b[ak]i.?(generat|generiert|gegenereerd)|ai로 ?생성"
    r"|\b(generat|generad|gerad|g[ée]n[ée]r[ée]|imagined|made with|created with).{0,12}\b(ai|ia)\b",
    re.IGNORECASE,
)
"""What the labels say. Cameras stamp such words as "AI quad camera" on honest photos, so "AI" alone is not enough."""
_AI_MISREAD = re.compile(r"A[l1](?![a-z])")
# A label is light writing in the lowest part of the picture, which is searched at this mean side.
_SIDE, _BAND, _MARGIN = 900, 90, 90
_STROKE, _FAINTEST_STROKE, _LETTER_HEIGHTS, _LEAST_ELONGATION = 9, 22, (9, 45), 2.2


def sparkle(gray: np.ndarray) -> tuple[float, Box]:
    """How closely anything in the lower right corner has the sparkle's outline, up to 1, and its box."""
    best, box = 0.0, (0, 0, 1, 1)
    for size in SPARKLE_SIZES[::-1] * gray.size**0.5:
        scale = size / _SPARKLE_PIXELS
        if (side := round(_CORNER_PIXELS * scale)) > min(gray.shape) or scale < 0.5:
            continue
        step = max(1, int(scale / 2))
        corner = gray[-side::step, -side::step]
        slopes = _directions(cv2.resize(corner, (_CORNER_PIXELS,) * 2, interpolation=cv2.INTER_AREA))
        fits = cv2.matchTemplate(slopes, _outline(), cv2.TM_CCORR)
        # The mark is as far from the bottom as from the side.
        _, fit, _, (x, y) = cv2.minMaxLoc(np.triu(np.tril(fits, _OFF_DIAGONAL), -_OFF_DIAGONAL))
        if fit > best:
            left, top = gray.shape[1] - side + round(x * scale), len(gray) - side + round(y * scale)
            best, box = fit, grown((left, top, round(size), round(size)), 0, gray.shape)
    return best, box


def _directions(gray: np.ndarray) -> np.ndarray:
    """H×W×2 slopes, of length 1 wherever there is an edge, so that a faint mark counts as much as a bright one."""
    across, down = (cv2.Sobel(gray, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    length = np.maximum(cv2.magnitude(across, down), _FAINTEST_SLOPE)
    return cv2.merge([across / length, down / length])


@cache
def _outline() -> np.ndarray:
    """The sparkle's slopes, scaled so that their lengths add up to 1."""
    reach = np.abs(np.linspace(-1, 1, 8 * _SPARKLE_PIXELS) / 1.2) ** 0.6
    inside = (reach + reach[:, None] < 1).astype(np.float32)
    shape = cv2.resize(inside, (_SPARKLE_PIXELS,) * 2, interpolation=cv2.INTER_AREA)
    slopes = np.dstack([cv2.Sobel(shape, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))])
    return slopes / np.linalg.norm(slopes, axis=2).sum()


def label(rgb: np.ndarray) -> tuple[str, Box] | None:
    """The words of a label that says that AI made the picture, and their box."""
    from tamperlens.toolkit.ocr.recognition import read_strips
    from tamperlens.toolkit.ocr.strips import Strip

    scale = (rgb.shape[0] * rgb.shape[1]) ** 0.5 / _SIDE
    top, step = max(0, len(rgb) - round(_BAND * scale)), max(1, int(scale / 1.5))
    band = cv2.resize(rgb[top::step, ::step], None, fx=step / scale, fy=step / scale, interpolation=cv2.INTER_AREA)
    for x, y, width, height in _light_lines(band):
        [characters] = read_strips(band, [Strip(x + width / 2, y + height / 2, width + height, 1.4 * height, 0)])
        if LABELS.search(text := _AI_MISREAD.sub("AI", "".join(it.text for it in characters).strip())):
            x, y, width, height = scaled((x, y, width, height), scale)
            return text, grown((x, top + y, width, height), 0, rgb.shape)
    return None


def _light_lines(band: np.ndarray) -> Iterator[Box]:
    """Rows of thin light strokes at either end of the band. Few photos have any, which spares them the reading."""
    whiteness = cv2.min(cv2.min(band[..., 0], band[..., 1]), band[..., 2])
    strokes = cv2.morphologyEx(whiteness, cv2.MORPH_TOPHAT, np.ones((_STROKE, _STROKE), np.uint8))
    brightest = cv2.dilate(strokes, np.ones((_BAND // 2, _BAND), np.uint8))
    light = (strokes > np.maximum(_FAINTEST_STROKE, brightest // 2)).view(np.uint8)
    rows = cv2.morphologyEx(light, cv2.MORPH_CLOSE, np.ones((1, 15), np.uint8))
    rows = cv2.morphologyEx(rows, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    for x, y, width, height, area in cv2.connectedComponentsWithStats(rows)[2][1:].tolist():
        in_a_corner = min(x, band.shape[1] - x - width) < _MARGIN and 0 < y < len(band) - height
        sized = _LETTER_HEIGHTS[0] <= height <= _LETTER_HEIGHTS[1] and width > _LEAST_ELONGATION * height
        if in_a_corner and sized and area > 0.5 * width * height:
            yield x, y, width, height
