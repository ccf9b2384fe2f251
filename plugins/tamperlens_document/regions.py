"""Finds a page's words, stamps, signatures and portraits, without reading any language."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens import Box, Page
from tamperlens.toolkit.boxes import grown, overlap, slices
from tamperlens_document.components import components, looked_up
from tamperlens_document.ink import Ink, find_ink, shrunk, square
from tamperlens_document.rings import ring_stroke

# A4 at 300 dpi is examined as it is. Larger pages are reduced by a whole factor, except by cues that need every pixel.
MAX_WORKING_PIXELS = 9_000_000
STAMP_CHROMA = 14  # grey levels by which a stamp's colour differs from the paper's; scanners' fringes stay under 10
_RING_MARGIN = 6
_PART_OF_A_MARK = 0.15  # of its area


@dataclass(frozen=True)
class Regions:
    """What is on a page, in the pixels of `rgb`, each of which is `scale` of the page's own.

    Attributes:
        words: Their boxes, N×4.
        word_labels: On the ink of each word, its row in `words` plus 1; elsewhere 0.
        marks: The boxes of each of "stamp", "signature", "portrait" and "ring".
        ring_mask: 1 on the strokes of the rings that someone drew around some writing.
    """

    rgb: np.ndarray
    gray: np.ndarray
    scale: int
    ink: Ink
    words: np.ndarray
    word_labels: np.ndarray
    marks: dict[str, list[Box]]
    ring_mask: np.ndarray

    def on_page(self, box: Box) -> Box:
        x, y, width, height = (int(side) * self.scale for side in box)
        return x, y, width, height

    def off_page(self, box: Box) -> Box:
        """The reverse of `on_page`, cut to the picture."""
        x, y, width, height = (side // self.scale for side in box)
        return grown((x, y, max(1, width), max(1, height)), 0, self.gray.shape)

    def levels_of(self, boxes: np.ndarray) -> np.ndarray:
        """How far down the lines the middle of each box lies, in letters' heights."""
        down = np.array([-np.sin(self.ink.angle), np.cos(self.ink.angle)])
        return (boxes[:, :2] + boxes[:, 2:] / 2) @ down / self.ink.height

    def cells_on_rings(self, side: int) -> np.ndarray:
        """For each cell of this many pixels a side, whether a ring's stroke runs through it or next to it."""
        near = cv2.dilate(self.ring_mask, square(3 * side)) if self.marks["ring"] else self.ring_mask
        return near[side // 2 :: side, side // 2 :: side] > 0

    def is_on_a_mark(self, box: Box) -> bool:
        """Whether most of a box on the page lies on a stamp, a signature or a portrait."""
        marks = [mark for kind, boxes in self.marks.items() if kind != "ring" for mark in boxes]
        return any(overlap(box, self.on_page(mark)) > 0.5 for mark in marks)

    def name_of(self, box: Box) -> str:
        """What a box on the page holds: the kind of a mark, "word", or "patch" where there is no writing."""
        for kind, boxes in self.marks.items():
            # A small box on a large mark is a word that the mark happens to surround.
            filled = [
                mark for mark in map(self.on_page, boxes) if box[2] * box[3] > _PART_OF_A_MARK * mark[2] * mark[3]
            ]
            if kind != "ring" and any(overlap(box, mark) > 0.5 for mark in filled):
                return kind
        labels = self.word_labels[slices(self.off_page(box))]
        return "word" if np.count_nonzero(labels) > 0.05 * labels.size else "patch"


def regions_of(page: Page) -> Regions:
    """Finds what is on the page. Call it through `page.cached`."""
    scale = int(np.ceil(np.sqrt(page.width * page.height / MAX_WORKING_PIXELS)))
    rgb, gray = (page.rgb, page.gray) if scale == 1 else (shrunk(page.rgb, scale), shrunk(page.gray, scale))
    ink, parts = find_ink(gray)
    pieces, stats = parts.labels, parts.stats
    tall, long = stats[:, [2, 3] if ink.sideways else [3, 2]].T
    letter = (tall < 3 * ink.height) & (long < 15 * ink.height) & (stats[:, 4] > 2)
    letter[0] = False
    portraits = [box for box in _portraits(gray, ink) if _is_inside(box, gray)]
    letters = looked_up(letter.view(np.uint8), pieces, ink.mask)
    for box in portraits:
        letters[slices(box)] = 0
    words, labels = _words(letters, ink)
    drawn = [box for box in _coloured(rgb, ink) if not any(overlap(box, other) > 0.5 for other in portraits)]
    drawn += [box for box in _large_strokes(pieces, stats, ink) if not any(overlap(box, b) for b in drawn + portraits)]
    marks: dict[str, list[Box]] = {"portrait": portraits, "stamp": [], "signature": [], "ring": []}
    ring_mask = np.zeros_like(gray)
    for box in drawn:
        wider = slices(grown(box, _RING_MARGIN, gray.shape))
        if (stroke := ring_stroke(rgb[wider], ink.mask[wider], ink.height)) is not None:
            marks["ring"].append(box)
            ring_mask[wider] |= stroke
        elif _is_inside(box, gray):
            marks["signature" if _is_handwritten(ink.mask[slices(box)], ink) else "stamp"].append(box)
    return Regions(rgb, gray, scale, ink, words, labels, marks, ring_mask)


def _is_inside(box: Box, gray: np.ndarray) -> bool:
    """Whether a box is clear of the picture's edge, where the paper's own edge and shadow look like marks."""
    return min(*box[:2], gray.shape[1] - box[0] - box[2], len(gray) - box[1] - box[3]) > 8


def _words(letters: np.ndarray, ink: Ink) -> tuple[np.ndarray, np.ndarray]:
    """Joins letters that lie closer along the line than a space."""
    reach = max(1, round(ink.height * 0.2))
    dx, dy = round(reach * np.cos(ink.angle)), round(reach * np.sin(ink.angle))
    stroke = np.zeros((2 * abs(dy) + 1, 2 * abs(dx) + 1), np.uint8)
    cv2.line(stroke, (abs(dx) - dx, abs(dy) - dy), (abs(dx) + dx, abs(dy) + dy), (1,))
    joined = components(cv2.dilate(letters, stroke))
    boxes = joined.stats[:, :4] + (abs(dx), abs(dy), -2 * abs(dx), -2 * abs(dy))
    kept = (boxes[:, 2 if ink.sideways else 3] > 0.45 * ink.height) & (boxes[:, 2:].min(1) > 0.25 * ink.height)
    kept[0] = False
    # The torn edge of a sheet on a dark ground breaks into pieces of a letter's size.
    ground = cv2.integral((ink.paper[::4, ::4] < 0.4 * np.quantile(ink.paper[::16, ::16], 0.7)).view(np.uint8))
    corners = np.hstack([boxes[:, :2] - ink.height, boxes[:, :2] + boxes[:, 2:] + ink.height]) // 4
    left, top, right, bottom = corners.clip(0, np.tile(ground.shape[::-1], 2) - 1).astype(int).T
    kept &= ground[bottom, right] - ground[top, right] - ground[bottom, left] + ground[top, left] == 0
    kept &= (boxes[:, :2].min(1) > 2) & (boxes[:, :2] + boxes[:, 2:] < np.subtract(letters.shape[::-1], 2)).all(1)
    return boxes[kept], looked_up((np.cumsum(kept) * kept).astype(np.int32), joined.labels, letters)


def _boxes(stats: np.ndarray, step: float = 1) -> list[Box]:
    return [(x, y, width, height) for x, y, width, height in (stats[:, :4] * step).astype(int).tolist()]


def _coloured(rgb: np.ndarray, ink: Ink) -> list[Box]:
    """Clusters of coloured ink that are neither solid, as a logo is, nor set in lines, as a coloured heading is."""
    step = max(2, round(ink.height / 7))
    colour = cv2.cvtColor(shrunk(rgb, step), cv2.COLOR_RGB2YCrCb)
    paper = np.median(colour[::5, ::5, 1:], axis=(0, 1)).astype(np.float32)
    chroma = cv2.magnitude(colour[..., 1] - paper[0], colour[..., 2] - paper[1])
    darkness = shrunk(ink.darkness, step)
    tinted = ((chroma > STAMP_CHROMA / 2) & (chroma > 0.16 * darkness) & (darkness > 8)).view(np.uint8)
    if tinted.mean() > 0.15:  # a coloured pattern all over, from which only strong ink stands out
        tinted &= chroma > 2 * STAMP_CHROMA
    size = ink.height / step
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(tinted, cv2.MORPH_CLOSE, square(size)))
    found = []
    for label in np.flatnonzero((stats[:, 2:4].min(1) > 2.2 * size) & (stats[:, 2:4] < 0.6 * max(tinted.shape)).all(1)):
        place = slices(stats[label, :4].tolist())
        own = tinted[place] & (labels[place] == label)
        if label and np.quantile(chroma[place][own > 0], 0.9) > STAMP_CHROMA and not _is_printed(own, size, ink):
            found.append(label)
    boxes = sorted(_boxes(stats[found], step), key=lambda box: -box[2] * box[3])
    return [box for at, box in enumerate(boxes) if not any(overlap(box, larger) > 0.5 for larger in boxes[:at])]


def _is_printed(mark: np.ndarray, size: float, ink: Ink) -> bool:
    solid = cv2.erode(mark, square(max(3, size * 0.8))).sum() > 0.3 * mark.sum()
    rows = mark.mean(0 if ink.sideways else 1)
    return bool(solid or np.mean(rows < 0.03 * rows.max()) > 0.1)


def _large_strokes(pieces: np.ndarray, stats: np.ndarray, ink: Ink) -> list[Box]:
    """Thin figures much larger than a letter, other than tables and frames: black stamps and signatures."""
    sides, area = stats[:, 2:4], stats[:, 4]
    large = (sides.min(1) > 2.5 * ink.height) & (sides.max(1) > 4 * ink.height) & (area < 0.3 * sides.prod(1))
    found = []
    for label in np.flatnonzero(large & (sides.max(1) < 0.4 * max(pieces.shape)) & (sides.max(1) < 5 * sides.min(1))):
        figure = (pieces[slices(stats[label, :4].tolist())] == label).view(np.uint8)
        run = int(2 * ink.height)
        ruled = sum(cv2.morphologyEx(figure, cv2.MORPH_OPEN, np.ones(shape)).sum() for shape in ((1, run), (run, 1)))
        if ruled < 0.5 * area[label]:
            found.append(label)
    return _boxes(stats[found])


def _is_handwritten(mark: np.ndarray, ink: Ink) -> bool:
    """Whether a mark runs along the line mostly in one stroke, as a signature does and a stamp does not."""
    tall, long = mark.T.shape if ink.sideways else mark.shape
    areas = cv2.connectedComponentsWithStats(np.ascontiguousarray(mark))[2][1:, 4]
    return bool(long > 1.6 * tall and areas.size and areas.max() > 0.6 * areas.sum())


def _portraits(gray: np.ndarray, ink: Ink) -> list[Box]:
    """Upright rectangles of continuous, varied tone."""
    step = max(2, round(ink.height / 4))
    tone = cv2.morphologyEx(shrunk(gray, step), cv2.MORPH_CLOSE, square(3))
    toned = cv2.morphologyEx((tone < 0.92 * np.quantile(tone, 0.7)).view(np.uint8), cv2.MORPH_OPEN, square(5))
    stats = cv2.connectedComponentsWithStats(toned)[2][1:]
    wide, tall = stats[:, [3, 2] if ink.sideways else [2, 3]].T
    shaped = (wide * step > 5 * ink.height) & (tall > wide) & (tall < 1.7 * wide) & (stats[:, 4] > 0.5 * wide * tall)
    shaped &= wide * tall < 0.3 * tone.size
    return _boxes(
        stats[[row for row in np.flatnonzero(shaped) if tone[slices(stats[row, :4].tolist())].std() > 20]], step
    )
