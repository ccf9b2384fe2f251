"""Draws a recurring region and its counterpart on the map, and says in words what was seen."""

from __future__ import annotations

from typing import Literal

import cv2
import numpy as np

from tamperlens import Box
from tamperlens_photo.splicing.cues.copy_move.picture import moved, scale_of
from tamperlens_photo.splicing.cues.copy_move.regions import Region, Window, pulled, square, window_around

# The blur spreads the surroundings about this many pixels into a copy, where they spoil its agreement.
LOST_RIM = 2
# A hole of up to this share of a region is retouching or noise, and is marked with it.
LARGEST_HOLE = 0.25

Footprint = tuple[Window, np.ndarray]
# What tells the copy from its source.
Sign = Literal["history", "seam"]
_WHICH = {
    "history": "It lacks the marks of an earlier save, which suggests that it is the copy.",
    "seam": "A seam along its edge suggests that it is the copy.",
    None: "Either of the two may be the copy.",
}


def footprints(region: Region, shape: tuple[int, ...]) -> tuple[Footprint, Footprint]:
    """The window and mask of the region, and those of its counterpart, on a picture of this shape."""
    mask = cv2.morphologyEx(region.mask.view(np.uint8), cv2.MORPH_CLOSE, square(7))
    largest = LARGEST_HOLE * np.count_nonzero(mask)
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    for outline in outlines:
        if cv2.contourArea(outline) < largest:
            cv2.drawContours(mask, [outline], 0, (1,), cv2.FILLED)
    mask = cv2.dilate(mask, square(2 * LOST_RIM + 1))

    rows, columns = region.comparison.window
    corner = np.array([columns.start, rows.start])
    far = window_around(moved(region.move, np.concatenate(outlines)[:, 0] + corner), 12, shape)
    back = cv2.invertAffineTransform(region.move)
    back[:, 2] -= corner
    counterpart = pulled(mask, far, back, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
    return (region.comparison.window, mask.view(bool)), (far, counterpart.view(bool))


def box_of(footprint: Footprint, zoom: int) -> Box:
    """The bounding box on a page that is `zoom` times as large as the picture."""
    (rows, columns), mask = footprint
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return (int(x + columns.start) * zoom, int(y + rows.start) * zoom, width * zoom, height * zoom)


def sentence(move: np.ndarray, places: tuple[str, str], sign: Sign | None) -> str:
    """Describes a move from a source to a copy, whose places are given in words."""
    source, copy = places
    other = "another one nearby" if source == copy else f"one {source}"
    repeats = f"A region {copy} repeats {other}{_change(move)}, more exactly than two real things are alike."
    return f"{repeats} {_WHICH[sign]}"


def _change(move: np.ndarray) -> str:
    """What was done to the copy, in brackets, or nothing if it was only shifted."""
    (a, b), (c, d) = move[:, :2]
    changes = []
    if a * d < b * c:
        changes.append("mirrored")
    elif degrees := round(np.degrees(np.arctan2(c - b, a + d))):
        changes.append(f"turned {abs(degrees)}° {'clockwise' if degrees > 0 else 'anticlockwise'}")
    if abs(scale_of(move) - 1) > 0.02:
        changes.append(f"scaled to {scale_of(move):.0%}")
    if np.linalg.cond(move[:, :2]) > 1.05:
        changes.append("stretched")
    return f" ({', '.join(changes)})" if changes else ""
