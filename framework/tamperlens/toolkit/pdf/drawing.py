"""The one walk over a page: the objects that it draws, in their order, as arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import ArrayLike
from pypdfium2 import raw

from tamperlens.toolkit.pdf.annotations import Annotation
from tamperlens.toolkit.pdf.bulk import address, function, returned, written
from tamperlens.toolkit.pdf.model import Area, Layer, Shape

MAX_OBJECTS = 200_000  # a map or a plan has more; a dense page of figures has under 20,000
LAYERS: tuple[Layer, ...] = ("page", "field", "comment")


class TooMuchDrawn(Exception):
    """The page has more objects or characters than are read."""


class Form(NamedTuple):
    """A form XObject, or the page itself. `matrix` leads from the coordinates of what is in it to the page's."""

    handle: int
    matrix: np.ndarray
    outer: Form | None = None

    def with_outer(self) -> list[Form]:
        """This form and those around it, of which the page is the last."""
        return [self, *self.outer.with_outer()] if self.outer else [self]


@dataclass(frozen=True)
class Drawing:
    """One row for each object, with forms opened. Coordinates are the page's own.

    Attributes:
        handles: The objects' addresses, valid while the page is open.
        kinds: PDFium's object types.
        bounds: N×4, as left, bottom, right and top.
        matrices: N×3×2, from each object's coordinates to the page's.
        layers: Indices into `LAYERS`.
        forms: The `Form` that holds each.
    """

    handles: np.ndarray
    kinds: np.ndarray
    bounds: np.ndarray
    matrices: np.ndarray
    layers: np.ndarray
    forms: list[Form]

    @cached_property
    def axes(self) -> np.ndarray:
        """N×2×2. For text, its x and y axes, each as long as the font's size. A negative size turns it over."""
        sizes = written("FPDFTextObj_GetFontSize", self.handles.tolist(), dtype=np.float32, values=1)
        return self.matrices[:, :2] * sizes[:, :, None]

    def clips(self, order: int) -> Iterator[np.ndarray]:
        """The bounds, 1×4, of each path that clips an object or a form around it."""
        handle = int(self.handles[order])
        for form in self.forms[order].with_outer():
            paths = function("FPDFPageObj_GetClipPath")(handle)
            for path in range(function("FPDFClipPath_CountPaths")(paths)):
                count = function("FPDFClipPath_CountPathSegments")(paths, path)
                if segments := returned("FPDFClipPath_GetPathSegment", paths, path, range(count)).tolist():
                    points = written("FPDFPathSegment_GetPoint", segments, dtype=np.float32, values=2)
                    points = points @ form.matrix[:2, :2] + form.matrix[2, :2]
                    yield np.r_[points.min(axis=0), points.max(axis=0)][None]
            handle = form.handle


def drawing_of(page: pdfium.PdfPage, own_objects: int | None = None, annotations: Sequence[Annotation] = ()) -> Drawing:
    """Walks a page, on which whatever follows the first `own_objects` is its flattened annotations."""
    count = raw.FPDFPage_CountObjects(page)
    if count > MAX_OBJECTS:
        raise TooMuchDrawn
    top_level = returned("FPDFPage_GetObject", address(page.raw), range(count))
    parts, forms = [], list[Form]()
    for handles, outer, layer in _layers(top_level, count if own_objects is None else own_objects, annotations):
        for form, columns in _opened(handles, outer):
            parts.append((*columns, np.full(len(columns[0]), LAYERS.index(layer))))
            forms += [form] * len(columns[0])
            if len(forms) > MAX_OBJECTS:
                raise TooMuchDrawn
    handles, kinds, bounds, matrices, layers = map(np.concatenate, zip(*parts, strict=True))
    return Drawing(handles, kinds, bounds, matrices, layers, forms)


@contextmanager
def switched_off(handles: ArrayLike) -> Iterator[None]:
    """Meanwhile, these objects are neither drawn nor read."""
    returned("FPDFPageObj_SetIsActive", np.ravel(handles).tolist(), 0)
    yield
    returned("FPDFPageObj_SetIsActive", np.ravel(handles).tolist(), 1)


def in_grey(page: pdfium.PdfPage, size: Sequence[int], flags: int = 0) -> np.ndarray:
    """The page's active objects, drawn on white."""
    bitmap = pdfium.PdfBitmap.new_native(size[0], size[1], raw.FPDFBitmap_Gray)
    pixels = bitmap.to_numpy().reshape(size[1], size[0])
    pixels[:] = 255
    raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, *size, 0, flags)
    return pixels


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


def shown_matrix(page: pdfium.PdfPage) -> np.ndarray:
    """The 3×3 matrix for row vectors from the page's own coordinates to points from its top left corner as shown."""
    left, bottom, right, top = page.get_bbox()
    unturned = np.array([[1, 0, 0], [0, -1, 0], [-left, top, 1]], float)
    return unturned @ turning((right - left, top - bottom), page.get_rotation() // 90)


def turning(size: tuple[float, float], turns: int) -> np.ndarray:
    """The matrix that turns a sheet of this size clockwise by quarters."""
    matrix, (width, height) = np.eye(3), size
    for _ in range(turns % 4):
        matrix, width, height = matrix @ [[0, 1, 0], [-1, 0, 0], [height, 0, 1]], height, width
    return matrix


def _layers(
    top_level: np.ndarray, own_objects: int, annotations: Sequence[Annotation]
) -> Iterator[tuple[np.ndarray, Form, Layer]]:
    """The page's own objects, then each annotation's appearance, with the form that holds them."""
    page = Form(0, np.eye(3))
    yield top_level[:own_objects], page, "page"
    corners = np.reshape([found.rectangle for found in annotations if found.subtype == raw.FPDF_ANNOT_WIDGET], (-1, 4))
    for handle in top_level[own_objects:].tolist():
        appearances, form = _children(handle), _inside(handle, page)
        for at, bounds in enumerate(transformed(_bounds(appearances), form.matrix)):
            middle = (bounds[:2] + bounds[2:]) / 2
            in_field = ((corners[:, :2] <= middle) & (middle <= corners[:, 2:])).all(axis=1).any()
            yield appearances[at : at + 1], form, "field" if in_field else "comment"


def _opened(handles: np.ndarray, form: Form) -> Iterator[tuple[Form, list[np.ndarray]]]:
    """Handles, kinds, bounds and matrices of each stretch of objects between forms, and of those inside the forms."""
    kinds = returned("FPDFPageObj_GetType", handles.tolist())
    matrices = _matrices(handles.tolist()) @ form.matrix[:2, :2]
    matrices[:, 2] += form.matrix[2, :2]
    columns, start = (handles, kinds, transformed(_bounds(handles), form.matrix), matrices), 0
    for at in np.flatnonzero(kinds == raw.FPDF_PAGEOBJ_FORM).tolist():
        yield form, [column[start:at] for column in columns]
        handle, start = int(handles[at]), at + 1
        yield from _opened(_children(handle), _inside(handle, form))
    yield form, [column[start:] for column in columns]


def _children(form: int) -> np.ndarray:
    return returned("FPDFFormObj_GetObject", form, range(function("FPDFFormObj_CountObjects")(form)))


def _bounds(handles: np.ndarray) -> np.ndarray:
    return written("FPDFPageObj_GetBounds", handles.tolist(), dtype=np.float32, values=4).astype(float)


def _matrices(handles: Sequence[int]) -> np.ndarray:
    return written("FPDFPageObj_GetMatrix", handles, dtype=np.float32, values=6, as_struct=True).reshape(-1, 3, 2)


def _inside(handle: int, outer: Form) -> Form:
    return Form(handle, np.column_stack([_matrices([handle])[0], (0, 0, 1)]) @ outer.matrix, outer)
