"""The files inside a PDF: the members of a portfolio, and the attachments of an ordinary one."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pikepdf

from tamperlens.api.hooks import Attachment
from tamperlens.api.limits import Limits
from tamperlens.formats import signatures
from tamperlens.formats.bounds import too_large

_ZIP = b"PK\x03\x04"


def attachments(path: Path, limits: Limits) -> Iterator[Attachment]:
    """Every member of a portfolio. Of an ordinary PDF, only what can be screened, and so not an invoice's XML."""
    with pikepdf.open(path, inherit_page_attributes=False) as pdf:
        is_portfolio = "/Collection" in pdf.Root
        for key, entry in pikepdf.NameTree(pdf.Root.Names.EmbeddedFiles).items():
            member = _member(key, entry, limits)
            if is_portfolio or member.error or _can_be_screened(member.data):
                yield member


def _can_be_screened(data: bytes) -> bool:
    head = data[: signatures.HEAD_BYTES]
    if head.startswith(_ZIP):
        return signatures.refusal(head) != signatures.OFFICE
    return signatures.format_of(head) is not None


def _member(key: str, entry: Any, limits: Limits) -> Attachment:
    name = key
    try:
        name = str(entry.get("/UF") or entry.get("/F") or key).replace("\\", "/").rpartition("/")[2] or "unnamed"
        data = _content(entry.EF.get("/F", entry.EF.get("/UF")), limits.file_bytes + 1)
    except (pikepdf.PdfError, zlib.error, AttributeError, TypeError, ValueError):
        return Attachment(name, error="The file in the PDF is missing or damaged.")
    return Attachment(name, data) if len(data) <= limits.file_bytes else too_large(name, limits)


def _content(stream: Any, most_bytes: int) -> bytes:
    """Deflate, which nearly every writer uses, stops at the limit. Other codings stop at the sandbox's."""
    if stream.get("/Filter") in ("/FlateDecode", ["/FlateDecode"]) and "/DecodeParms" not in stream:
        return zlib.decompressobj().decompress(stream.read_raw_bytes(), most_bytes)
    return stream.read_bytes()
