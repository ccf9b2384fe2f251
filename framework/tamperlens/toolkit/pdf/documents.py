"""Opens a PDF, or any earlier revision of it, with PDFium."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium

PAGES_PER_OPENING = 32  # PDFium keeps every stream that it has read, but opening a long file takes time

logging.getLogger("pypdfium2").setLevel(logging.ERROR)  # it advises rebuilding it on meeting an XFA form


class Prefix(io.FileIO):
    """A file as it was when it had `length` bytes. PDF readers seek to its end, and read into buffers."""

    def __init__(self, path: Path, length: int) -> None:
        super().__init__(path)
        self.length = length

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(self.length + offset) if whence == io.SEEK_END else super().seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        return super().readinto(memoryview(buffer).cast("B")[: max(0, self.length - self.tell())])


def open_document(path: Path, length: int | None = None) -> pdfium.PdfDocument:
    """The PDF in the file's first `length` bytes, or in all of them. The caller closes it."""
    document = pdfium.PdfDocument(Prefix(path, length) if length else path, autoclose=True)
    document.init_forms()  # or filled fields would not be drawn
    return document


class Pages:
    """Hands out a PDF's pages, each as the file has it, whatever was done to it when it was handed out before."""

    def __init__(self, path: Path, length: int | None = None) -> None:
        self._source = path, length
        self._used: set[int] = set()
        self.document = open_document(path, length)

    @contextmanager
    def page(self, index: int) -> Iterator[pdfium.PdfPage]:
        if index in self._used or len(self._used) >= PAGES_PER_OPENING:
            self.close()
            self.document, self._used = open_document(*self._source), set()
        self._used.add(index)
        page = self.document[index]
        try:
            yield page
        finally:
            page.close()

    def close(self) -> None:
        self.document.close()
