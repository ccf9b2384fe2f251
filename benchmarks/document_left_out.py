"""Tunes `document` on all families but one, and measures on that one: `python -m benchmarks.document_left_out FOLDER`.

FOLDER is laid out as for `benchmarks.document`. No family is enrolled, so the enrol/ pages serve as unedited ones.
"""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.document_figures import UNEDITED, Outcome, kind_of_edit, pages_in, report
from tamperlens_document.annotations import apart_from_annotations
from tamperlens_document.cues.odd_words import odd_words
from tamperlens_document.cues.suspect import Suspect
from tamperlens_document.enrolment import HEADROOM
from tamperlens_document.scoring import against_itself, places_of, score_of

WEIGHTS = (1, 0.7, 1.4, 0.5, 2)  # tried for each cue; of equally good ones, the first is kept

Examined = tuple[str, list[Suspect]]


def _examined(family: Path) -> list[Examined]:
    return [
        (
            kind_of_edit(path) if part == "forged" else UNEDITED,
            apart_from_annotations(page, against_itself(page) + odd_words(page, None))[0],
        )
        for part in ("enrol", "authentic", "forged")
        for path, page in pages_in(family / part)
    ]


def _strengths(pages: Sequence[Examined], weights: Mapping[str, float]) -> np.ndarray:
    weighed = ([replace(s, strength=s.strength * weights.get(s.cue, 1)) for s in suspects] for _, suspects in pages)
    return np.array([max((place.strength for place in places_of(each)), default=0) for each in weighed])


def _tuned(pages: Sequence[Examined]) -> tuple[dict[str, float], float]:
    """The cues' weights that catch most edits, one cue at a time, under a threshold that passes every unedited page."""
    honest = np.array([kind == UNEDITED for kind, _ in pages])

    def caught(weights: Mapping[str, float]) -> int:
        strengths = _strengths(pages, weights)
        return int(np.sum(strengths > HEADROOM * strengths[honest].max()))

    weights: dict[str, float] = {}
    for cue in sorted({suspect.cue for _, suspects in pages for suspect in suspects}):
        weights = max((weights | {cue: weight} for weight in WEIGHTS), key=caught)
    return weights, HEADROOM * float(_strengths(pages, weights)[honest].max())


def main(folder: Path) -> None:
    cv2.setNumThreads(1)
    families, outcomes = {family.name: _examined(family) for family in sorted(folder.iterdir())}, []
    for name, pages in families.items():
        weights, threshold = _tuned([page for other, each in families.items() if other != name for page in each])
        print(f"Without {name}: threshold {threshold:.2f}, weights {weights}")
        scores = [score_of(strength, threshold) for strength in _strengths(pages, weights)]
        outcomes += (own := [Outcome(kind, score, None) for (kind, _), score in zip(pages, scores, strict=True)])
        report(f"{name}, left out", own)
    report("all, each left out", outcomes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(**vars(parser.parse_args()))
