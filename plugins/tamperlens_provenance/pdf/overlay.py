"""Text and marks laid over a scan. People fill in, number and sign scans so; only a forger hides what was written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import cv2
import numpy as np

from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.pdf import PDF_OBJECTS
from tamperlens_provenance.pdf.differences import MIN_DIFFERENCE, MIN_PAPER, changes_between, few, lies_in
from tamperlens_provenance.scoring import SHOWN

if TYPE_CHECKING:
    from tamperlens import Box, Page
    from tamperlens.toolkit.pdf import PdfObjects

CUE = "overlay"
MIN_PAPER_SHARE = 0.6  # of a scanned document's pixels; a photograph behind a layout has fewer of one light level
MAX_PATCHED = 0.1  # of the page; more than this over a picture is a layout, and not a correction
SAMPLE_STEP = 8


def overlay_evidence(page: Page, beneath: np.ndarray) -> Iterator[Evidence]:
    scan = cv2.cvtColor(beneath, cv2.COLOR_RGB2GRAY)
    changes = changes_between(scan, page.gray)
    covered = [change.box for change in changes if change.hides_writing]
    if covered and sum(width * height for *_, width, height in covered) <= MAX_PATCHED * scan.size and _is_paper(scan):
        covered = _patches(covered, page.extract(PDF_OBJECTS))
    else:
        covered = []
    for box in few(covered):
        yield Evidence(CUE, "A patch laid over the scan hides what was written here.", SHOWN, box)
    for box in few([change.box for change in changes if change.box not in covered]):
        yield Evidence(CUE, "The PDF draws this text or mark itself: it is not part of the page's picture.", box=box)


def _is_paper(scan: np.ndarray) -> bool:
    levels = scan[::SAMPLE_STEP, ::SAMPLE_STEP]
    paper = np.median(levels)
    return bool(paper >= MIN_PAPER and np.mean(np.abs(levels - paper) < MIN_DIFFERENCE) >= MIN_PAPER_SHARE)


def _patches(covered: list[Box], objects: PdfObjects | None) -> list[Box]:
    """Leaves out what a form field covers, and what only letters do, such as a caption with a white outline."""
    if objects is None:
        return covered
    scan = max(
        (shape for shape in objects.shapes if shape.kind == "picture"),
        key=lambda shape: shape.area.extent,
        default=None,
    )
    over = [shape for shape in objects.shapes if scan and shape.order > scan.order]
    fields = [objects.sheet.box(shape.area) for shape in over if shape.layer == "field"]
    shapes = [objects.sheet.box(shape.area) for shape in over]
    letters = [word.box for word in objects.words if any(map(str.isalnum, word.text))]
    return [box for box in covered if not lies_in(box, fields) and (lies_in(box, shapes) or not lies_in(box, letters))]
