"""What a PDF keeps of its own past: its properties, signatures and earlier revisions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tamperlens import CannotCheck
from tamperlens.toolkit import boxes
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.evidence import unchecked as evidence_unchecked
from tamperlens.toolkit.metadata import EDITORS
from tamperlens.toolkit.pdf.documents import properties_of
from tamperlens.toolkit.wording import quoted
from tamperlens_provenance.pdf.revisions import revisions_of
from tamperlens_provenance.pdf.signatures import signatures_of

if TYPE_CHECKING:
    from tamperlens import Box, Exhibit, PageSummary

DATE_DIGITS = len("YYYYMMDD")


def pdf_evidence(
    exhibit: Exhibit, pages: Sequence[PageSummary], unchecked: list[str]
) -> Iterator[tuple[PageSummary, Evidence]]:
    """Each piece of evidence with its page. What could not be checked is added to `unchecked`."""
    signatures = signatures_of(exhibit)
    yield from ((pages[0], note) for note in _properties(exhibit))
    yield from ((pages[0], signature.evidence) for signature in signatures if not signature.evidence.gave_up)
    unchecked += evidence_unchecked(signature.evidence for signature in signatures)
    if revisions := revisions_of(exhibit.path, [signature.length for signature in signatures if signature.length]):
        from tamperlens_provenance.pdf.history import history_of

        # A change may lie anywhere on the sheet, so the drawn page is preferred to a scan on it.
        by_number = {page.number: page for page in sorted(pages, key=lambda page: (page.rendered, -page.part))}
        try:
            for number, evidence, drawn_size in history_of(exhibit, revisions):
                page = by_number.get(number, pages[0])
                yield page, replace(evidence, box=evidence.box and _on_picture(evidence.box, drawn_size, page))
        except CannotCheck as error:
            unchecked.append(str(error))


def _properties(exhibit: Exhibit) -> Iterator[Evidence]:
    properties = properties_of(exhibit)
    if editor := next((properties[key] for key in ("Producer", "Creator") if EDITORS.search(properties[key])), None):
        yield Evidence("metadata", f"The file was saved by editing software: {quoted(editor)}.")
    made, saved = (properties[key].removeprefix("D:")[:DATE_DIGITS] for key in ("CreationDate", "ModDate"))
    # Days only, and more than one apart, because writers are careless with time zones.
    if len(made) == len(saved) == DATE_DIGITS and (made + saved).isdecimal() and int(saved) < int(made) - 1:
        yield Evidence("metadata", "The dates contradict each other: the PDF was last changed before it was made.")


def _on_picture(box: Box, drawn_size: tuple[int, int], page: PageSummary) -> Box | None:
    """Carries a box from a drawing of the whole sheet to the page's picture, which may be only a part of it."""
    corners, size = np.array([box[:2], np.add(box[:2], box[2:])]) / drawn_size, (page.width, page.height)
    if page.placement:
        corners = (corners * page.placement.size - page.placement.box[:2]) / page.placement.box[2:]
    start, end = corners.clip(0, 1) * size
    return boxes.around([[*start, *(end - start)]]) if (end > start).all() else None
