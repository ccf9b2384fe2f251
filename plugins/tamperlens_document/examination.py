"""Examines one page, against itself and against its family if it has one, and says what was found."""

from __future__ import annotations

from tamperlens import Box, Finding, Page, Result
from tamperlens_document.annotations import apart_from_annotations
from tamperlens_document.cues.odd_words import odd_words
from tamperlens_document.cues.suspect import Suspect
from tamperlens_document.family import Family
from tamperlens_document.regions import grown, regions_of
from tamperlens_document.scoring import THRESHOLD, against_itself, born_digital, painted, places_of, score_of

MOST_PLACES = 10
SUPPORTING = 0.3  # strength from which a cue that agrees with a stronger one is worth a finding of its own
WHOLE_PAGE_SCORE = 0.9
_NEVER_PRINTED = (
    "Equal letters have equal pixels all over this page, as on one that was never printed. "
    "On such a page a word that was retyped or copied may leave no trace in the pixels."
)


def examine(page: Page, family: Family | None) -> Result:
    doubts, notes = [], []
    if family is not None:
        doubts = _against_the_template(page, family)
        if any(doubt.cue == "family" for doubt in doubts):
            family = None
    suspects = list(page.cached(against_itself))
    if born_digital(page):
        notes.append(Finding(_NEVER_PRINTED, note=True))
    else:
        suspects += odd_words(page, family.word_spread if family else None)
        if family and family.originals:
            suspects += family.originals.lifted_onto(page)
    threshold = family.threshold if family else THRESHOLD
    suspects, annotations = apart_from_annotations(page, suspects)
    places = places_of(suspects)[:MOST_PLACES]
    scores = [score_of(place.strength, threshold) for place in places]
    findings = [
        _finding(page, suspect, place.box)
        for place in places
        if place.strength >= threshold
        for suspect in place.suspects
        if suspect is place.suspects[0] or suspect.strength >= SUPPORTING
    ]
    return Result(
        score=max([*scores, WHOLE_PAGE_SCORE * bool(doubts)]),
        findings=doubts + findings + notes + annotations,
        map=painted(page, [(place.box, score) for place, score in zip(places, scores, strict=True)]),
        views={
            cue: painted(page, [(s.box, score_of(s.strength, threshold)) for s in suspects if s.cue == cue])
            for cue in sorted({str(finding.cue) for finding in findings})
        },
    )


def _against_the_template(page: Page, family: Family) -> list[Finding]:
    if not family.references:
        return []
    fit, name = page.cached(family.fit), f"the family {page.family}" if page.family else "its family"
    if fit.shared < family.belongs_from:
        summary = (
            f"This page does not look like {name}: it has {fit.shared} of the printed details that those pages share, "
            f"where they have {family.belongs_from:.0f} or more."
        )
        return [Finding(summary, cue="family")] if page.family_claimed else []
    cropped = fit.cut_off > family.cropped_from or fit.trimmed > family.trimmed_from
    if cropped and fit.shared > 1.5 * family.belongs_from:
        lost = max(fit.cut_off, fit.trimmed)
        summary = f"This page seems cropped: about {lost:.0%} of a page of {name} would lie beyond its edges."
        return [Finding(summary, cue="cropped")]
    return []


def _finding(page: Page, suspect: Suspect, box: Box) -> Finding:
    summary = suspect.summary.format(page.cached(regions_of).name_of(box))
    if suspect.twin:
        summary += f" The other is at x {suspect.twin[0]}, y {suspect.twin[1]}."
    return Finding(summary, grown(box, 0, page.rgb), suspect.cue)
