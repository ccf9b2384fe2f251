"""`colour-svm`: Agti, Drid and Djeffal, "Digital administrative documents forgery detection using One-class SVM"."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from tamperlens import AnalyzerSettings, Enrollable, Finding, Model, Page, PageAnalyzer, Result
from tamperlens.toolkit import accuracy
from tamperlens_document.admission import TOO_SMALL, require_enough_pages, too_small
from tamperlens_document.colour_svm import boundary


class ColourSvm(PageAnalyzer, Enrollable):
    """Checks that a page's paper, stamp and ink have the grey levels of its family's."""

    name, version, kinds, advisory = "colour-svm", "2.1", frozenset({"document"}), True
    error_rates = accuracy.error_rates(name)
    limits = (
        "It compares averages over the whole page, in grey, so it sees other paper or other ink and cannot see one "
        "changed word or stamp. A page from a scanner set much lighter or darker may be rejected."
    )

    class Settings(AnalyzerSettings):
        """Used at enrolment, and kept in the model. The defaults are the paper's best."""

        grid: Literal[3, 4, 5] = 4
        kernel: Literal["linear", "polynomial", "rbf"] = "polynomial"
        nu: float = Field(0.01, gt=0, lt=1)

    def analyze(self, page: Page) -> Result:
        if too_small(page):
            return Result(findings=[Finding(TOO_SMALL, note=True)])
        if page.rendered and self.model is None:
            return Result()  # a born-digital page has no paper or ink to measure
        from tamperlens_document.colour_svm.features import colour_features

        if self.model is None:
            note = Finding("The page belongs to no enrolled family, so there is nothing to compare it with.", note=True)
            return Result(findings=[note], features=colour_features(page, self.settings.grid))
        features = colour_features(page, self.model.card["grid"])
        score = boundary.score(self.model.arrays, self.model.card["kernel"], features)
        if score < 0.5:
            return Result(score, features=features, strengths={"colour": score})
        at, what = boundary.oddest(self.model.arrays, features)
        usual = self.model.arrays["centre"][at]
        summary = (
            f"The page is unlike its family, most in {what}: level {features[at]:.0f}, where {usual:.0f} is usual."
        )
        return Result(score, [Finding(summary, cue="colour")], features=features, strengths={"colour": score})

    def enrol(self, pages: Sequence[Page]) -> Model:
        require_enough_pages(pages)
        from tamperlens_document.colour_svm.features import colour_features

        features = np.array([colour_features(page, self.settings.grid) for page in pages])
        arrays, rejected = boundary.fit(features, self.settings.kernel, self.settings.nu)
        summary = f"Left out of the fit in turn, {len(pages) - len(rejected)} of the {len(pages)} pages were accepted."
        card = {"pages": len(pages), "unusual_pages": rejected, "summary": [summary]}
        return Model(arrays, card | self.settings.model_dump())
