"""The one place that opens a PDF, or an earlier revision of it, and that knows its password."""

from __future__ import annotations

import io
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.api.errors import PasswordNeeded, Unreadable
from tamperlens.toolkit.pdf.bulk import address, text_from

if TYPE_CHECKING:
    import pikepdf

    from tamperlens.api.page import Exhibit

WRONG_PASSWORD = f"The file is locked with a password, and the one that was given is wrong. {PasswordNeeded.ASK}"
OTHER_LOCK = "The PDF is encrypted with a certificate or a rights server. Ask the sender for an unprotected copy."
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


def password_of(exhibit: Exhibit) -> str:
    """What opens the PDF. That is "" for most files, also for an unlocked one that came with a password.

    Raises:
        PasswordNeeded: The exhibit has no password, or a wrong one.
    """
    given = exhibit.password or ""
    for password in dict.fromkeys(("", given, given.strip())):  # one that is pasted may bring a space along
        try:
            pdfium.PdfDocument(exhibit.path, password).close()
            return password
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_SECURITY:
                raise Unreadable(OTHER_LOCK) from error
            if error.err_code != raw.FPDF_ERR_PASSWORD:
                return password  # whoever opens it next meets the same error
    raise PasswordNeeded(WRONG_PASSWORD) if given else PasswordNeeded


def open_document(exhibit: Exhibit, length: int | None = None) -> pdfium.PdfDocument:
    """The PDF in the file's first `length` bytes, or in all of them, for drawing. The caller closes it."""
    source = Prefix(exhibit.path, length) if length else exhibit.path
    document = pdfium.PdfDocument(source, exhibit.cached(password_of), autoclose=True)
    document.init_forms()  # or filled fields would not be drawn
    return document


def open_structure(exhibit: Exhibit, revision: Prefix | None = None) -> pikepdf.Pdf:
    """The same for reading its dictionaries and streams. Only the whole file is repaired if it is damaged."""
    import pikepdf

    password = exhibit.cached(password_of)
    opened = partial(
        pikepdf.open, revision or exhibit.path, attempt_recovery=not revision, inherit_page_attributes=False
    )
    with suppress(pikepdf.PasswordError):
        return opened(password=password)
    return opened(password=password.encode("latin-1", "replace"))  # before AES-256, as PDFium tries by itself


def properties_of(exhibit: Exhibit) -> dict[str, str]:
    """The title, author, producer, dates and so on, each "" if the PDF does not give it."""
    with closing(open_document(exhibit)) as document:
        return {
            key: text_from("FPDF_GetMetaText", address(document.raw), key.encode()) for key in document.METADATA_KEYS
        }


class Pages:
    """Hands out a PDF's pages, each as the file has it, whatever was done to it when it was handed out before."""

    def __init__(self, exhibit: Exhibit, length: int | None = None) -> None:
        self._source = exhibit, length
        self._used: set[int] = set()
        self.document = open_document(exhibit, length)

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
