"""Finds the texture and edges of an edit, with the network in `edits.onnx`."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens import Box, Page
from tamperlens.toolkit.boxes import grown, slices
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import blobs, evidence_at
from tamperlens_document.ink import square
from tamperlens_document.network import cell_log_odds
from tamperlens_document.planes import STRIDE
from tamperlens_document.regions import Regions, regions_of

CHARACTER_CELLS = 8  # only so many count, or a wide stretch of slight doubt would add up to an alarm
ENOUGH = 9.0  # root of their summed squared log-odds; honest scans reach 8, and more once filtered or resized
USUAL_RANK = 5  # of the place whose weight shows what is usual on the page, from 0
OFF_THE_LINES = 0.7  # of the weight, where there is no writing and no line that could have had any
RELIT = 4  # grey levels between the paper in a box and around it, from which the finding speaks of light
_WINDOW = 28, 36  # rows and columns of cells seen in a second look
_CERTAIN = 20  # log-odds
_BLACK = 30  # grey level


def learned_edits(page: Page) -> list[Evidence]:
    regions = page.cached(regions_of)
    rgb = regions.rgb
    if regions.marks["ring"]:  # the network would doubt all that a drawn ring holds
        rgb = cv2.inpaint(rgb, cv2.dilate(regions.ring_mask, square(3)), 2, cv2.INPAINT_TELEA)
    log_odds = cell_log_odds(rgb)
    log_odds[regions.cells_on_rings(STRIDE)[: len(log_odds), : log_odds.shape[1]]] = -_CERTAIN
    found = [
        (_weight(log_odds[slices(cells)]), cells)
        for _, cells in blobs(log_odds > 0, np.square(log_odds), 1)
        if _is_on_the_sheet(regions, _in_pixels(cells))
    ]
    found.sort(reverse=True)
    # What a page shows in many places is its nature; but many edits must not hide each other, hence the limit.
    enough = ENOUGH + min(ENOUGH, found[USUAL_RANK][0] if len(found) > USUAL_RANK else 0)
    evidence = []
    for weight, cells in found:
        if weight > enough / 2:
            weight = _weight_mirrored(rgb, log_odds, cells)
        box = _in_pixels(cells)
        weight *= OFF_THE_LINES if _is_blank_between_lines(regions, box) else 1
        evidence.append(evidence_at("network", regions.on_page(box), weight / enough, _summary(regions, box)))
    return evidence


def _in_pixels(cells: Box) -> Box:
    x, y, width, height = (side * STRIDE for side in cells)
    return x, y, width, height


def _weight(log_odds: np.ndarray) -> float:
    return float(np.linalg.norm(np.sort(log_odds.clip(min=0), axis=None)[-CHARACTER_CELLS:]))


def _is_on_the_sheet(regions: Regions, box: Box) -> bool:
    """Whether a box is clear of the edge, where scanners' software paints, and of solid black, which is flat."""
    (x, y, width, height), gray = box, regions.gray
    written = np.mean(regions.word_labels[slices(box)] > 0) > 0.05
    inside = min(x, y, gray.shape[1] - x - width, len(gray) - y - height) >= (1 if written else 3) * STRIDE
    return bool(inside and np.mean(gray[slices(box)][::2, ::2] < _BLACK) < 0.85)


def _is_blank_between_lines(regions: Regions, box: Box) -> bool:
    levels = regions.levels_of(np.vstack([box, regions.words]))
    return bool(regions.ink.mask[slices(box)].mean() < 0.01 and not (np.abs(levels[1:] - levels[0]) < 0.5).any())


def _weight_mirrored(rgb: np.ndarray, log_odds: np.ndarray, cells: Box) -> float:
    """Looks again at the surest part, mirrored each way. An edit shows in every view, and a chance likeness in few."""
    own = np.full_like(log_odds, -np.inf)
    own[slices(cells)] = log_odds[slices(cells)]
    # An even number of cells keeps the window on the JPEG's grid.
    top, left = (np.unravel_index(own.argmax(), own.shape) - np.array(_WINDOW) // 2).clip(0) // 2 * 2
    window = left, top, _WINDOW[1], _WINDOW[0]
    first = own[slices(window)]
    piece = rgb[slices(_in_pixels((left, top, *first.shape[::-1])))]  # type: ignore[arg-type]
    views = [np.flip(cell_log_odds(np.flip(piece, axes)), axes) for axes in ((0,), (1,), (0, 1))]
    return _weight(np.mean([first, *views], axis=0))


def _summary(regions: Regions, box: Box) -> str:
    wider = grown(box, STRIDE, regions.gray.shape)
    gray, paper = regions.gray[slices(wider)], cv2.dilate(regions.ink.mask[slices(wider)], square(7)) == 0
    inside = np.zeros_like(paper)
    inside[STRIDE:-STRIDE, STRIDE:-STRIDE] = True
    own, around = gray[paper & inside], gray[paper & ~inside]
    step = np.median(own) - np.median(around) if own.size and around.size else 0
    if abs(step) < RELIT:
        return "This {} looks as if it was edited on a computer: its texture and edges are not those of the print."
    return f"This {{}}'s paper is {'lighter' if step > 0 else 'darker'} than the paper around it, like a patch."
