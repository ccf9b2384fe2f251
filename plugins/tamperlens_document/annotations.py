"""Tells annotations from edits: a drawn line or ring, a filing note and an app's badge alter no writing."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from tamperlens import Box, Finding, Page
from tamperlens.toolkit.boxes import around, grown, overlap, slices
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import NOTICEABLE, box_of, strength_of
from tamperlens_document.ink import square
from tamperlens_document.medium import is_screen
from tamperlens_document.regions import Regions, regions_of
from tamperlens_document.scoring import THRESHOLD, places_of

MARGIN = 0.15  # of the page's height, at its top and at its foot
SET_APART = 1.25  # times the usual gap between lines
FILL_STEP = 2.5  # grey levels between the paper under a line and the paper around it
FILL_GRAIN = 0.6  # of the grain of the paper around
# How the badges of scanner apps say "scan", in their users' languages.
SCAN_WORDS = (
    "scan",
    "escane",
    "digitaliz",
    "numéris",
    "skan",
    "sken",
    "скан",
    "pindai",
    "taran",
    "扫描",
    "掃描",
    "スキャン",
)
_BLOCKS_AROUND = 22  # pixels by which the JPEG blocks that a line disturbs can be taller than it
_VISIBLE_GRAIN = 0.8  # mean size of the Laplacian
_LINE = "A line seems to have been drawn here on a screen. It alters no writing, and is not counted."
_NOTE = "A note seems to have been typed on a screen, above all the writing. It is not counted."
_RING = "A ring or a frame is drawn around this writing. It alters none of it, and is not counted."
_BADGE = "This is the badge of a scanner app. It is not counted."


def apart_from_annotations(page: Page, evidence: Sequence[Evidence]) -> tuple[list[Evidence], list[Finding]]:
    """The evidence that has a place and stands, and a note on each annotation."""
    evidence = [each for each in evidence if each.box]
    if page.rendered or page.cached(is_screen):
        return list(evidence), []
    regions = page.cached(regions_of)
    evidence = [each for each in evidence if not _is_caused_by_a_ring(regions, each)]
    rings = [Finding(_RING, regions.on_page(box), "ring", note=True) for box in regions.marks["ring"]]
    strong = [each for each in evidence if strength_of(each) > NOTICEABLE]
    if not strong or regions.ink.sideways:
        return evidence, rings
    # The network has learned to pass over such lines, so where it objects there is more than a line.
    edits = [box_of(each) for each in strong if each.cue == "network"]
    notes: dict[Box, str] = {}
    for box in map(box_of, strong):
        if not any(overlap(box, other) for other in [*edits, *notes]) and _is_a_line(regions, box):
            notes[grown(box, 0, page.rgb.shape)] = _LINE
    first = _lone_first_line(regions)
    if first and any(_is_typed(first, each) for each in strong) and not _stands_on_a_fill(regions, first):
        notes[first] = _NOTE
    if badge := _badge(page, evidence):
        notes[badge] = _BADGE
    standing = [each for each in evidence if not any(_lies_in(each, box) for box in notes)]
    return standing, rings + [Finding(summary, box, note=True) for box, summary in notes.items()]


def _lies_in(evidence: Evidence, box: Box) -> bool:
    places = filter(None, [evidence.box, evidence.other_box])
    return all(overlap(place, box) > 0.5 and place[2] * place[3] < 3 * box[2] * box[3] for place in places)


def _is_caused_by_a_ring(regions: Regions, evidence: Evidence) -> bool:
    """The network and the JPEG cue leave out a ring's stroke by themselves, and still judge what is inside it."""
    touched = regions.ring_mask[slices(regions.off_page(box_of(evidence)))]
    return evidence.cue not in ("network", "compression") and bool(touched.any())


def _badge(page: Page, evidence: Sequence[Evidence]) -> Box | None:
    """Doubted writing at the foot that speaks of scanning and holds no figure, with the icon beside it."""
    from tamperlens.toolkit.ocr import read_words

    top = round((1 - MARGIN) * page.height)
    # Reading is slow, so it waits for an alarm that needs explaining.
    if not any(place.box[1] > top and place.strength >= THRESHOLD for place in places_of(evidence)):
        return None
    words = read_words(page.rgb[top:])
    for word in words:
        if any(stem in word.text.lower() for stem in SCAN_WORDS):
            x, y, width, height = word.box
            line = [
                other for other in words if overlap(other.box, (x - 10 * height, y, width + 20 * height, height)) > 0.5
            ]
            if not any(sum(map(str.isdigit, other.text)) > 1 for other in line):
                x, y, width, height = around([other.box for other in line])
                return grown((x - 2 * height, top + y, width + 4 * height, height), height, page.rgb.shape)
    return None


def _is_a_line(regions: Regions, on_page: Box) -> bool:
    """Whether one thin stroke, which ends there, spans the box and is most of the deepest ink in it."""
    box, letter = regions.off_page(on_page), regions.ink.height
    if box[2] < 3 * letter or box[3] > 2 * letter or _is_in_a_line_of_writing(regions, box):
        return False
    wider = grown(box, round(letter), regions.gray.shape)
    deep = regions.ink.darkness[slices(wider)] > 0.7 * regions.ink.darkness[slices(box)].max()
    _, labels, stats, _ = cv2.connectedComponentsWithStats(deep.view(np.uint8))
    if len(stats) < 2:
        return False
    longest = 1 + stats[1:, 2].argmax()
    left, _, width, height, _ = stats[longest]
    ends_here = left > 0 and left + width < wider[2]
    fills = width > 0.7 * box[2] and box[3] < height + _BLOCKS_AROUND
    inside = labels[slices((box[0] - wider[0], box[1] - wider[1], *box[2:]))]
    # The baseline of an Arabic word is long and thin too, but has loops and teeth.
    usual, most = np.quantile(np.count_nonzero(labels[:, left : left + width] == longest, axis=0), [0.5, 0.9])
    even = most < min(0.3 * letter, 1.5 * usual + 1)
    return bool(ends_here and fills and even and np.sum(inside == longest) > 0.5 * np.sum(inside > 0))


def _is_in_a_line_of_writing(regions: Regions, box: Box) -> bool:
    """Whether a box lies on a line of writing, where a stroke may stand in place of a word."""
    levels = regions.levels_of(np.vstack([box, *(word for word in regions.words if not overlap(word, box))]))
    return bool((np.abs(levels[1:] - levels[0]) < 0.25).any())


def _lone_first_line(regions: Regions) -> Box | None:
    """The topmost writing, if it lies in the top margin and is set further apart than the page's lines are."""
    words = regions.words[np.argsort(regions.words[:, 1])]
    bottoms = np.maximum.accumulate(words[:, 1] + words[:, 3])
    gaps = words[1:, 1] - bottoms[:-1]
    breaks = np.flatnonzero(gaps > regions.ink.height / 2)
    if not breaks.size or bottoms[breaks[0]] > MARGIN * len(regions.gray):
        return None
    line, below = words[: breaks[0] + 1], gaps[breaks[0] + 1 :]
    usual_gap = np.median(below[below > 0]) if (below > 0).any() else 0
    box = around(line)
    return regions.on_page(box) if gaps[breaks[0]] > SET_APART * usual_gap and box[3] < 1.5 * line[:, 3].max() else None


def _is_typed(line: Box, evidence: Evidence) -> bool:
    """Whether the whole line is doubted, or repeats a letter of its own exactly. One doubted word is an edit."""
    return _lies_in(evidence, line) and (evidence.other_box is not None or box_of(evidence)[2] > 0.7 * line[2])


def _stands_on_a_fill(regions: Regions, line: Box) -> bool:
    """Whether the paper between the letters differs in level or grain from that around: print was covered there."""
    box, shape = regions.off_page(line), regions.gray.shape
    wider = grown(box, max(_BLOCKS_AROUND, box[3]), shape)
    gray = regions.gray[slices(wider)]
    paper = cv2.dilate(regions.ink.mask[slices(wider)], square(7)) == 0
    own, near = np.zeros((2, *gray.shape), bool)
    inner = box[0] - wider[0], box[1] - wider[1], *box[2:]
    own[slices(grown(inner, 2, gray.shape))] = near[slices(grown(inner, _BLOCKS_AROUND // 2, gray.shape))] = True
    own, outside = own & paper, ~near & paper
    if not own.any() or not outside.any():
        return False
    grain = np.abs(cv2.Laplacian(gray, cv2.CV_32F))
    smoothed = grain[outside].mean() > _VISIBLE_GRAIN and np.mean(grain[own] > 0) < FILL_GRAIN * np.mean(
        grain[outside] > 0
    )
    return bool(smoothed or abs(np.median(gray[own]) - np.median(gray[outside])) > FILL_STEP)
