"""The files inside a PDF: the members of a portfolio, and the attachments of an ordinary one."""

from collections.abc import Iterator

import pikepdf

from tamperlens.api.hooks import Attachment
from tamperlens.api.limits import Limits
from tamperlens.formats import signatures
from tamperlens.formats.bounds import too_large
from tamperlens.toolkit.pdf.attachments import AttachedFile, attached_files

MISSING = f"The file in the PDF is missing or damaged. {signatures.ASK_AGAIN}"
_CANNOT_BE_READ = (signatures.RAW, signatures.refusal(b"Rar!"))  # the second is that of any archive


def attachments(pdf: pikepdf.Pdf, limits: Limits) -> Iterator[Attachment]:
    """Every member of a portfolio. Of an ordinary PDF, what is meant for people, and so not an invoice's XML."""
    for file in attached_files(pdf):
        if (head := file.read(signatures.HEAD_BYTES)) is None or "/Collection" in pdf.Root or _is_document(file, head):
            if (data := file.read(limits.file_bytes + 1)) is None:
                yield Attachment(file.name, error=MISSING)
            else:
                yield Attachment(file.name, data) if len(data) <= limits.file_bytes else too_large(file.name, limits)


def _is_document(file: AttachedFile, head: bytes) -> bool:
    """One that cannot be screened counts too, so that its refusal keeps the PDF from being cleared."""
    if signatures.refusal(head) == signatures.OFFICE:
        return not file.is_machine_copy
    return signatures.format_of(head) is not None or signatures.refusal(head) in _CANNOT_BE_READ
