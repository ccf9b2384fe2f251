"""Reads one page of a PDF into `PdfObjects`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.toolkit.pdf.annotations import Annotation, annotations_of, flatten
from tamperlens.toolkit.pdf.artwork import Artwork
from tamperlens.toolkit.pdf.documents import Pages
from tamperlens.toolkit.pdf.drawing import (
    LAYERS,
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
from tamperlens.toolkit.pdf.model import ARTWORK_FONT, Area, Font, PdfObjects, PdfWord, Run, Sheet
from tamperlens.toolkit.pdf.proofreading import proofread
from tamperlens.toolkit.pdf.rendering import Rendering
from tamperlens.toolkit.pdf.visibility import Seen, read_glyphs
from tamperlens.toolkit.pdf.words import CAPITAL_HEIGHT, styles_of, word_of, words_of

MAX_SLANT = 0.05  # radians, up to which text is upright
COMMENT_SIZE = 12  # points; what viewers use for a typed comment that does not say how to draw it
IN_LINE = 0.3  # of the font's size, by which a drawn word's foot and height may differ from its line's
MAX_DRAWN_IN_LINES = 8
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
    in_lines = list(_in_lines(drawn, words))
    if len(in_lines) <= MAX_DRAWN_IN_LINES:
        words += tuple(_numbers_in_artwork(in_lines, artwork, drawing, sheet))
    return replace(
        objects,
        words=tuple(sorted(words, key=lambda word: word.main.order)),
        drawn_words=tuple(area for area in drawn if area.width > 2 * area.height),
        patches=tuple(filter(None, patches)),
        misstated=tuple(misstated),
        complete=all(patches),
    )


def _in_lines(drawn: Sequence[Area], words: Sequence[PdfWord]) -> Iterator[tuple[Area, PdfWord]]:
    """The drawn words that stand in a line of text and have its size, each with a word of that line."""
    level = [word for word in words if word.upright] if drawn else []
    rights, baselines, sizes = np.reshape([(it.area.right, it.main.baseline, it.size) for it in level], (-1, 3)).T
    for area in drawn if level else ():
        apart = np.maximum(np.abs(area.bottom - baselines), np.abs(area.height - CAPITAL_HEIGHT * sizes)) / sizes
        apart[rights > area.left] = np.inf  # a value follows its label, and a logo comes first
        if apart.min() < IN_LINE and area.width > 2 * area.height:
            yield area, level[apart.argmin()]


def _numbers_in_artwork(
    in_lines: Sequence[tuple[Area, PdfWord]], artwork: Artwork, drawing: Drawing, sheet: Sheet
) -> Iterator[PdfWord]:
    for area, beside in in_lines:
        if any(map(str.isdecimal, text := artwork.rendering.read(area))):
            order = artwork.order_at(area)
            layer = LAYERS[drawing.layers[order]]
            yield word_of(
                [beside.main._replace(text=text, area=area, font=ARTWORK_FONT, order=order, layer=layer)], sheet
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
