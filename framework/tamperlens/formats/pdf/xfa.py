"""Dynamic XFA forms. Adobe Reader builds their pages from XML, and the PDF's own pages are only a placeholder."""

import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.api.page import Exhibit
from tamperlens.toolkit.pdf.documents import open_structure

UNCHECKED = (
    "This is a dynamic XFA form, whose content only Adobe Reader shows, so it was not examined. "
    "Ask the sender for a copy that is printed to a PDF from Adobe Reader."
)


def is_dynamic(document: pdfium.PdfDocument, exhibit: Exhibit) -> bool:
    """Whether the form asks to be laid out anew, or has no ordinary fields from which its values could be drawn."""
    form = document.get_formtype()
    if form != raw.FORMTYPE_XFA_FOREGROUND:
        return form == raw.FORMTYPE_XFA_FULL
    with open_structure(exhibit) as pdf:
        return len(pdf.Root.AcroForm.get("/Fields", ())) == 0
