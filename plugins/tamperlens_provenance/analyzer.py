"""Gathers what a file's container says, and puts each finding on its page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tamperlens import ExhibitAnalyzer, Extractor, Result
from tamperlens.toolkit import accuracy
from tamperlens.toolkit.evidence import Evidence, strongest
from tamperlens.toolkit.pdf_objects import PDF_OBJECTS
from tamperlens_provenance.scoring import SHOWN, TYPICAL

if TYPE_CHECKING:
    from tamperlens import Exhibit, Page, PageSummary


def _marks_over_scan(page: Page) -> list[Evidence]:
    if page.beneath is None:
        return []
    from tamperlens_provenance.pdf.overlay import overlay_evidence

    return list(overlay_evidence(page, page.beneath))


MARKS_OVER_SCAN = Extractor("marks-over-scan", "1.0", _marks_over_scan, requires=(PDF_OBJECTS,))
"""The one check that needs each page's pixels. As an extractor, it runs while they are decoded anyway."""


class Provenance(ExhibitAnalyzer):
    """Reads the container: metadata, thumbnail, content credentials, and a PDF's revisions and signatures."""

    name, version = "provenance", "3.0"
    clears_pages = False
    proofs = frozenset({"signature", "c2pa"})
    requires = (MARKS_OVER_SCAN,)
    error_rates = accuracy.error_rates(name)
    limits = (
        "It sees only what the file still carries: saving it afresh, or stripping its metadata, removes every trace "
        "that it reads. It checks that signatures and content credentials are intact, but not who made them or "
        "whether a certificate was revoked, and it fetches nothing. A thumbnail shows no change smaller than about "
        "a twentieth of the picture's width."
    )

    def analyze_exhibit(self, exhibit: Exhibit, pages: Sequence[PageSummary]) -> dict[PageSummary, Result]:
        from tamperlens_provenance.credentials import credential_evidence

        first, unchecked = pages[0], list[str]()
        found = defaultdict(list, {page: list(page.extract(MARKS_OVER_SCAN)) for page in pages})
        found[first] += credential_evidence(exhibit, first)
        if exhibit.format == "pdf":
            from tamperlens_provenance.pdf import pdf_evidence

            for page, evidence in pdf_evidence(exhibit, pages, unchecked):
                found[page].append(evidence)
        else:
            found[first] += _picture_evidence(exhibit, first)
        results = {page: strongest(found[page], (page.width, page.height)) for page in pages}
        return results | {first: replace(results[first], unchecked=[*results[first].unchecked, *unchecked])}


def _picture_evidence(exhibit: Exhibit, page: PageSummary) -> Iterator[Evidence]:
    from tamperlens.toolkit.metadata import metadata_of
    from tamperlens.toolkit.origin.generators import declarations, has_generators_size
    from tamperlens_provenance.metadata import metadata_notes

    metadata = exhibit.cached(metadata_of)
    if declared := next(declarations(metadata, exhibit), None):  # A generator often declares itself several times.
        yield Evidence("metadata", declared, SHOWN)
    elif has_generators_size(metadata, exhibit, (page.width, page.height)):
        summary = f"It has no camera facts, and image generators write exactly this size, {page.width}×{page.height}."
        yield Evidence("generator-size", summary, TYPICAL)
    yield from metadata_notes(metadata, page)
    if metadata.thumbnail:
        from tamperlens_provenance.thumbnail import thumbnail_evidence

        yield from thumbnail_evidence(metadata.thumbnail, page.load().rgb)
