"""The `document` analyzer. Its work is imported on first use, so that listing plugins stays quick."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from tamperlens import Enrollable, Finding, Matching, Model, Page, PageAnalyzer, Result, Shortlisting
from tamperlens.toolkit import accuracy
from tamperlens.toolkit.words import WORDS
from tamperlens_document.admission import TOO_SMALL, require_enough_pages, too_small

if TYPE_CHECKING:
    import numpy as np

    from tamperlens_document.family import Family


class Document(PageAnalyzer, Enrollable, Matching, Shortlisting):
    """Finds edits on scans, photographs of paper and screenshots, by comparing each part with its page and family."""

    name, version, kinds = "document", "3.2", frozenset({"document"})
    requires = (WORDS,)
    error_rates = accuracy.error_rates(name)
    limits = (
        "It cannot see an edit that was printed and scanned again, or a page made up from the start. On a screenshot "
        "it judges only the numbers, and misses digits that were cleanly erased or typed in the page's own font. It "
        "misses most edits to black-and-white and layered scans, and to pages that were shrunk or strongly compressed "
        "afterwards. An honest note or redaction added on a screen is an edit too, and may be flagged."
    )

    @cached_property
    def shipped_model(self) -> str:  # type: ignore[override]
        from tamperlens.toolkit.networks import weights_hash
        from tamperlens.toolkit.vision.generated import TEXTURE
        from tamperlens_document.weights import EDITS, NUMBERS

        return weights_hash(EDITS, NUMBERS, TEXTURE)

    @cached_property
    def _family(self) -> Family | None:
        from tamperlens_document.family import Family

        return Family.from_model(self.model) if self.model else None

    def analyze(self, page: Page) -> Result:
        if too_small(page):
            return Result(findings=[Finding(TOO_SMALL, note=True)])
        if page.rendered and not page.family_claimed:
            return Result()  # the `pdf` analyzer judges such a page by its objects
        from tamperlens.toolkit.recapture import recapture
        from tamperlens_document.examination import examine, with_signs_of_a_generator
        from tamperlens_document.medium import is_screen

        result = with_signs_of_a_generator(page, examine(page, self._family))
        if page.rendered or page.cached(is_screen):
            return result  # no camera took it, however regular its patterns are
        return replace(result, findings=[*result.findings, *(each.finding() for each in recapture(page))])

    def enrol(self, pages: Sequence[Page]) -> Model:
        require_enough_pages(pages)
        from tamperlens_document.enrolment import enrol

        return enrol(pages)

    def match(self, page: Page) -> float:
        if self._family is None or too_small(page):
            return 0.0
        shared = page.cached(self._family.fit).shared
        return shared / (shared + self._family.belongs_from)

    def sketch(self) -> np.ndarray:
        from tamperlens_document.family import Family
        from tamperlens_document.sketches import sketch_of

        assert self.model is not None
        if "sketch" in self.model.arrays:
            return self.model.arrays["sketch"]
        return sketch_of(Family.from_model(self.model).references)  # enrolled by version 1.0

    def shortlist(self, page: Page, sketches: Sequence[np.ndarray]) -> Sequence[int]:
        from tamperlens_document.landmarks import landmarks_of
        from tamperlens_document.sketches import shortlist

        return [] if too_small(page) else shortlist(page.cached(landmarks_of), sketches)
