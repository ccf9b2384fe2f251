"""The origin of a PDF. Its producer is only a claim, which the way the file is laid out must bear out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tamperlens.toolkit.byte_search import match_ends
from tamperlens.toolkit.metadata import EDITORS
from tamperlens.toolkit.origin import Origin
from tamperlens.toolkit.origin.pictures import SCANNERS
from tamperlens.toolkit.pdf.documents import properties_of

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit, PageSummary

REVISION_END = rb"startxref\s{1,8}0{0,20}[1-9]\d{0,20}\s{1,8}%%EOF"
"""An offset of 0 ends the first section of a linearised file, which is no revision."""

# A PDF's second line is a comment of four or more high bytes, which each library chooses for itself.
_MARK = re.compile(rb"%PDF-\d\.\d\s+%([\x80-\xff]{4})")
_COMMON_MARK = "e2e3cfd3"  # Adobe's, which many libraries have taken over
_OWN_MARKS = {
    "skia/pdf": {"d3ebe9e1"},
    "quartz": {"c4e5f2e5"},
    "ghostscript": {"c7ec8fa2"},
    "libreoffice": {"c3a4c3bc"},
    "cairo": {"b5edaefb"},
    "pdftex": {"d0d4c5d8"},
    "microsoft® (word|excel)": {"b5b5b5b5"},
    "reportlab": {"938c8b9e"},
    "apache fop": {"aaabacad"},
    "jspdf": {"badface0"},
    "prawn|^pdfkit": {"ffffffff"},
    "pdfsharp": {"d3f4cce1"},
    "itext|tcpdf|^mpdf|distiller|adobe pdf library|antenna house": {_COMMON_MARK},
    "^fpdf|^qt |print to pdf|^pfu pdf": {""},
}
# Libraries that issuers seldom write with, and that programs which change or merge PDFs are built on.
_REWRITERS = {"bff7a2fe": "qpdf", "a1b3c5d7": "PDFium", "c2b5c2b6": "MuPDF", "81818181": "pdf-lib"}
_REWRITING_PRODUCERS = re.compile(r"modified using|pikepdf|qpdf|pdftk|itext-paulo|pypdf|pdfium|cpdf |^preview$", re.I)
_PYPDF_TRAILER = re.compile(
    rb"trailer\n<<\n/Size \d+\n/Root \d+ 0 R\n(/Info \d+ 0 R\n)?(/ID \[ <[^\n]+\n)?>>\nstartxref"
)
_IDS = re.compile(rb"/ID\s*\[\s*<([\da-fA-F]+)>\s*<([\da-fA-F]+)>")
_END_BYTES = 2048


def origin_of_pdf(exhibit: Exhibit, pages: Sequence[PageSummary]) -> Origin:
    said = exhibit.cached(properties_of)
    programs = [said["Producer"].strip(), said["Creator"].strip()]
    if _was_rewritten(exhibit, programs, said["ModDate"][:14] not in ("", said["CreationDate"][:14])):
        return "resaved"
    if any(map(SCANNERS.search, programs)) and not all(page.rendered for page in pages):
        return "scanner"
    return "issuer" if any(page.rendered for page in pages) else "unknown"


def _was_rewritten(exhibit: Exhibit, programs: Sequence[str], has_a_later_date: bool) -> bool:
    with exhibit.path.open("rb") as file:
        head = file.read(_END_BYTES)
        file.seek(max(exhibit.path.stat().st_size - _END_BYTES, 0))
        tail = file.read()
    mark = found[1].hex() if (found := _MARK.search(head)) else ""
    if mark in _REWRITERS or any(EDITORS.search(name) or _REWRITING_PRODUCERS.search(name) for name in programs):
        return True
    expected = (marks for producer, marks in _OWN_MARKS.items() if re.search(producer, programs[0], re.IGNORECASE))
    if any(mark not in marks for marks in expected) or (mark == _COMMON_MARK and _PYPDF_TRAILER.search(tail)):
        return True
    # Each signature adds a revision, and Word ends a new file with an empty one.
    signatures, revisions = (sum(1 for _ in match_ends(exhibit.path, it)) for it in (rb"/ByteRange", REVISION_END))
    if revisions > 1 + 2 * signatures + (b"/XRefStm" in tail):
        return True
    ids = _IDS.search(tail)  # A program that saves the file again keeps the first, and makes the second anew.
    return has_a_later_date and not signatures and ids is not None and ids[1] != ids[2]
