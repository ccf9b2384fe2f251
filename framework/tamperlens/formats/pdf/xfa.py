"""Dynamic XFA forms. Adobe Reader builds their pages from XML, and the PDF's own pages are only a placeholder."""

from pathlib import Path

import pypdfium2 as pdfium
from pypdfium2 import raw

UNCHECKED = (
    "This is a dynamic XFA form, whose content only Adobe Reader shows, so it was not examined. "
    "Print it to a PDF from Adobe Reader, and send that."
)


def is_dynamic(document: pdfium.PdfDocument, path: Path) -> bool:
    """Whether the form asks to be laid out anew, or has no ordinary fields from which its values could be drawn."""
    form = document.get_formtype()
    if form != raw.FORMTYPE_XFA_FOREGROUND:
        return form == raw.FORMTYPE_XFA_FULL
    import pikepdf

    with pikepdf.open(path, inherit_page_attributes=False) as pdf:
        return len(pdf.Root.AcroForm.get("/Fields", ())) == 0
