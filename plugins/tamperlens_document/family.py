"""What `document` learns from a family's known-good pages, and how that is kept in a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tamperlens import Model, Page
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.duplicates import Patches, copied_from, patches_of
from tamperlens_document.cues.lifted_marks import Mark, lifted_marks, marks_of
from tamperlens_document.landmarks import Landmarks, landmarks_of
from tamperlens_document.sketches import sketch_of
from tamperlens_document.template import Fit, fit_of


@dataclass(frozen=True)
class Originals:
    """The pixels of enrolled pages from which a piece could be lifted. They are personal data."""

    patches: Patches
    marks: Sequence[Mark]

    def lifted_onto(self, page: Page) -> list[Evidence]:
        return copied_from(page.cached(patches_of), self.patches) + lifted_marks(page.cached(marks_of), self.marks)

    def arrays(self) -> dict[str, np.ndarray]:
        patches = self.patches
        arrays = {"places": patches.places, "levels": patches.levels, "sources": patches.sources}
        arrays["frames"] = np.array([mark.frame for mark in self.marks], int).reshape(-1, 6)
        return arrays | {f"mark-{at}": mark.pixels for at, mark in enumerate(self.marks)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Originals:
        marks = [Mark(arrays[f"mark-{at}"], frame) for at, frame in enumerate(arrays["frames"])]
        return cls(Patches(arrays["places"], arrays["levels"], arrays["sources"]), marks)


@dataclass(frozen=True, eq=False)
class Family:
    """An enrolled family.

    Attributes:
        references: Its template; empty if its pages share too little print to be recognised.
        belongs_from: How many landmarks a page of it shares with the template.
        cropped_from: The share of landmarks that a cropped page has lost.
        trimmed_from: The share of the sheet that a cropped page has lost; over 1 if sheets differ in size.
        word_spread: How much a word differs from its neighbours, in each trait.
        threshold: The strength from which a page is suspicious.
        originals: None once they are erased, and in an imported model.
    """

    references: Sequence[Landmarks]
    belongs_from: float
    cropped_from: float
    trimmed_from: float
    word_spread: np.ndarray
    threshold: float
    originals: Originals | None

    def fit(self, page: Page) -> Fit:
        """How the page fits the template. Call it through `page.cached`."""
        return fit_of(self.references, page.cached(landmarks_of))

    def to_model(self, card: Mapping[str, object]) -> Model:
        arrays = {
            "limits": np.array([self.belongs_from, self.cropped_from, self.trimmed_from, self.threshold]),
            "sketch": sketch_of(self.references),
            "word-spread": self.word_spread,
            "sizes": np.array([reference.size for reference in self.references]),
        }
        for at, reference in enumerate(self.references):
            arrays |= {f"points-{at}": reference.points, f"looks-{at}": reference.looks}
        return Model(arrays, card, self.originals.arrays() if self.originals else {})

    @classmethod
    def from_model(cls, model: Model) -> Family:
        arrays = model.arrays
        references = [
            Landmarks(arrays[f"points-{at}"], arrays[f"looks-{at}"], s) for at, s in enumerate(arrays["sizes"])
        ]
        belongs_from, cropped_from, trimmed_from, threshold = arrays["limits"].tolist()
        originals = Originals.from_arrays(model.personal) if model.personal else None
        return cls(references, belongs_from, cropped_from, trimmed_from, arrays["word-spread"], threshold, originals)
