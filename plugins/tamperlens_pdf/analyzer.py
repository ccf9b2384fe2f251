"""The analyzer's interface. What it needs is imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from tamperlens import Enrollable, PageAnalyzer, Result
from tamperlens.toolkit import accuracy
from tamperlens.toolkit.pdf import PDF_OBJECTS

if TYPE_CHECKING:
    from tamperlens import Model, Page
    from tamperlens_pdf.issuer import Habits


class Pdf(PageAnalyzer, Enrollable):
    """Reads a born-digital PDF's objects: hidden text, numbers set unlike their neighbours, an embedded e-invoice."""

    name, version = "pdf", "2.0"
    requires = (PDF_OBJECTS,)
    error_rates = accuracy.error_rates(name)
    limits = (
        "It reads the text that a PDF draws. Of scans it says nothing, and of pictures and outlines it sees only a "
        "patch over an amount. An amount that was changed in place, in the page's own font and alignment, leaves no "
        "trace in the objects; nor does a document that was made afresh, unless its issuer is enrolled. An author's "
        "own correction looks like a forger's."
    )

    def analyze(self, page: Page) -> Result:
        objects = page.extract(PDF_OBJECTS)
        if objects is None or page.exhibit is None or page.unchecked:  # a placeholder, such as an XFA form's
            return Result()
        from tamperlens_pdf.examination import examine

        return examine(page, page.exhibit, objects, self._issuer)

    def enrol(self, pages: Sequence[Page]) -> Model:
        """Learns from the born-digital pages. A family that has none gets an empty model."""
        from tamperlens_pdf.examination import habits_of
        from tamperlens_pdf.issuer import learn

        return learn(
            (index, page.exhibit.path, habits_of(page, page.exhibit, objects))
            for index, page in enumerate(pages)
            if page.exhibit and (objects := page.extract(PDF_OBJECTS)) and objects.born_digital and objects.words
        )

    @cached_property
    def _issuer(self) -> Habits | None:
        from tamperlens_pdf.issuer import Habits

        return Habits.from_model(self.model)
