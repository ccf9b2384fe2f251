"""Which characters a reader sees. The page is drawn with and without them, so every way of hiding text is found."""

from enum import IntEnum

import cv2
import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw
from scipy.spatial import KDTree

from tamperlens.toolkit.pdf.bulk import function, mark_text, marks_of
from tamperlens.toolkit.pdf.drawing import Drawing, in_grey, switched_off, transformed
from tamperlens.toolkit.pdf.glyphs import drop_actual_text, glyphs_of

PIXELS_PER_POINT = 1.25  # a digit of small print is then 4 pixels wide
MAX_PIXELS = 4_000_000
MIN_CONTRAST = 4  # grey levels by which a character that shows changes some pixel
MIN_WIDTH = 2.2  # pixels that are looked at; hinting moves a thin stem by up to one
MIN_OVERLAP = 0.35  # of the smaller character's box; kerning and italics overlap less
NEIGHBOURS = 4  # the nearest characters that are tried for overlap
MAX_DEPTH = 3  # of texts on top of each other that are told apart
SAME_PLACE = 0.25  # of a character's height: a copy this near makes it bold, or is its shadow


class Seen(IntEnum):
    SHOWN = 0
    HIDDEN = 1
    OVERPRINTED = 2
    REPEATED = 3
    SWITCHED_OFF = 4  # it is in a layer that viewers do not show


def read_glyphs(page: pdfium.PdfPage, drawing: Drawing, to_shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The page's characters, and how each is `Seen`."""
    drop_actual_text(drawing)
    glyphs = glyphs_of(page, drawing)
    if not len(glyphs):
        return glyphs, np.zeros(0, int)
    depths = np.zeros(len(drawing.handles), int)
    under, over = np.hstack([glyphs["order"][np.array(_overlaps(glyphs))], _written_again(drawing)])
    if len(under):
        lines = _lines(glyphs, len(depths))
        lower, upper = lines[under], lines[over]
        for _ in range(MAX_DEPTH - 1):
            np.maximum.at(depths, lower, depths[upper] + (lower != upper))
        depths = depths[lines]

    canvas = _Canvas(page, glyphs, drawing, to_shown)
    is_text = drawing.kinds == raw.FPDF_PAGEOBJ_TEXT
    parts, marks = [], []
    with switched_off(drawing.handles[canvas.idle_objects]):
        with switched_off(drawing.handles[is_text]):
            bare = canvas.draw()
        for depth in range(depths.max() + 1):
            with switched_off(drawing.handles[is_text & (depths != depth)]):
                # PDFium drops a character that repeats another at the same place, so each depth is read alone.
                part = glyphs_of(page, drawing) if depths.any() else glyphs
                parts.append(part[depths[part["order"]] == depth])
                marks.append(canvas.leave_marks(parts[-1], bare))
    glyphs, seen = np.concatenate(parts), np.where(np.concatenate(marks), Seen.SHOWN, Seen.HIDDEN)
    if depths.any():
        shown = np.flatnonzero(seen == Seen.SHOWN)
        under, over = (shown[indices] for indices in _overlaps(glyphs[shown]))
        offsets = np.abs(glyphs["ink"][under] - glyphs["ink"][over]).max(axis=1)
        near = offsets <= SAME_PLACE * (glyphs["ink"][under, 2:] - glyphs["ink"][under, :2]).max(axis=1)
        seen[under] = Seen.OVERPRINTED
        seen[under[near & (glyphs["letter"][under] == glyphs["letter"][over])]] = Seen.REPEATED
    if len(optional := _in_layers(drawing, glyphs["order"], seen == Seen.HIDDEN)):
        with switched_off(np.delete(drawing.handles, optional)):
            alone = canvas.leave_marks(glyphs, np.full_like(bare, 255))
        seen[np.isin(glyphs["order"], np.setdiff1d(optional, glyphs["order"][alone]))] = Seen.SWITCHED_OFF
    return glyphs, seen


def _in_layers(drawing: Drawing, orders: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """The wholly hidden text objects that may be optional content. PDFium does not tell whether a form is that."""
    if not hidden.any():
        return np.zeros(0, int)
    showing = np.unique(orders[~hidden])
    forms = {form.handle for order in showing.tolist() for form in drawing.forms[order].with_outer()}
    found = []
    for order in np.setdiff1d(orders[hidden], showing).tolist():
        handles = [int(drawing.handles[order]), *(form.handle for form in drawing.forms[order].with_outer())]
        painted = function("FPDFTextObj_GetTextRenderMode")(handles[0]) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
        if painted and ((handles[1] and handles[1] not in forms) or any(map(_is_marked_optional, handles))):
            found.append(order)
    return np.array(found, int)


def _is_marked_optional(handle: int) -> bool:
    return any(mark_text("FPDFPageObjMark_GetName", mark) == "OC" for mark in marks_of([handle]))


def _written_again(drawing: Drawing) -> np.ndarray:
    """2×N: a text, and the next one on its place after a shape. PDFium drops the letters that the two share."""
    texts = np.flatnonzero(drawing.kinds == raw.FPDF_PAGEOBJ_TEXT)
    pairs = np.array([texts[:-1], texts[1:]])[:, np.diff(texts) > 1]
    return pairs[:, _overlap(*drawing.bounds[pairs])]


def _overlap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Whether each of N×4 rectangles lies on its fellow."""
    shared = (np.minimum(one[:, 2:], other[:, 2:]) - np.maximum(one[:, :2], other[:, :2])).clip(0).prod(axis=1)
    smaller = np.minimum(*((each[:, 2:] - each[:, :2]).prod(axis=1) for each in (one, other)))
    return shared > MIN_OVERLAP * smaller.clip(1e-6)


def _lines(glyphs: np.ndarray, objects: int) -> np.ndarray:
    """For each object the first of those that it continues. Some producers make each letter an object of its own."""
    orders, firsts = np.unique(glyphs["order"], return_index=True)
    lasts = len(glyphs) - 1 - np.unique(glyphs["order"][::-1], return_index=True)[1]
    end, start = glyphs[lasts[:-1]], glyphs[firsts[1:]]
    size = (end["advance"][:, 2:] - end["advance"][:, :2]).max(axis=1)
    step = np.abs(start["origin"] - end["origin"]).max(axis=1)
    shift = np.abs(start["advance"] - end["advance"]).max(axis=1)
    continues = (np.diff(orders) <= 2) & (step > size / 8) & (shift < 1.5 * size)
    lines = np.arange(objects)
    lines[orders] = np.maximum.accumulate(np.where(np.r_[False, continues], 0, orders))
    return lines


def _overlaps(glyphs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of characters of different objects that lie on each other: the indices of the lower and the upper."""
    ink = glyphs["ink"]
    if len(ink) <= 1:
        return np.zeros(0, int), np.zeros(0, int)
    middles = (ink[:, :2] + ink[:, 2:]) / 2
    nearest = KDTree(middles, balanced_tree=False).query(middles, min(NEIGHBOURS, len(ink)))[1]
    one, other = np.repeat(np.arange(len(ink)), nearest.shape[1]), nearest.ravel()
    apart = glyphs["order"][one] != glyphs["order"][other]
    one, other = one[apart], other[apart]
    overlapping = _overlap(ink[one], ink[other])
    one, other = one[overlapping], other[overlapping]
    first = glyphs["order"][one] < glyphs["order"][other]
    return np.where(first, one, other), np.where(first, other, one)


class _Canvas:
    """Draws a page small and in grey.

    Attributes:
        idle_objects: The shapes and pictures that touch no character, and so need not be drawn.
    """

    def __init__(self, page: pdfium.PdfPage, glyphs: np.ndarray, drawing: Drawing, to_shown: np.ndarray) -> None:
        points = np.array(page.get_size())
        scale = min(PIXELS_PER_POINT, np.sqrt(MAX_PIXELS / points.prod()))
        self.page, self.size = page, np.ceil(points * scale).astype(int)
        self.to_pixels = to_shown @ np.diag([*(self.size / points), 1])
        self.idle_objects = (drawing.kinds != raw.FPDF_PAGEOBJ_TEXT) & ~self._touch(drawing.bounds, glyphs["ink"])

    def draw(self) -> np.ndarray:
        return in_grey(self.page, self.size.tolist(), raw.FPDF_RENDER_NO_SMOOTHIMAGE)

    def leave_marks(self, glyphs: np.ndarray, bare: np.ndarray) -> np.ndarray:
        """Whether each character changes a pixel of `bare`, which is the page without text."""
        changed = cv2.threshold(cv2.absdiff(self.draw(), bare), MIN_CONTRAST, 1, cv2.THRESH_BINARY)[1]
        boxes = transformed(glyphs["ink"], self.to_pixels) - (0.5, 0, 0.5, 0)  # PDFium rounds a glyph's x down
        # Of a letter or digit only the middle counts: a patch may leave its tips, and a neighbour may bleed into it.
        sides = boxes[:, 2:] - boxes[:, :2]
        inset = np.where(sides[:, :1] < sides[:, 1:], sides * (0.15, 0.25), sides * 0.15)
        inset[np.strings.isalpha(glyphs["letter"]), 0] = -0.25  # all the ink of an L is at its side
        inset[:, 0] = np.minimum(inset[:, 0], (sides[:, 0] - MIN_WIDTH) / 2)
        is_letter = np.strings.isalnum(glyphs["letter"])
        inset = np.where(is_letter[:, None], inset, -0.5)
        marks = self._sums(changed, np.hstack([boxes[:, :2] + inset, boxes[:, 2:] - inset])) > 0
        # A comma is too small to be judged alone, so it goes with the digits on both its sides.
        inside = ~is_letter[1:-1] & is_letter[:-2] & is_letter[2:] & (marks[:-2] == marks[2:])
        inside &= np.abs(glyphs["order"][2:] - glyphs["order"][:-2]) <= 2
        marks[1:-1] = np.where(inside, marks[2:], marks[1:-1])
        return marks

    def _touch(self, bounds: np.ndarray, ink: np.ndarray) -> np.ndarray:
        boxes = transformed(ink, self.to_pixels)
        x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).clip(0, self.size - 1).astype(int).T
        middles = np.zeros(self.size[::-1], np.uint8)
        middles[y, x] = 1
        return self._sums(middles, transformed(bounds, self.to_pixels)) > 0

    def _sums(self, pixels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """The sum of the pixels that each box reaches."""
        table = cv2.integral(pixels)
        left, top = np.floor(boxes[:, :2]).clip(0, self.size).astype(int).T
        right, bottom = np.ceil(boxes[:, 2:]).clip(0, self.size).astype(int).T
        return table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]
