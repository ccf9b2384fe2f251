"""The copy-move cue: finds regions that were copied within a picture, and marks both ends.

Two searches propose moves (`shifts`, `keypoints`). Each is refined (`alignment`), grown into the region that follows
it (`regions`), measured (`traits`), and weighed as a copy or a look-alike (`weighing`).
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens_photo.splicing.cues.copy_move.pasted_end import pasted_end
from tamperlens_photo.splicing.cues.copy_move.picture import Picture
from tamperlens_photo.splicing.cues.copy_move.regions import Region
from tamperlens_photo.splicing.cues.copy_move.report import box_of, footprints, sentence
from tamperlens_photo.splicing.cues.copy_move.search import recurring_regions
from tamperlens_photo.splicing.cues.copy_move.weighing import log_odds
from tamperlens_photo.splicing.patches import place

CUE = "copy-move"
# A larger page is shrunk by a whole factor to fit, which bounds time and memory.
MOST_PIXELS = 2_100_000
# From this size on a page is shrunk at least threefold, or an 8 MP photograph would cost twice as much as one of 9.
LARGE_PAGE, LARGE_ZOOM = 7_500_000, 3
SHORTEST_SIDE = 48
# Log odds. A weaker region than this is reported only if it is the strongest.
COMPANION_LOG_ODDS = -1.0
MOST_LOG_ODDS = 20.0
# A region of which this share is already marked adds nothing.
KNOWN_SHARE = 0.7
# On the map, a likely source is fainter than its copy. One that still has the picture's history is not suspected.
SOURCE_LEVELS = {None: 1.0, "seam": 0.7, "history": 0.3}


def copy_move(page: Page) -> list[Evidence]:
    """Looks for copies, also turned, scaled, stretched or mirrored ones."""
    picture = picture_of(page)
    if picture is None:
        return [not_checked(CUE, "The picture is too narrow to search for copies.", "the whole photo")]
    weighed = [(log_odds(picture, region), region) for region in recurring_regions(picture)]
    found: list[Evidence] = []
    marked = np.zeros(picture.gray.shape, bool)
    for weight, region in sorted(weighed, key=lambda entry: -entry[0]):
        if weight < (COMPANION_LOG_ODDS if found else -MOST_LOG_ODDS):
            break
        evidence = _evidence(page, picture, region, weight)
        assert evidence.map is not None
        # Several seeds may have grown into the same copy.
        if marked[evidence.map > 0].mean() < KNOWN_SHARE:
            found.append(evidence)
            marked |= evidence.map > 0
    return found


def picture_of(page: Page) -> Picture | None:
    """The grey picture to search, or None if the page is too narrow."""
    zoom = max(math.ceil((page.gray.size / MOST_PIXELS) ** 0.5), LARGE_ZOOM * (page.gray.size >= LARGE_PAGE))
    height, width = page.height // zoom, page.width // zoom
    if min(height, width) < SHORTEST_SIDE:
        return None
    gray = cv2.resize(page.gray[: height * zoom, : width * zoom], (width, height), interpolation=cv2.INTER_AREA)
    # One step of a block's DC coefficient moves its pixels by an eighth of that.
    band = max(1.0, page.jpeg.tables[0, 0, 0] / 8) if page.jpeg else 1.0
    return Picture(gray.astype(np.float32), zoom, band)


def _evidence(page: Page, picture: Picture, region: Region, weight: float) -> Evidence:
    """One copy, boxed at the end that looks pasted, with both ends on its map."""
    ends, move = footprints(region, picture.gray.shape), region.move
    pasted, sign = pasted_end(page, picture, region, ends) if weight > COMPANION_LOG_ODDS else (None, None)
    if pasted == 0:
        ends, move = ends[::-1], cv2.invertAffineTransform(move)
    marks = np.zeros(picture.gray.shape, np.float32)
    for (window, mask), level in zip(ends, (SOURCE_LEVELS[sign], 1), strict=True):
        marks[window][mask] = level
    source, copy = (box_of(end, picture.zoom) for end in ends)
    summary = sentence(move, (place(page, source), place(page, copy)), sign)
    return Evidence(CUE, summary, 1 / (1 + math.exp(-weight)), copy, source, map=marks)
