"""Learns a family from known-good pages, judging each page by what was learned without it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tamperlens import Model, Page
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.annotations import apart_from_annotations
from tamperlens_document.cue_sets import against_itself, has_unique_print
from tamperlens_document.cues.duplicates import PagePatches, Patches, copied_from, patches_of
from tamperlens_document.cues.lifted_marks import Mark, lifted_marks, marks_of
from tamperlens_document.cues.odd_words import deviations_of, odd_words, spread_of
from tamperlens_document.family import Family, Originals
from tamperlens_document.landmarks import Landmarks, landmarks_of
from tamperlens_document.scoring import THRESHOLD, places_of
from tamperlens_document.template import CHANCE, Fit, learn_template

MOST_ORIGINALS = 50  # pages whose pixels are kept, the last given; screening time grows with them
MOST_MARKS = 8  # stamps and signatures that are kept of each, for the same reason
BELONGS_FROM = 0.15  # of the landmarks that a typical page shares; badly faded receipts have 0.25
ONE_SIZE, TRIMMED_FROM, _NEVER = 0.03, 0.18, 2.0  # shares of the sheet
LOST_MARGIN = 0.06  # share of the landmarks that any honest scan may lose
HEADROOM = 1.1  # of the threshold over the strongest ordinary page
UNUSUAL = 1.5  # times the strength that four pages in five stay under, or the threshold without a family


@dataclass(frozen=True)
class _Enrolled:
    """What is kept of a page once its pixels are let go."""

    landmarks: Landmarks
    patches: PagePatches
    marks: Sequence[Mark]
    word_spread: np.ndarray
    evidence: list[Evidence]
    unique_print: bool

    @classmethod
    def of(cls, page: Page) -> _Enrolled:
        unique = has_unique_print(page)
        # A family's spread can only excuse a word, so leaving it out here errs towards fewer alarms later.
        evidence = page.cached(against_itself) + (odd_words(page, None) if unique else [])
        evidence, _ = apart_from_annotations(page, evidence)
        spread = spread_of(page.cached(deviations_of))
        marks = page.cached(marks_of)[:MOST_MARKS]
        return cls(page.cached(landmarks_of), page.cached(patches_of), marks, spread, evidence, unique)


def enrol(pages: Sequence[Page]) -> Model:
    enrolled = [_Enrolled.of(page) for page in pages]
    references, fits = learn_template([page.landmarks for page in enrolled])
    shared = np.array([fit.shared for fit in fits])
    belongs_from = _belongs_from(shared)
    strangers = shared < belongs_from
    if strangers.mean() > 0.5:
        references, strangers = [], np.zeros_like(strangers)
    scans = [page for page in enrolled if page.unique_print][-MOST_ORIGINALS:]
    originals = _originals(scans) if scans else None
    strengths = np.array([_held_out_strength(page, originals) for page in enrolled])
    odd = strengths > UNUSUAL * max(THRESHOLD, np.quantile(strengths, 0.8))
    threshold = max(THRESHOLD, HEADROOM * float(strengths[~odd].max()))
    spread = np.median([page.word_spread for page in enrolled], axis=0)
    family = Family(references, belongs_from, *_cropped_from(fits), spread, threshold, originals)
    unusual = np.flatnonzero(strangers | (strengths >= threshold)).tolist()
    return family.to_model(_card(family, len(pages), unusual))


def _originals(scans: Sequence[_Enrolled]) -> Originals:
    patches = Patches(
        np.vstack([page.patches.places for page in scans]),
        np.vstack([page.patches.levels for page in scans]),
        np.concatenate([page.patches.sources + at for at, page in enumerate(scans)]),
    )
    return Originals(patches, [mark for page in scans for mark in page.marks])


def _held_out_strength(page: _Enrolled, originals: Originals | None) -> float:
    evidence = list(page.evidence)
    if originals and page.unique_print:
        others = [mark for mark in originals.marks if not any(mark is own for own in page.marks)]
        evidence += copied_from(page.patches, originals.patches) + lifted_marks(page.marks, others)
    return max((place.strength for place in places_of(evidence)), default=0.0)


def _belongs_from(shared: np.ndarray) -> float:
    """The shared landmarks from which a page belongs: more for a rich template, but few enough for every page."""
    typical = float(np.median(shared))
    usual = max(min(2 * CHANCE, typical / 3), BELONGS_FROM * typical)
    return max(CHANCE, min(usual, 0.6 * float(np.sort(shared)[1])))


def _cropped_from(fits: Sequence[Fit]) -> tuple[float, float]:
    """The shares of landmarks and of the sheet that a cropped page lacks. Receipts have no one size to lose."""
    one_size = max(fit.trimmed for fit in fits) < ONE_SIZE
    return LOST_MARGIN + 2 * max(fit.cut_off for fit in fits), TRIMMED_FROM if one_size else _NEVER


def _card(family: Family, count: int, unusual: list[int]) -> dict[str, object]:
    # A new page is as likely as any enrolled one to be the worst of them all, hence the 1 on each side.
    expected = (len(unusual) + 1) / (count + 1)
    summary = [
        f"Each of the {count} pages was judged without its own help, and {len(unusual)} would have raised an alarm.",
        f"Expect false alarms on up to about {expected:.0%} of pages like these; more pages narrow that figure.",
    ]
    if not family.references:
        summary.append(
            "These pages share too little print to be recognised: no page will be matched to this family unaided, "
            "or called a stranger to it. Enrol one kind of document at a time."
        )
    return {
        "pages": count,
        "threshold": round(family.threshold, 3),
        "expected_false_alarms": round(expected, 4),
        "unusual_pages": unusual,
        "summary": summary,
    }
