"""What lies where on a PDF's page, worked out without decoding any of it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from ctypes import cast
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.api.limits import Limits
from tamperlens.api.orientation import TURNS, Turn
from tamperlens.api.result import Box
from tamperlens.formats.bounds import check_pixels
from tamperlens.formats.pdf import images
from tamperlens.formats.pdf.masks import Mask, Masks
from tamperlens.toolkit.pdf.annotations import annotations_of
from tamperlens.toolkit.pdf.bulk import address, returned
from tamperlens.toolkit.pdf.drawing import Drawing, TooMuchDrawn, drawing_of, shown_matrix, transformed
from tamperlens.toolkit.pdf.model import PAGE_PICTURE, Area

POINTS_PER_INCH = 72
RENDER_DPI = 200  # what office scanners use
MAX_DRAWN_PIXELS = 16_000_000  # A3 at 280 dpi; a poster or a plan is drawn smaller
LAYER_COVER = 0.1  # black-and-white pictures over this much of a scan are its text layer, and not a signature
MIN_PICTURE_SIDE = 128  # pixels; anything smaller is an icon, a rule or a stretched tint

_UNIT_SQUARE = np.array([[0, 0, 1, 1]])
_UNPAINTED_TEXT = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)

Build = Literal["picture", "strips", "layers"]


@dataclass(eq=False)
class Picture:
    """An image on the page.

    Attributes:
        orientation: What turns it as the page shows it, but for any slant.
        whole: Where it is placed.
        shown: What the page's edges and clipping leave of that.
        mask: Says where it paints. It is looked up only for the pictures of a scan.
    """

    image: pdfium.PdfImage
    orientation: int
    slanted: bool
    whole: Area
    shown: Area
    mask: Mask | None = None

    @property
    def stored_size(self) -> tuple[int, int]:
        """The width and height of the image or of its mask, whichever is finer."""
        own = self.image.get_px_size()
        return max(own, self.mask.size, key=math.prod) if self.mask else own

    @property
    def size(self) -> tuple[int, int]:
        """Its pixels across and down the page."""
        width, height = self.stored_size
        return (height, width) if TURNS[self.orientation].transpose else (width, height)

    @property
    def coded_bytes(self) -> int:
        return raw.FPDFImageObj_GetImageDataRaw(self.image, None, 0)

    @property
    def has_finer_mask(self) -> bool:
        return self.stored_size != self.image.get_px_size()

    @cached_property
    def is_bilevel(self) -> bool:
        return self.image.get_metadata().bits_per_pixel == 1

    @property
    def is_mask(self) -> bool:
        """Whether it holds the shapes of a layered scan's text: by itself, or as the mask of the text's colours."""
        return self.has_finer_mask or (self.mask.bits == 1 if self.mask else self.is_bilevel)

    @property
    def places_symbols(self) -> bool:
        return bool(self.mask and self.mask.places_symbols) or images.places_symbols(self.image)

    @property
    def scale(self) -> tuple[float, float]:
        """Pixels per point, across and down."""
        return self.size[0] / self.whole.width, self.size[1] / self.whole.height


@dataclass(eq=False)
class Layout:
    """A page, taken apart.

    Attributes:
        build: How its scan is stored: as one picture, in strips side by side, or in layers that only drawing
            can join (a mixed raster, or a picture at a slant). None for a born-digital page.
        scan: The pictures that make up the scan, in painting order.
        pictures: The other pictures.
        marks: The handles of everything that is painted and is not the scan, those pictures included.
        annotated: It has form fields, stamps or other annotations that may show.
        size: Of the sheet in pixels, chosen so that a scan's pixels are the sheet's.
    """

    page: pdfium.PdfPage
    build: Build | None
    scan: list[Picture]
    pictures: list[Picture]
    marks: list[int]
    annotated: bool
    size: tuple[int, int]

    @property
    def dpi(self) -> float:
        return POINTS_PER_INCH * self.size[0] / self.page.get_width()

    def box(self, area: Area) -> Box:
        """An area's place on the sheet."""
        (width, height), (across, down) = self.size, self.page.get_size()
        x, y = min(round(area.left * width / across), width - 1), min(round(area.top * height / down), height - 1)
        wide, high = round(area.width * width / across), round(area.height * height / down)
        return x, y, min(max(wide, 1), width - x), min(max(high, 1), height - y)


def layout_of(page: pdfium.PdfPage, masks: Masks, limits: Limits) -> Layout:
    paper = Area(0, 0, *page.get_size())
    if not paper.extent:
        raise ValueError("a page has no size")
    try:
        drawing, to_shown = drawing_of(page), shown_matrix(page)
    except TooMuchDrawn:
        return Layout(page, None, [], [], [], False, _sheet_size(paper, None, [], limits))
    is_image = drawing.kinds == raw.FPDF_PAGEOBJ_IMAGE
    drawn = ~is_image & ~np.isin(returned("FPDFTextObj_GetTextRenderMode", drawing.handles.tolist()), _UNPAINTED_TEXT)
    placed = (_picture(page, drawing, order, to_shown, limits) for order in np.flatnonzero(is_image).tolist())
    pictures = list(filter(None, placed))
    build, scan = _find_scan(pictures, map(Area._make, transformed(drawing.bounds[drawn], to_shown)), paper)
    chosen = set(scan)
    scan = [picture for picture in pictures if picture in chosen]
    pictures = [picture for picture in pictures if picture not in chosen]
    for picture in scan:
        mask = masks.of(picture.image.get_px_size(), picture.coded_bytes)
        # PDFium can still apply a mask that is too large to be taken out.
        picture.mask = mask if mask and math.prod(mask.size) <= limits.pixels else None
        build = "layers" if picture.has_finer_mask else build
    marks = drawing.handles[drawn].tolist() + [address(picture.image.raw) for picture in pictures]
    annotated = any(annotations_of(page))
    return Layout(page, build, scan, pictures, marks, annotated, _sheet_size(paper, build, scan, limits))


def _picture(
    page: pdfium.PdfPage, drawing: Drawing, order: int, to_shown: np.ndarray, limits: Limits
) -> Picture | None:
    """Places an image, unless nothing of it shows."""
    image = pdfium.PdfImage(cast(int(drawing.handles[order]), raw.FPDF_PAGEOBJECT), page)
    images.repair(image, limits)
    width, height = image.get_px_size()
    matrix = np.column_stack([drawing.matrices[order], (0, 0, 1)]) @ to_shown
    whole = Area(*transformed(_UNIT_SQUARE, matrix)[0].tolist())
    shown = whole.within(Area(0, 0, *page.get_size()))
    for clip in drawing.clips(order):
        shown = shown.within(Area(*transformed(clip, to_shown)[0].tolist()))
    if not (shown.extent > 0 and width and height):
        return None
    check_pixels(width, height, limits)
    # An image fills the unit square, with its first row at y = 1.
    (a, b), (c, d) = (matrix[:2, :2] * [[1], [-1]]).tolist()
    if transpose := abs(a * d) < abs(b * c):
        a, b, c, d, width, height = c, d, a, b, height, width
    square = abs(b) * height <= abs(d) and abs(c) * width <= abs(a)  # to within a pixel
    orientation = next(number for number, turn in TURNS.items() if turn == Turn(transpose, a < 0, d < 0))
    return Picture(image, orientation, not square, whole, shown)


def _find_scan(pictures: list[Picture], drawn: Iterator[Area], paper: Area) -> tuple[Build | None, list[Picture]]:
    """A picture is the scan if it covers much of the page, or if whatever else is on the page touches it."""
    detailed = [picture for picture in pictures if max(picture.size) >= MIN_PICTURE_SIDE]
    if not detailed:
        return None, []
    base = max(detailed, key=lambda picture: picture.shown.extent)
    strips = _strips(base, detailed)
    cover = sum(strip.shown.extent for strip in strips)
    others = [picture for picture in pictures if picture not in strips]
    rest = chain(drawn, (picture.shown for picture in others))
    if cover < PAGE_PICTURE * paper.extent and not all(area.within(base.shown).extent for area in rest):
        return None, []
    broad = [picture for picture in others if picture.shown.within(base.shown).extent >= PAGE_PICTURE * cover]
    masks = [picture for picture in others if picture not in broad and picture.is_bilevel]
    if broad or sum(mask.shown.extent for mask in masks) >= LAYER_COVER * cover:
        return "layers", strips + broad + masks
    if base.slanted:
        return "layers", strips
    return "picture" if len(strips) == 1 else "strips", strips


def _strips(base: Picture, pictures: list[Picture]) -> list[Picture]:
    """`base` and the pictures that continue it edge to edge at the same resolution, as printer drivers cut a scan."""
    slack = 2 / min(base.scale)
    alike = [
        picture
        for picture in pictures
        if picture is not base and math.isclose(picture.scale[0], base.scale[0], rel_tol=0.02)
    ]
    strips = [base]
    for strip in strips:
        touching = [picture for picture in alike if _abut(strip.shown, picture.shown, slack)]
        alike = [picture for picture in alike if picture not in touching]
        strips += touching
    return strips


def _abut(one: Area, other: Area, slack: float) -> bool:
    shared = one.within(other)
    thin, long = sorted((shared.width, shared.height))
    return abs(thin) <= slack < long


def _sheet_size(paper: Area, build: Build | None, scan: list[Picture], limits: Limits) -> tuple[int, int]:
    across = down = RENDER_DPI / POINTS_PER_INCH
    allowed = MAX_DRAWN_PIXELS
    if scan:
        # The text of a layered scan is in its mask, which is finer than its background and has more pixels.
        finest = max(scan, key=lambda picture: (build == "layers" and picture.is_mask, math.prod(picture.size)))
        across, down = finest.scale
        if not math.isclose(across, down, rel_tol=0.02):  # a fax's pixels are twice as high as wide
            across = down = max(across, down)
        stored = scan if build == "strips" else [finest]
        allowed = max(allowed, round(sum(math.prod(picture.size) for picture in stored) / PAGE_PICTURE))
    shrink = min(1, math.sqrt(min(allowed, limits.pixels) / (paper.extent * across * down)))
    return max(1, round(paper.right * across * shrink)), max(1, round(paper.bottom * down * shrink))
