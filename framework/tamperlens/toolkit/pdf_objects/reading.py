"""Reads one page of a PDF into `PdfObjects`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.toolkit.pdf_objects.annotations import Annotation, annotations_of, flatten
from tamperlens.toolkit.pdf_objects.documents import Pages
from tamperlens.toolkit.pdf_objects.drawing import TooMuchDrawn, drawing_of, shapes_of, transformed
from tamperlens.toolkit.pdf_objects.model import Area, Font, PdfObjects, Run, Sheet, Word
from tamperlens.toolkit.pdf_objects.visibility import Seen, read_glyphs
from tamperlens.toolkit.pdf_objects.words import styles_of, word_of, words_of

MAX_SLANT = 0.02  # radians, up to which text is upright
COMMENT_SIZE = 12  # points; what viewers use for a typed comment that does not say how to draw it
_VIEWERS_FONT = Font(-1, "", embedded=False)


def read_page(pages: Pages, index: int, pixels: tuple[int, int]) -> PdfObjects:
    """The objects of a page, with boxes for a drawing of it that is `pixels` wide and high."""
    with pages.page(index) as page:
        own_objects, to_shown = raw.FPDFPage_CountObjects(page), shown_matrix(page)
        annotations = list(annotations_of(page))
        try:
            if not annotations:
                return _read(page, own_objects, [], to_shown, pixels)
            crop = page.get_bbox()
            flatten(page)
            with closing(pages.document[index]) as flat:
                flat.set_cropbox(*crop)  # flattening forgets a box that the page inherits
                flat.set_mediabox(*crop)
                flat.set_rotation(page.get_rotation())  # which makes PDFium take up the boxes
                return _read(flat, own_objects, annotations, to_shown, pixels)
        except TooMuchDrawn:
            return PdfObjects(Sheet(page.get_size(), 0, pixels), complete=False)


def shown_matrix(page: pdfium.PdfPage) -> np.ndarray:
    """The 3×3 matrix for row vectors from the page's own coordinates to points from its top left corner as shown."""
    left, bottom, right, top = page.get_bbox()
    unturned = np.array([[1, 0, 0], [0, -1, 0], [-left, top, 1]], float)
    return unturned @ _turning((right - left, top - bottom), page.get_rotation() // 90)


def _turning(size: tuple[float, float], turns: int) -> np.ndarray:
    """The matrix that turns a sheet of this size clockwise by quarters."""
    matrix, (width, height) = np.eye(3), size
    for _ in range(turns % 4):
        matrix, width, height = matrix @ [[0, 1, 0], [-1, 0, 0], [height, 0, 1]], height, width
    return matrix


def _read(
    page: pdfium.PdfPage,
    own_objects: int,
    annotations: Sequence[Annotation],
    to_shown: np.ndarray,
    pixels: tuple[int, int],
) -> PdfObjects:
    drawing = drawing_of(page, own_objects, annotations)
    glyphs, seen = read_glyphs(page, drawing, to_shown)
    across, down = (drawing.axes[:, 0] @ to_shown[:2, :2]).T
    quarters = np.arctan2(down, across) / (np.pi / 2)
    directions = np.rint(quarters).astype(int) % 4
    turns = int(np.bincount(directions[glyphs["order"]], minlength=1).argmax())
    upright = (directions == turns) & (np.abs(quarters - np.rint(quarters)) * np.pi / 2 < MAX_SLANT)

    width, height = page.get_size()
    sheet = Sheet((height, width) if turns % 2 else (width, height), turns, pixels)
    to_upright = to_shown @ _turning((width, height), -turns)
    styles = styles_of(drawing, glyphs, to_upright)
    words, hidden, overprinted = (
        words_of(glyphs[seen == how], styles, upright, to_upright, sheet)
        for how in (Seen.SHOWN, Seen.HIDDEN, Seen.OVERPRINTED)
    )
    words += tuple(_undrawn_comments(annotations, len(drawing.handles), to_upright, sheet))
    fields = sum(annotation.subtype == raw.FPDF_ANNOT_WIDGET for annotation in annotations)
    return PdfObjects(sheet, words, hidden, overprinted, shapes_of(drawing, to_upright), fields)


def _undrawn_comments(
    annotations: Sequence[Annotation], first_order: int, to_upright: np.ndarray, sheet: Sheet
) -> Iterator[Word]:
    """Typed comments without an appearance. PDFium leaves them out, but other viewers show their text."""
    for order, annotation in enumerate(annotations, first_order):
        text = " ".join(annotation.text.split())
        if annotation.subtype == raw.FPDF_ANNOT_FREETEXT and text and not annotation.has_appearance:
            area = Area(*transformed(np.array([annotation.rectangle]), to_upright)[0].tolist())
            size = min(area.height, COMMENT_SIZE)
            if area.extent:
                run = Run(text, area, area.top + size, _VIEWERS_FONT, size, (0, 0, 0), order, "comment")
                yield word_of([run], sheet)
