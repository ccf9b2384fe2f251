"""PDF: a scan as it is stored, the page as it is drawn where that shows more, and the pictures on it."""

import mmap
import re
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.api.hooks import Attachment
from tamperlens.api.limits import Limits
from tamperlens.api.page import Exhibit, Page
from tamperlens.formats.bounds import check_number, check_pages
from tamperlens.formats.pdf import xfa
from tamperlens.formats.pdf.drawing import draw
from tamperlens.formats.pdf.layout import layout_of
from tamperlens.formats.pdf.masks import Masks
from tamperlens.formats.pdf.parts import parts_of
from tamperlens.toolkit.pdf.annotations import annotations_of
from tamperlens.toolkit.pdf.documents import open_document, open_structure

# PDFium keeps every stream that it has read until the document is closed. Opening it again costs more the more
# pages it has, so that is done only once it holds this many bytes of images, or this many pages.
HELD_BYTES, HELD_PAGES = 32 << 20, 250

_PDFIUM = threading.Lock()  # it is not thread-safe


def pages(exhibit: Exhibit, limits: Limits) -> Iterator[Page]:
    with closing(_pages(exhibit, limits)) as unlocked:
        yield from iter(partial(_next_locked, unlocked), None)


def sheet(exhibit: Exhibit, limits: Limits, number: int) -> np.ndarray:
    with _PDFIUM, _open(exhibit, limits) as document:
        check_number(number, len(document))
        return draw(layout_of(document[number - 1], Masks(exhibit), limits))


def unpack(exhibit: Exhibit, limits: Limits) -> Iterator[Attachment]:
    from tamperlens.formats.pdf import embedded
    from tamperlens.toolkit.pdf.attachments import DAMAGE

    with _PDFIUM:
        _open(exhibit, limits).close()
    try:
        with open_structure(exhibit) as pdf:
            yield from embedded.attachments(pdf, limits)
    except DAMAGE:  # PDFium reads some damaged files that pikepdf does not
        with _PDFIUM, _open(exhibit, limits) as document:
            subtypes = (annotation.subtype for page in document for annotation in annotations_of(page))
            has_files = document.count_attachments() or raw.FPDF_ANNOT_FILEATTACHMENT in subtypes
        if has_files:
            yield Attachment("attachments", error=embedded.MISSING)


def _next_locked(unlocked: Iterator[Page]) -> Page | None:
    with _PDFIUM:
        return next(unlocked, None)


def _pages(exhibit: Exhibit, limits: Limits) -> Generator[Page, None, None]:
    masks, done = Masks(exhibit), 0
    while True:
        with _open(exhibit, limits) as document:
            unchecked = xfa.UNCHECKED if xfa.is_dynamic(document, exhibit) else None
            held_bytes, last = 0, min(len(document), done + HELD_PAGES)
            while done < last and held_bytes < HELD_BYTES:
                with closing(document[done]) as page:
                    done += 1
                    layout = layout_of(page, masks, limits)
                    held_bytes += sum(picture.coded_bytes for picture in layout.scan + layout.pictures)
                    for number, part in enumerate(parts_of(layout, limits)):
                        part.exhibit, part.number, part.part = exhibit, done, number
                        part.unchecked = unchecked or part.unchecked
                        yield part
            if done >= len(document):
                return


def _open(exhibit: Exhibit, limits: Limits) -> pdfium.PdfDocument:
    # PDFium would show what is left of a file that is cut short, and say nothing of the rest.
    with exhibit.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"%%EOF")
        end = max(end, data.rfind(b"startxref", max(end, 0)))
        if end < 0 or re.search(rb"\d \d+ obj", data[end : end + 4096]):
            raise EOFError
    try:
        document = open_document(exhibit)
    except pdfium.PdfiumError as error:
        raise ValueError("no pages were found in it") from error
    check_pages(len(document), limits)
    return document
