"""Which characters a reader sees. The page is drawn with and without them, so every way of hiding text is found."""

from enum import IntEnum

import cv2
import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw
from scipy.spatial import KDTree

from tamperlens.toolkit.pdf.drawing import Drawing, switched_off, transformed
from tamperlens.toolkit.pdf.glyphs import glyphs_of

PIXELS_PER_POINT = 1.25  # a digit of small print is then 4 pixels wide
MAX_PIXELS = 4_000_000
MIN_CONTRAST = 4  # grey levels by which a character that shows changes some pixel
MIN_OVERLAP = 0.35  # of the smaller character's box; kerning and italics overlap less
NEIGHBOURS = 4  # the nearest characters that are tried for overlap
MAX_DEPTH = 3  # of texts on top of each other that are told apart
SAME_PLACE = 0.25  # of a character's height: a copy this near makes it bold, or is its shadow


class Seen(IntEnum):
    SHOWN = 0
    HIDDEN = 1
    OVERPRINTED = 2
    REPEATED = 3


def read_glyphs(page: pdfium.PdfPage, drawing: Drawing, to_shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The page's characters, and how each is `Seen`."""
    glyphs = glyphs_of(page, drawing)
    if not len(glyphs):
        return glyphs, np.zeros(0, int)
    depths = np.zeros(len(drawing.handles), int)
    under, over = _overlaps(glyphs)
    for _ in range(MAX_DEPTH - 1):
        np.maximum.at(depths, glyphs["order"][under], depths[glyphs["order"][over]] + 1)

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
    return glyphs, seen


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
    shared = (np.minimum(ink[one, 2:], ink[other, 2:]) - np.maximum(ink[one, :2], ink[other, :2])).clip(0).prod(axis=1)
    extents = (ink[:, 2:] - ink[:, :2]).prod(axis=1)
    overlapping = shared > MIN_OVERLAP * np.minimum(extents[one], extents[other]).clip(1e-6)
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
        width, height = self.size.tolist()
        bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_Gray)
        pixels = bitmap.to_numpy().reshape(height, width)
        pixels[:] = 255
        raw.FPDF_RenderPageBitmap(bitmap, self.page, 0, 0, width, height, 0, raw.FPDF_RENDER_NO_SMOOTHIMAGE)
        return pixels

    def leave_marks(self, glyphs: np.ndarray, bare: np.ndarray) -> np.ndarray:
        """Whether each character changes a pixel of `bare`, which is the page without text."""
        changed = cv2.threshold(cv2.absdiff(self.draw(), bare), MIN_CONTRAST, 1, cv2.THRESH_BINARY)[1]
        boxes = transformed(glyphs["ink"], self.to_pixels) - (0.5, 0, 0.5, 0)  # PDFium rounds a glyph's x down
        # Of a letter or digit only the middle counts: a patch may leave its tips, and a neighbour may bleed into it.
        sides = boxes[:, 2:] - boxes[:, :2]
        inset = np.where(sides[:, :1] < sides[:, 1:], sides * (0.15, 0.25), sides * 0.15)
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
