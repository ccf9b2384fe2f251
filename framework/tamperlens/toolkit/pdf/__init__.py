"""The text and shapes that a PDF's page draws, with what is hidden told apart from what a reader sees.

An analyzer lists `PDF_OBJECTS` in `requires`, and calls `page.extract(PDF_OBJECTS)`.
"""

from __future__ import annotations

import weakref
from dataclasses import replace
from typing import TYPE_CHECKING

from tamperlens.api.extractor import Extractor
from tamperlens.toolkit.pdf.model import ARTWORK_FONT, Area, Font, Patch, PdfObjects, PdfWord, Run, Shape, Sheet

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit, Page
    from tamperlens.toolkit.pdf.documents import Pages

__all__ = ["ARTWORK_FONT", "PDF_OBJECTS", "Area", "Font", "Patch", "PdfObjects", "PdfWord", "Run", "Shape", "Sheet"]


def _objects_of(page: Page) -> PdfObjects | None:
    """None unless the picture is a PDF's whole page as it is drawn: a stored scan or photograph has no objects."""
    if not (page.exhibit and page.exhibit.format == "pdf" and page.rendered):
        return None
    from tamperlens.toolkit.pdf.reading import read_page

    return read_page(page.exhibit.cached(_pages_of), page.number - 1, (page.width, page.height), page.gray)


def _pages_of(exhibit: Exhibit) -> Pages:
    from tamperlens.toolkit.pdf.documents import Pages

    pages = Pages(replace(exhibit))  # With the exhibit itself, the two would keep each other and the file open.
    weakref.finalize(exhibit, pages.close)
    return pages


PDF_OBJECTS = Extractor("pdf-objects", "2.0", _objects_of)
