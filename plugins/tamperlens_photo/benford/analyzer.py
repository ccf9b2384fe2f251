"""The `benford` analyzer: the photo paper's features, and an SVM trained on the user's own labelled files."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from tamperlens import AnalyzerSettings, Finding, Model, Page, PageAnalyzer, Result, Trainable, WrongCall
from tamperlens_photo.benford.classifier import Classifier
from tamperlens_photo.benford.features import BLOCK, benford_features

FEWEST_EXAMPLES = 3
# A picture on the SVM's margin scores 0.12 or 0.88.
SCORE_SLOPE = 2.0


class Benford(PageAnalyzer, Trainable):
    """Compares the statistics of a photo's DCT coefficients with those of your own edited and unedited files."""

    name, version, kinds = "benford", "1.0", frozenset({"photo"})
    advisory = True
    error_rates = (
        "They depend on the files that the model was trained on. Its card gives them, beside those of a test of "
        "the file headers alone."
    )
    limits = (
        "It learns how the edited and unedited examples were saved, so an unedited photo that was saved once more can "
        "be flagged. It marks no region, and abstains until it is trained and on photos unlike its examples."
    )

    class Settings(AnalyzerSettings):
        """`kernel` is used in training; a model keeps the one that it was trained with."""

        kernel: Literal["linear", "quadratic", "cubic"] = "quadratic"

    def analyze(self, page: Page) -> Result:
        features = page_features(page)
        if features is None:
            return _abstention("The picture is smaller than one 8×8 block.")
        if self.model is None:
            return _abstention("No model has been trained, so the features were only stored.", features)
        classifier = Classifier(**self.model.arrays)
        if not classifier.knows_size(page.width * page.height):
            return _abstention(
                "This photo's size is far from that of the photos that the model was trained on.", features
            )
        margin, familiar = classifier.judge(features)
        if not familiar:
            return _abstention("This photo's statistics are unlike all that the model was trained on.", features)
        flagged = Finding(
            "The photo's compression statistics are closer to the model's edited examples than to its unedited ones. "
            "Saving a photo once more can have the same effect."
        )
        score = (1 + math.tanh(SCORE_SLOPE * margin / 2)) / 2
        return Result(score, [flagged] if score >= 0.5 else [], features=features)

    def train(self, authentic: Sequence[Page], forged: Sequence[Page]) -> Model:
        rows = [
            (features, label, page.width * page.height)
            for label, pages in enumerate((authentic, forged))
            for page in pages
            if (features := page_features(page)) is not None
        ]
        edited = sum(label for _, label, _ in rows)
        if min(edited, len(rows) - edited) < FEWEST_EXAMPLES:
            raise WrongCall(f"benford needs at least {FEWEST_EXAMPLES} unedited and {FEWEST_EXAMPLES} edited photos.")
        table, labels, pixels = (np.array(column) for column in zip(*rows, strict=True))
        classifier = Classifier.fit(table, labels, pixels, self.settings.kernel)
        smallest, largest = classifier.sizes / 1e6
        summary = [
            f"A {self.settings.kernel} SVM, from {len(rows) - edited} unedited and {edited} edited photos.",
            f"It abstains outside {smallest:.3g} to {largest:.3g} megapixels, and on photos unlike all of those.",
        ]
        return Model(classifier.arrays, {"kernel": self.settings.kernel, "summary": summary})


def page_features(page: Page) -> np.ndarray | None:
    """The features over the blocks in which a JPEG was stored, however it is turned; None without a whole block."""
    x, y = page.jpeg.origin if page.jpeg else (0, 0)
    rgb = page.rgb[y:, x:]
    return benford_features(rgb) if min(rgb.shape[:2]) >= BLOCK else None


def _abstention(reason: str, features: np.ndarray | None = None) -> Result:
    return Result(findings=[Finding(reason, note=True)], features=features)
