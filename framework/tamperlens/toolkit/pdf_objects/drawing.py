"""The objects that a page draws, in their order, as arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.toolkit.pdf_objects.annotations import Annotation
from tamperlens.toolkit.pdf_objects.bulk import address, function, returned, written
from tamperlens.toolkit.pdf_objects.model import Area, Layer, Shape

MAX_OBJECTS = 200_000  # a map or a plan has more; a dense page of figures has under 20,000
LAYERS: tuple[Layer, ...] = ("page", "field", "comment")


class TooMuchDrawn(Exception):
    """The page has more objects or characters than are read."""


@dataclass(frozen=True)
class Drawing:
    """One row for each object, with forms opened. Coordinates are the page's own.

    Attributes:
        handles: The objects' addresses, valid while the page is open.
        kinds: PDFium's object types.
        bounds: N×4, as left, bottom, right and top.
        axes: N×2×2. For text, its x and y axes, each as long as the font's size.
        layers: Indices into `LAYERS`.
    """

    handles: np.ndarray
    kinds: np.ndarray
    bounds: np.ndarray
    axes: np.ndarray
    layers: np.ndarray


def drawing_of(page: pdfium.PdfPage, own_objects: int, annotations: Sequence[Annotation]) -> Drawing:
    """Walks a page, on which whatever follows the first `own_objects` is its flattened annotations."""
    count = raw.FPDFPage_CountObjects(page)
    if count > MAX_OBJECTS:
        raise TooMuchDrawn
    top_level = returned("FPDFPage_GetObject", address(page.raw), range(count))
    parts, total = [], 0
    for handles, matrix, layer in _layers(top_level, own_objects, annotations):
        for leaves, *columns in _opened(handles, matrix):
            parts.append((leaves, *columns, np.full(len(leaves), LAYERS.index(layer))))
            if (total := total + len(leaves)) > MAX_OBJECTS:
                raise TooMuchDrawn
    return Drawing(*map(np.concatenate, zip(*parts, strict=True)))


def shapes_of(drawing: Drawing, to_upright: np.ndarray) -> tuple[Shape, ...]:
    orders = np.flatnonzero(drawing.kinds != raw.FPDF_PAGEOBJ_TEXT)
    handles, is_path = drawing.handles[orders].tolist(), drawing.kinds[orders] == raw.FPDF_PAGEOBJ_PATH
    filled = written("FPDFPath_GetDrawMode", handles, dtype=np.intc, values=2)[:, 0] != raw.FPDF_FILLMODE_NONE
    colours = colours_of(handles)
    lines = is_path & ~filled
    colours[lines] = colours_of(drawing.handles[orders[lines]].tolist(), "FPDFPageObj_GetStrokeColor")
    areas = transformed(drawing.bounds[orders], to_upright)
    rows = (column.tolist() for column in (orders, is_path, filled, areas, colours, drawing.layers[orders]))
    return tuple(
        Shape("fill" if fill else "line", Area(*area), tuple(colour), order, LAYERS[layer])
        if path
        else Shape("picture", Area(*area), None, order, LAYERS[layer])
        for order, path, fill, area, colour, layer in zip(*rows, strict=True)
    )


def colours_of(handles: Sequence[int], getter: str = "FPDFPageObj_GetFillColor") -> np.ndarray:
    """N×3, from 0 to 255."""
    return written(getter, handles, dtype=np.uintc, values=4)[:, :3].astype(np.int64)


def transformed(rectangles: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The bounds of N×4 rectangles under a 3×3 matrix for row vectors, with the lower x and y first."""
    corners = rectangles[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ matrix[:2, :2] + matrix[2, :2]
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


def _layers(
    top_level: np.ndarray, own_objects: int, annotations: Sequence[Annotation]
) -> Iterator[tuple[np.ndarray, np.ndarray, Layer]]:
    """The page's own objects, then each annotation's appearance, with the matrix that places them."""
    yield top_level[:own_objects], np.eye(3), "page"
    fields = [Area(*found.rectangle) for found in annotations if found.subtype == raw.FPDF_ANNOT_WIDGET]
    corners = np.reshape(fields, (-1, 4))
    for form in top_level[own_objects:].tolist():
        appearances, matrix = _children(form), _matrix(form)
        for at, bounds in enumerate(transformed(_bounds(appearances), matrix)):
            middle = (bounds[:2] + bounds[2:]) / 2
            in_field = ((corners[:, :2] <= middle) & (middle <= corners[:, 2:])).all(axis=1).any()
            yield appearances[at : at + 1], matrix, "field" if in_field else "comment"


def _opened(handles: np.ndarray, matrix: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Handles, kinds, bounds and axes of each stretch of objects between forms, and of those inside the forms."""
    kinds = returned("FPDFPageObj_GetType", handles.tolist())
    axes = _matrices(handles.tolist())[:, :2] @ matrix[:2, :2]
    # The font's size may be negative, which turns the text over.
    sizes = written("FPDFTextObj_GetFontSize", handles.tolist(), dtype=np.float32, values=1)
    columns = handles, kinds, transformed(_bounds(handles), matrix), axes * sizes[:, :, None]
    start = 0
    for at in np.flatnonzero(kinds == raw.FPDF_PAGEOBJ_FORM).tolist():
        yield [column[start:at] for column in columns]
        form, start = int(handles[at]), at + 1
        yield from _opened(_children(form), _matrix(form) @ matrix)
    yield [column[start:] for column in columns]


def _children(form: int) -> np.ndarray:
    return returned("FPDFFormObj_GetObject", form, range(function("FPDFFormObj_CountObjects")(form)))


def _bounds(handles: np.ndarray) -> np.ndarray:
    return written("FPDFPageObj_GetBounds", handles.tolist(), dtype=np.float32, values=4).astype(float)


def _matrices(handles: Sequence[int]) -> np.ndarray:
    return written("FPDFPageObj_GetMatrix", handles, dtype=np.float32, values=6, as_struct=True).reshape(-1, 3, 2)


def _matrix(handle: int) -> np.ndarray:
    return np.column_stack([_matrices([handle])[0], (0, 0, 1)])
