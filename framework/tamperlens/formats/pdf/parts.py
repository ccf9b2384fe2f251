"""The pictures that one page of a PDF gives to the analyzers. docs/formats.md has the table."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from tamperlens.api.limits import Limits
from tamperlens.api.page import Page, Placement
from tamperlens.formats import resolution
from tamperlens.formats.bounds import ASK_SMALLER
from tamperlens.formats.pdf.drawing import Stored, as_stored, draw, ink_of
from tamperlens.formats.pdf.layout import MIN_PICTURE_SIDE, POINTS_PER_INCH, Layout, Picture

MAX_PICTURES = 48  # of one page, the largest first
TOO_MANY = (
    f"Only the {MAX_PICTURES} largest pictures of the page were examined. Ask the sender for the pictures as files."
)
GRAPHIC_FLATNESS = 0.6  # the share of pixels equal to their neighbour, above which a picture is a logo or a chart


def parts_of(layout: Layout, limits: Limits) -> Iterator[Page]:
    if layout.build is None:
        yield _whole(layout, draw(layout), rendered=True)
    else:
        yield from _scan_and_overlay(layout, limits)
    pictures = [picture for picture in layout.pictures if min(picture.size) >= MIN_PICTURE_SIDE]
    stored = ((picture, as_stored(picture, limits)) for picture in sorted(pictures, key=lambda it: -it.shown.extent))
    photos = (_placed(layout, picture, pixels) for picture, pixels in stored if _is_photograph(pixels.rgb))
    for count, photo in enumerate(islice(photos, MAX_PICTURES), 1):
        if count == MAX_PICTURES and next(photos, None):
            photo.unchecked = TOO_MANY
        yield photo


def _scan_and_overlay(layout: Layout, limits: Limits) -> Iterator[Page]:
    if layout.build == "picture":
        [picture] = layout.scan
        scan = _placed(layout, picture, as_stored(picture, limits))
        if not scan.jpeg and picture.is_bilevel:  # a fax; any other scan was merely stretched to fill the page
            scan = resolution.applied(scan, resolution.stated(picture.scale, POINTS_PER_INCH), limits)
    else:
        scan = _whole(layout, draw(layout, layout.marks, annotations=False))
        if layout.build == "layers" and any(picture.is_mask for picture in layout.scan):
            if sum(math.prod(picture.size) for picture in layout.scan) > limits.pixels:
                scan.unchecked = (
                    f"The scan's layers were not examined, as they hold over {limits.pixels:,} pixels. {ASK_SMALLER}"
                )
            else:
                scan.layers = [_layer(layout, picture, limits) for picture in layout.scan]
    scan.repeats_glyphs = repeats_glyphs = any(picture.places_symbols for picture in layout.scan)
    yield scan
    if layout.marks or layout.annotated:
        beneath = draw(layout, layout.marks, annotations=False) if layout.build == "picture" else scan.rgb
        overlay = _whole(layout, draw(layout), rendered=True)
        overlay.beneath, overlay.repeats_glyphs = beneath, repeats_glyphs
        if not np.array_equal(overlay.rgb, beneath):
            yield overlay


def _layer(layout: Layout, picture: Picture, limits: Limits) -> Page:
    """One layer of a mixed raster. A mask is black where it paints, and has `transparent` set."""
    pixels = ink_of(picture) if picture.is_mask else as_stored(picture, limits)
    return _placed(layout, picture, pixels._replace(transparent=picture.is_mask))


def _whole(layout: Layout, rgb: np.ndarray, *, rendered: bool = False) -> Page:
    return Page(rgb, placement=Placement(layout.size, (0, 0, *layout.size)), dpi=layout.dpi, rendered=rendered)


def _placed(layout: Layout, picture: Picture, pixels: Stored) -> Page:
    placement, dpi = Placement(layout.size, layout.box(picture.shown)), POINTS_PER_INCH * picture.scale[0]
    return Page(pixels.rgb, placement=placement, jpeg=pixels.jpeg, dpi=dpi, transparent=pixels.transparent)


def _is_photograph(rgb: np.ndarray) -> bool:
    rows = rgb[:: 1 + len(rgb) // 256, :, 1]
    return min(rgb.shape[:2]) >= MIN_PICTURE_SIDE and bool(np.mean(rows[:, 1:] == rows[:, :-1]) <= GRAPHIC_FLATNESS)
