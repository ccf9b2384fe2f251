"""Finds a patch beside a number on a screenshot that misses the shade of the ground by a few levels.

A program fills its ground with exactly one colour. A brush, a healing tool or a colour picked by eye does not.
"""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens import Box, Page
from tamperlens.toolkit.boxes import around, grown, overlap, scaled, slices
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import UNSURE, blobs, evidence_at, standing_out
from tamperlens_document.ink import shrunk, square
from tamperlens_document.screens.glyphs import glyphs_of
from tamperlens_document.screens.numbers import numbers_of

INK = 14  # grey levels from the ground, beyond which a pixel is meant to be seen
UNSEEN = 3.5  # grey levels; a designer's chip or highlight differs by more, or no one would see it
ENOUGH = 0.3  # the area of the patch, in squares of a digit's height
GROUND_AREA = 60  # in those squares, from which a level is one of the page's own
TALLEST = 3.5  # digits' heights
EXACT_RIM = 0.85  # share of the ground around a patch that has exactly its usual level
_MOST_STRENGTH = 3
_CELL = 4
_BLOCK = 8


def wrong_shades(page: Page) -> list[Evidence]:
    glyphs, numbers = page.cached(glyphs_of), page.cached(numbers_of)
    if not numbers.members:
        return []
    boxes = np.array([scaled(around(glyphs.boxes[each]), glyphs.scale) for each in numbers.members])
    height = float(np.median(boxes[:, 3]))
    offsets, blank = _offsets_from_the_ground(page, height)
    off = cv2.morphologyEx((blank & (offsets != 0)).view(np.uint8), cv2.MORPH_OPEN, square(3))
    cells = shrunk(off[: len(off) // _CELL * _CELL, : page.width // _CELL * _CELL] * np.float32(1), _CELL)
    joined = cv2.morphologyEx((cells > 0).view(np.uint8), cv2.MORPH_CLOSE, square(height / _CELL))
    patches = [
        (area * (_CELL / height) ** 2, box)
        for area, box in blobs(joined, cells, _CELL)
        if 0.6 * height < box[3] < TALLEST * height and box[2] < 5 * TALLEST * height
    ]
    evidence = []
    for strength, box in standing_out(patches, ENOUGH, 2, 3):
        if (
            _is_beside_a_number(box, boxes)
            and _has_an_exact_rim(box, offsets, blank)
            and not _is_near_colour(page, box)
        ):
            own, wider = off[slices(box)] > 0, slices(grown(box, 3 * _BLOCK, off.shape))
            levels, ground = offsets[slices(box)][own], np.median(page.rgb[wider][offsets[wider] == 0], axis=0)
            # In colour, since a pale yellow highlight is nearly as bright as white.
            seen = np.abs(page.rgb[slices(box)][own] - ground).mean(0).max() > UNSEEN
            designed = seen or _is_a_chip(box, glyphs.boxes * glyphs.scale)
            strength = min(np.sqrt(strength), UNSURE if designed else _MOST_STRENGTH)
            shade = "lighter" if levels.mean() > 0 else "darker"
            summary = f"Something seems to have been painted over here: the background is slightly {shade}."
            evidence.append(evidence_at("wrong-shade", box, strength, summary))
    return evidence


def _offsets_from_the_ground(page: Page, digit_height: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's level less the nearest that fills much of the page, and which are clear of ink and its ringing."""
    change = cv2.morphologyEx(page.gray, cv2.MORPH_GRADIENT, square(3))
    areas = cv2.calcHist([page.gray], [0], (change == 0).view(np.uint8), [256], [0, 256]).ravel()
    grounds = np.flatnonzero(areas >= min(GROUND_AREA * digit_height**2, areas.max()))
    levels = np.arange(256)
    offsets = cv2.LUT(page.gray, (levels - grounds[np.abs(levels[:, None] - grounds).argmin(1)]).astype(np.int16))
    ink = ((change > INK) | (np.abs(offsets) > INK)).view(np.uint8)
    if page.jpeg:
        x, y = page.jpeg.origin
        blocks = cv2.dilate(ink[y:, x:], np.ones((_BLOCK, _BLOCK), np.uint8), anchor=(0, 0))[::_BLOCK, ::_BLOCK]
        ink[y:, x:] = blocks.repeat(_BLOCK, 0).repeat(_BLOCK, 1)[: page.height - y, : page.width - x]
    return offsets, ink == 0


def _is_beside_a_number(patch: Box, numbers: np.ndarray) -> bool:
    return any(overlap(patch, (x - 2 * tall, y, wide + 4 * tall, tall)) > 0.1 for x, y, wide, tall in numbers.tolist())


def _is_a_chip(patch: Box, glyphs: np.ndarray) -> bool:
    """A designer's chip or field leaves room on all sides of its text."""
    x, y, width, height = patch
    middles = glyphs[:, :2] + glyphs[:, 2:] / 2
    held = glyphs[((middles > (x, y)) & (middles < (x + width, y + height))).all(1)]
    if not len(held):
        return False
    left, top, wide, tall = around(held)
    return min(left - x, x + width - left - wide) > 0.5 * tall and height > 1.3 * tall and top > y


def _is_near_colour(page: Page, patch: Box) -> bool:
    """JPEG smears colour over twice the distance, and where that clips, the brightness shifts too."""
    colour = cv2.cvtColor(page.rgb[slices(grown(patch, _BLOCK, page.rgb.shape))], cv2.COLOR_RGB2YCrCb)
    return page.jpeg is not None and bool(np.ptp(colour[..., 1:], axis=(0, 1)).max() > INK)


def _has_an_exact_rim(patch: Box, offsets: np.ndarray, blank: np.ndarray) -> bool:
    """A gradient, a shadow or a picture strays from the ground's level all over, and a patch only within itself."""
    x, y, width, height = wider = grown(patch, 3 * _BLOCK, offsets.shape)
    rim = blank[slices(wider)].copy()
    rim[slices(grown((patch[0] - x, patch[1] - y, *patch[2:]), _CELL, (height, width)))] = False
    return bool(rim.mean() > 0.15 and np.mean(offsets[slices(wider)][rim] == 0) > EXACT_RIM)
