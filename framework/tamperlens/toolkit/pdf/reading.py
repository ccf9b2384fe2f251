"""Reads one page of a PDF into `PdfObjects`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.toolkit.pdf.annotations import Annotation, annotations_of, flatten
from tamperlens.toolkit.pdf.documents import Pages
from tamperlens.toolkit.pdf.drawing import TooMuchDrawn, drawing_of, shapes_of, shown_matrix, transformed, turning
from tamperlens.toolkit.pdf.model import Area, Font, PdfObjects, PdfWord, Run, Sheet
from tamperlens.toolkit.pdf.visibility import Seen, read_glyphs
from tamperlens.toolkit.pdf.words import styles_of, word_of, words_of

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
    to_upright = to_shown @ turning((width, height), -turns)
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
) -> Iterator[PdfWord]:
    """Typed comments without an appearance. PDFium leaves them out, but other viewers show their text."""
    for order, annotation in enumerate(annotations, first_order):
        text = " ".join(annotation.text.split())
        if annotation.subtype == raw.FPDF_ANNOT_FREETEXT and text and not annotation.has_appearance:
            area = Area(*transformed(np.array([annotation.rectangle]), to_upright)[0].tolist())
            size = min(area.height, COMMENT_SIZE)
            if area.extent:
                run = Run(text, area, area.top + size, _VIEWERS_FONT, size, (0, 0, 0), order, "comment")
                yield word_of([run], sheet)
