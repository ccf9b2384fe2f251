"""Writing that is no text: letters drawn as outlines or held in pictures, and the patches that lie over them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np
from pypdfium2 import raw

from tamperlens.toolkit.pdf.bulk import returned
from tamperlens.toolkit.pdf.drawing import LAYERS, Drawing
from tamperlens.toolkit.pdf.letterforms import DIGITS, likeness
from tamperlens.toolkit.pdf.model import ARTWORK_FONT, MANY_DRAWN_WORDS, Area, Patch, PdfWord, Sheet
from tamperlens.toolkit.pdf.rendering import Rendering
from tamperlens.toolkit.pdf.words import CAPITAL_HEIGHT, word_of

RECTANGLE_SEGMENTS = 5
# In points.
LETTER_HEIGHTS = (3.5, 18)
PATCH_HEIGHTS = (3.5, 40)
LETTER_GAP = 4
LINE_REACH = 90  # on each side of a patch, within which its word ends

WORKING_SCALE = 1.5  # pixels to the point, at least
INK = 64  # levels from the paper
MIN_PAPER_SHARE = 0.5  # of a picture, for it to be a document and no photograph
INKED_SHARES = (0.12, 0.7)  # of a word's box; a frame has less, and a bar more
MAX_AROUND = 0.08  # of its ink, just around it; a piece of a bar code or a drawing has more
MIN_LOST = 4  # square points of ink that a patch hides
IN_LINE = 0.3  # of the font's size, by which a drawn word's foot and height may differ from its line's
PLAIN_DIGIT, LIKE_A_LETTER = 0.65, 0.1  # a drawn digit's likeness, and how far it may fall short of a letter's
MAX_PATCHES = 40


class Artwork:
    """The objects that may be writing, although PDFium gives no characters for them."""

    def __init__(self, drawing: Drawing, areas: np.ndarray, with_glyphs: np.ndarray, rendering: Rendering) -> None:
        self.areas, self.layers, self.rendering = areas, drawing.layers, rendering
        self.heights, self.is_text = areas[:, 3] - areas[:, 1], drawing.kinds == raw.FPDF_PAGEOBJ_TEXT
        self.is_curved = drawing.kinds == raw.FPDF_PAGEOBJ_PATH
        segments = returned("FPDFPath_CountSegments", drawing.handles[self.is_curved].tolist())
        self.is_curved[self.is_curved] = segments > RECTANGLE_SEGMENTS
        self.may_be_writing = self.is_curved | self.is_text | (drawing.kinds == raw.FPDF_PAGEOBJ_IMAGE)
        self.may_be_writing[with_glyphs] = False
        self.may_be_writing &= self.heights >= LETTER_HEIGHTS[0]

    def words(self, text: Sequence[PdfWord]) -> list[Area]:
        """Where the rendering shows something like a word in the artwork, and none of the page's `text`."""
        if not self.may_be_writing.any():
            return []
        step = max(1, int(self.rendering.scale / WORKING_SCALE + 0.5))
        small = self.rendering.reduced(step)
        wanted = np.zeros_like(small.gray)
        for window in small.windows(self.areas[self.may_be_writing], 2):
            wanted[window] = 1
        bands = np.flatnonzero(np.diff(cv2.reduce(wanted, 1, cv2.REDUCE_MAX)[:, 0], prepend=0, append=0)).reshape(-1, 2)
        for window in small.windows([word.area for word in text], 0.7):
            wanted[window] = 0
        found: list[Area] = []
        for top, bottom in bands.tolist():
            left, _, width, _ = cv2.boundingRect(wanted[top:bottom])
            window = slice(top, bottom), slice(left, left + width)
            found += _words_in(small, window, wanted[window])
        return found

    def with_numbers(self, text: Sequence[PdfWord], drawn: Sequence[Area], sheet: Sheet) -> tuple[PdfWord, ...]:
        """The text, and the numbers among the `drawn` words that stand in its lines, in drawing order."""
        words, level = list(text), [word for word in text if word.upright]
        if not drawn or sum(map(is_word_shaped, drawn)) > min(MANY_DRAWN_WORDS, len(level)):
            return tuple(words)
        places = np.reshape([(*word.area[::2], word.main.baseline, word.size) for word in level], (-1, 4))
        lefts, rights, baselines, sizes = places.T
        for area in drawn:
            in_line = (
                np.maximum(abs(area.bottom - baselines), abs(area.height - CAPITAL_HEIGHT * sizes)) < IN_LINE * sizes
            )
            touches = in_line & (np.maximum(lefts - area.right, area.left - rights) < IN_LINE * sizes)
            joined = [level[at] for at in np.flatnonzero(touches) if _has_digit(level[at].text) and level[at] in words]
            # A value follows its label, and a logo comes first. One sign beside a number may be its currency.
            fellows = np.flatnonzero(in_line & (rights <= area.left))
            is_value = len(fellows) if is_word_shaped(area) else joined and self._is_digit(area)
            if is_value and _has_digit(reading := self.rendering.read(area)):
                order = int(
                    np.flatnonzero(self.may_be_writing & (_shared(self.areas, area.grown(2)) > 0)).max(initial=0)
                )
                like = (joined[0] if joined else level[fellows[0]]).main
                run = like._replace(
                    text=reading, area=area, font=ARTWORK_FONT, order=order, layer=LAYERS[self.layers[order]]
                )
                runs = sorted([run, *(part for word in joined for part in word.runs)], key=lambda part: part.area.left)
                words = [*(word for word in words if word not in joined), word_of(runs, sheet)]
        return tuple(sorted(words, key=lambda word: word.main.order))

    def _is_digit(self, area: Area) -> bool:
        [seen] = likeness(self.rendering.gray, np.array([area]) * self.rendering.scale)
        return bool(seen[:DIGITS].max() >= max(PLAIN_DIGIT, seen.max() - LIKE_A_LETTER))

    def patches(self, draw_without: Callable[[np.ndarray], Rendering]) -> Iterator[Patch | None]:
        """Each small shape that hides a word of earlier artwork, and None if there are too many to read."""
        covers, left_out = self._covers()
        if not covers:
            return
        before, after, seen = draw_without(left_out), self.rendering, list[Area]()
        for cover in covers:
            for area in _hidden_words(before, after, cover):
                if not any(area.share_in(other) > 0.5 for other in seen):
                    seen.append(area)
                    if len(seen) > MAX_PATCHES:
                        yield None
                        return
                    if was := before.read(area):
                        area = Area.around([area, *_words_at(after, area)])
                        yield Patch(cover, area, was, after.read(area))

    def _covers(self) -> tuple[list[Area], np.ndarray]:
        """The areas of the shapes that lie on earlier artwork, and the objects to leave out to see it bare."""
        covers, under = [], np.flatnonzero(self.may_be_writing)
        on_top, near = np.zeros((2, len(self.areas)), bool)
        is_patch = ~self.is_text & (self.heights > PATCH_HEIGHTS[0]) & (self.heights < PATCH_HEIGHTS[1])
        is_patch &= ~self.is_curved | (self.areas[:, 2] - self.areas[:, 0] > 2 * self.heights)
        is_patch[: under[0] + 1 if len(under) else None] = False
        beneath = self.areas[under]
        extents = (beneath[:, 2:] - beneath[:, :2]).prod(axis=1)
        for order in np.flatnonzero(is_patch).tolist():
            area, earlier = Area(*self.areas[order].tolist()), np.searchsorted(under, order)
            if (_shared(beneath[:earlier], area) > 0.5 * extents[:earlier].clip(0, area.extent)).any():
                covers.append(area)
                on_top[order:] |= _shared(self.areas[order:], area) > 0
                near |= _shared(self.areas, _line_around(area)) > 0
        return covers, on_top | ~near | (self.is_text & ~self.may_be_writing)


def is_word_shaped(area: Area) -> bool:
    """Whether it is too wide for an icon or a bullet."""
    return area.width > 2 * area.height


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _shared(areas: np.ndarray, area: Area) -> np.ndarray:
    return (np.minimum(areas[:, 2:], area[2:]) - np.maximum(areas[:, :2], area[:2])).clip(0).prod(axis=1)


def _hidden_words(before: Rendering, after: Rendering, cover: Area) -> Iterator[Area]:
    """The words that lost ink to paper under the cover. A black bar or a highlighter hides nothing by stealth."""
    if not (old := before.gray[before.window(cover)]).size or old.max() - old.min() < INK:
        return
    paper = int(np.median(old))
    for word in _words_at(before, cover):
        window = before.window(word.within(cover))
        old, new = (np.abs(each.gray[window].astype(int) - paper) for each in (before, after))
        if ((old > INK) & (new < INK / 2)).sum() > MIN_LOST * before.scale**2:
            yield word


def _line_around(area: Area) -> Area:
    return area.grown(LETTER_HEIGHTS[1] / 2)._replace(left=area.left - LINE_REACH, right=area.right + LINE_REACH)


def _words_at(rendering: Rendering, area: Area) -> list[Area]:
    window = rendering.window(_line_around(area))
    words = _words_in(rendering, window, np.ones_like(rendering.gray[window]))
    return [word for word in words if word.within(area).extent and word.within(area).height > word.height / 2]


def _words_in(rendering: Rendering, window: tuple[slice, slice], wanted: np.ndarray) -> list[Area]:
    """Rows of letter-sized marks among the wanted pixels of a window."""
    gray, scale = rendering.gray[window], rendering.scale
    levels = cv2.calcHist([gray], [0], wanted, [256], [0, 256]).ravel() if gray.size else np.zeros(1)
    paper = int(levels.argmax())
    if levels[max(0, paper - INK // 2) : paper + INK // 2].sum() <= MIN_PAPER_SHARE * levels.sum():
        return []
    ink = wanted & cv2.LUT(gray, (abs(np.arange(256) - paper) > INK).view(np.uint8))
    if not ink.any():
        return []
    for line in ((1, round(2 * LETTER_HEIGHTS[1] * scale)), (round(LETTER_HEIGHTS[1] * scale), 1)):  # a table's rules
        ink -= cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(np.array(line) | 1, np.uint8))
    joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, round(LETTER_GAP * scale) | 1), np.uint8))
    found = []
    for outline in cv2.findContours(joined, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if not LETTER_HEIGHTS[0] < height / scale < LETTER_HEIGHTS[1] or cv2.contourArea(outline, oriented=True) > 0:
            continue  # a positive area is a hole
        inked, leading = ink[y : y + height, x : x + width].sum(), 1 + height // 4
        around = (
            ink[max(0, y - leading) : y + height + leading, max(0, x - leading) : x + width + leading].sum() - inked
        )
        if INKED_SHARES[0] < inked / (width * height) < INKED_SHARES[1] and around < MAX_AROUND * inked:
            x, y = x + window[1].start, y + window[0].start
            found.append(Area(x / scale, y / scale, (x + width) / scale, (y + height) / scale))
    return found
