"""PDF: a scan as it is stored, the page as it is drawn where that shows more, and the pictures on it."""

import logging
import mmap
import re
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import count

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.api.errors import Unreadable
from tamperlens.api.limits import Limits
from tamperlens.api.page import Exhibit, Page, Placement
from tamperlens.formats.bounds import check_number, check_pages
from tamperlens.formats.pdf.drawing import Stored, as_stored, draw
from tamperlens.formats.pdf.layout import MIN_PICTURE_SIDE, Layout, Picture, layout_of

PAGES_PER_OPENING = 4  # PDFium keeps every stream that it has read until the document is closed
MAX_PICTURES = 24  # of one page, the largest first; the rest are seen in the drawn page
GRAPHIC_FLATNESS = 0.6  # the share of pixels equal to their neighbour, above which a picture is a logo or a chart

_PDFIUM = threading.Lock()  # it is not thread-safe
logging.getLogger("pypdfium2").setLevel(logging.ERROR)  # it advises rebuilding it on meeting an XFA form


def pages(exhibit: Exhibit, limits: Limits) -> Iterator[Page]:
    with closing(_pages(exhibit, limits)) as unlocked:
        yield from iter(partial(_next_locked, unlocked), None)


def sheet(exhibit: Exhibit, limits: Limits, number: int) -> np.ndarray:
    with _PDFIUM, _open(exhibit, limits) as document:
        check_number(number, len(document))
        return draw(layout_of(document[number - 1], limits))


def _next_locked(unlocked: Iterator[Page]) -> Page | None:
    with _PDFIUM:
        return next(unlocked, None)


def _pages(exhibit: Exhibit, limits: Limits) -> Generator[Page, None, None]:
    with _open(exhibit, limits) as document:
        total = len(document)
    for first in range(0, total, PAGES_PER_OPENING):
        with _open(exhibit, limits) as document:
            for index in range(first, min(first + PAGES_PER_OPENING, total)):
                with closing(document[index]) as page:
                    yield from _parts(layout_of(page, limits), exhibit, index + 1, limits)


def _open(exhibit: Exhibit, limits: Limits) -> pdfium.PdfDocument:
    # PDFium would show what is left of a file that is cut short, and say nothing of the rest.
    with exhibit.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"%%EOF")
        end = max(end, data.rfind(b"startxref", max(end, 0)))
        if end < 0 or re.search(rb"\d \d+ obj", data[end : end + 4096]):
            raise EOFError
    try:
        document = pdfium.PdfDocument(exhibit.path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("The PDF is encrypted and protected by a password. Send a copy without it.") from error
        raise ValueError("no pages were found in it") from error
    document.init_forms()  # or filled fields would not be drawn
    check_pages(len(document), limits)
    return document


def _parts(layout: Layout, exhibit: Exhibit, number: int, limits: Limits) -> Iterator[Page]:
    parts = count()

    def whole(rgb: np.ndarray, *, rendered: bool, beneath: np.ndarray | None = None) -> Page:
        placement = Placement(layout.size, (0, 0, *layout.size))
        return Page(rgb, exhibit, number, next(parts), placement, dpi=layout.dpi, rendered=rendered, beneath=beneath)

    def stored(picture: Picture, pixels: Stored) -> Page:
        placement = Placement(layout.size, layout.box(picture.shown))
        (rgb, jpeg, transparent), dpi = pixels, 72 * picture.scale[0]
        return Page(rgb, exhibit, number, next(parts), placement, jpeg, dpi=dpi, transparent=transparent)

    if layout.build is None:
        yield whole(draw(layout), rendered=True)
    elif layout.build == "picture":
        yield stored(layout.scan[0], as_stored(layout.scan[0], limits))
    else:
        yield whole(draw(layout, layout.marks, annotations=False), rendered=layout.build == "layers")

    if layout.build and (layout.marks or layout.annotated):
        rgb, beneath = draw(layout), draw(layout, layout.marks, annotations=False)
        if not np.array_equal(rgb, beneath):
            yield whole(rgb, rendered=True, beneath=beneath)
        del rgb, beneath

    pictures = [picture for picture in layout.pictures if picture.orientation and min(picture.size) >= MIN_PICTURE_SIDE]
    for picture in sorted(pictures, key=lambda picture: -picture.shown.extent)[:MAX_PICTURES]:
        pixels = as_stored(picture, limits)
        if min(pixels.rgb.shape[:2]) >= MIN_PICTURE_SIDE and not _is_graphic(pixels.rgb):
            yield stored(picture, pixels)


def _is_graphic(rgb: np.ndarray) -> bool:
    rows = rgb[:: 1 + len(rgb) // 256, :, 1]
    return bool(np.mean(rows[:, 1:] == rows[:, :-1]) > GRAPHIC_FLATNESS)
