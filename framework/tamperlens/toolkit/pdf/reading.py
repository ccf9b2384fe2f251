"""Reads one page of a PDF into `PdfObjects`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.toolkit.pdf.annotations import Annotation, annotations_of, flatten
from tamperlens.toolkit.pdf.artwork import Artwork, is_word_shaped
from tamperlens.toolkit.pdf.documents import Pages
from tamperlens.toolkit.pdf.drawing import (
    Drawing,
    TooMuchDrawn,
    drawing_of,
    in_grey,
    shapes_of,
    shown_matrix,
    switched_off,
    transformed,
    turning,
)
from tamperlens.toolkit.pdf.model import Area, Font, PdfObjects, PdfWord, Run, Sheet
from tamperlens.toolkit.pdf.proofreading import proofread
from tamperlens.toolkit.pdf.rendering import Rendering
from tamperlens.toolkit.pdf.visibility import Seen, read_glyphs
from tamperlens.toolkit.pdf.words import styles_of, word_of, words_of

MAX_SLANT = 0.05  # radians, up to which text is upright
COMMENT_SIZE = 12  # points; what viewers use for a typed comment that does not say how to draw it
_VIEWERS_FONT = Font(-1, "", embedded=False)


def read_page(pages: Pages, index: int, pixels: tuple[int, int], gray: np.ndarray | None = None) -> PdfObjects:
    """The objects of a page, with boxes for a drawing of it that is `pixels` wide and high.

    Args:
        gray: That drawing. Without it, the file is believed about what its characters are.
    """
    with pages.page(index) as page:
        own_objects, annotations = raw.FPDFPage_CountObjects(page), list(annotations_of(page))
        if annotations:
            flatten(page, index)
        try:
            return _read(page, drawing_of(page, own_objects, annotations), annotations, pixels, gray)
        except TooMuchDrawn:
            return PdfObjects(Sheet(page.get_size(), 0, pixels), complete=False)


def _read(
    page: pdfium.PdfPage,
    drawing: Drawing,
    annotations: Sequence[Annotation],
    pixels: tuple[int, int],
    gray: np.ndarray | None,
) -> PdfObjects:
    to_shown = shown_matrix(page)
    glyphs, seen = read_glyphs(page, drawing, to_shown)
    orders = glyphs["order"]
    across, down = (drawing.axes[:, 0] @ to_shown[:2, :2]).T
    quarters = np.arctan2(down, across) / (np.pi / 2)
    directions = np.rint(quarters).astype(int) % 4
    turns = int(np.bincount(directions[orders], minlength=1).argmax())
    upright = (directions == turns) & (np.abs(quarters - np.rint(quarters)) * np.pi / 2 < MAX_SLANT)

    width, height = page.get_size()
    sheet = Sheet((height, width) if turns % 2 else (width, height), turns, pixels)
    to_upright = to_shown @ turning((width, height), -turns)
    styles, letters, legible = styles_of(drawing, glyphs, to_upright), glyphs["letter"].copy(), True
    rendering = None if gray is None else Rendering(gray, sheet)
    if rendering and len(glyphs):
        ink, shown = transformed(glyphs["ink"], to_upright), (seen == Seen.SHOWN) & upright[orders]
        letters, legible = proofread(letters, ink, styles.numbers[orders], styles.sizes[orders], shown, rendering)
    words, hidden, overprinted = (
        words_of(glyphs[seen == how], letters[seen == how], styles, upright, to_upright, sheet)
        for how in (Seen.SHOWN, Seen.HIDDEN, Seen.OVERPRINTED)
    )
    misstated = []
    if legible and (letters != glyphs["letter"]).any():
        visible = glyphs[seen == Seen.SHOWN]
        stated = {it.area: it.text for it in words_of(visible, visible["letter"], styles, upright, to_upright, sheet)}
        misstated = [(word, stated[word.area]) for word in words if stated.get(word.area, word.text) != word.text]
    words += tuple(_undrawn_comments(annotations, len(drawing.handles), to_upright, sheet))
    fields = sum(annotation.subtype == raw.FPDF_ANNOT_WIDGET for annotation in annotations)
    objects = PdfObjects(sheet, words, hidden, overprinted, shapes_of(drawing, to_upright), fields, legible=legible)
    if rendering is None:
        return objects

    def draw_without(left_out: np.ndarray) -> Rendering:
        with switched_off(drawing.handles[left_out]):
            return Rendering(in_grey(page, pixels), sheet)

    artwork = Artwork(drawing, transformed(drawing.bounds, to_upright), orders, rendering)
    drawn, patches = artwork.words(words + overprinted), list(artwork.patches(draw_without))
    return replace(
        objects,
        words=artwork.with_numbers(words, drawn, sheet),
        drawn_words=tuple(area for area in drawn if is_word_shaped(area)),
        patches=tuple(filter(None, patches)),
        misstated=tuple(misstated),
        complete=all(patches),
    )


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
