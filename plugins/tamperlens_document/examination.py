"""Examines one page, against itself and against its family if it has one, and says what was found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tamperlens import Box, CannotCheck, Finding, Page, Result
from tamperlens.toolkit import maps
from tamperlens.toolkit.boxes import grown
from tamperlens.toolkit.evidence import Evidence, strengths, unchecked
from tamperlens.toolkit.vision.generated.cues import generated_document, generator_mark
from tamperlens_document.annotations import apart_from_annotations
from tamperlens_document.cue_sets import against_itself, has_unique_print
from tamperlens_document.cues.odd_words import odd_words
from tamperlens_document.cues.strength import NOTICEABLE, SUPPORTING, box_of, score_of, strength_of
from tamperlens_document.family import Family
from tamperlens_document.medium import is_black_and_white, is_screen
from tamperlens_document.regions import regions_of
from tamperlens_document.scoring import THRESHOLD, places_of
from tamperlens_document.screens.numbers import numbers_of
from tamperlens_document.screens.turning import upright

MOST_PLACES = 10
WHOLE_PAGE_SCORE = 0.9
WELL_MATCHED = (
    1.5  # times the landmarks that make a page belong; with fewer, its placing is too unsure to call it cropped
)
_LAYERED = CannotCheck(
    "One place is unlike the rest of this layered scan, which keeps too little detail to tell why.",
    "a photograph of the paper, or a scan saved as JPEG",
)
_NO_NUMBERS = CannotCheck(
    "This picture was drawn by a program and shows no legible number. A word that was changed on it cannot be seen.",
    "the original PDF",
)


def examine(page: Page, family: Family | None) -> Result:
    """The page's result. It has no score if none of the cues that suit the page could have seen an edit."""
    misfits = _against_the_template(page, family) if family else []
    of_misfits = {str(misfit.cue): WHOLE_PAGE_SCORE for misfit in misfits}
    if page.rendered:
        return Result(WHOLE_PAGE_SCORE if misfits else None, misfits, strengths=of_misfits)
    if any(misfit.cue == "family" for misfit in misfits):
        family = None
    evidence = list(page.cached(against_itself))
    if has_unique_print(page):
        evidence += odd_words(page, family.word_spread if family else None)
        evidence += family.originals.lifted_onto(page) if family and family.originals else []
    gaps = unchecked(evidence)
    evidence, notes = apart_from_annotations(page, evidence)
    result = replace(_result(page, evidence, family.threshold if family else THRESHOLD, notes), unchecked=gaps)
    if misfits:
        score, seen = max(result.score or 0, WHOLE_PAGE_SCORE), {**result.strengths, **of_misfits}
        return replace(result, score=score, findings=[*misfits, *result.findings], strengths=seen)
    if result.verdict != "suspicious" and page.cached(is_screen) and not upright(page).cached(numbers_of).members:
        return Result(findings=[Finding(str(_NO_NUMBERS), note=True)])
    if result.verdict != "suspicious" and page.layers and (result.score or 0) > score_of(NOTICEABLE):
        note = Finding(str(_LAYERED), grown(places_of(evidence)[0].box, 0, page.rgb.shape), note=True)
        return Result(findings=[note], unchecked=[note.summary, *gaps])
    return result


def with_signs_of_a_generator(page: Page, result: Result) -> Result:
    """The result, raised by what shows that a generator drew the whole picture."""
    if page.rendered or page.layers or page.cached(is_black_and_white):
        return result  # none of these keeps the texture of a picture
    if page.cached(is_screen):
        return result  # an app's graphics look drawn, and its corner may show a sparkle or a word about AI
    evidence = [generated_document(page), *generator_mark(page)]
    alarms = [finding for each in evidence if not (finding := each.finding()).note]
    if result.score is None and not alarms:
        return result
    score, seen = (
        max(result.score or 0, *(each.score for each in evidence)),
        {**result.strengths, **strengths(evidence)},
    )
    return replace(result, score=score, findings=[*alarms, *result.findings], strengths=seen)


def _result(page: Page, evidence: Sequence[Evidence], threshold: float, notes: list[Finding]) -> Result:
    places, size = places_of(evidence)[:MOST_PLACES], (page.width, page.height)
    scored = [(place.box, score_of(place.strength, threshold)) for place in places]
    findings = [
        _finding(page, each, place.box)
        for place in places
        if place.strength >= threshold
        for each in place.evidence
        if each is place.evidence[0] or strength_of(each) >= SUPPORTING
    ]
    views = {
        cue: maps.paint(size, [(box_of(e), score_of(strength_of(e), threshold)) for e in evidence if e.cue == cue])
        for cue in sorted({str(finding.cue) for finding in findings})
    }
    score = max((score for _, score in scored), default=0.0)
    seen = strengths(replace(each, score=score_of(strength_of(each), threshold)) for each in evidence)
    # A place's strongest cue answers for the others that agree with it there.
    seen |= {place.evidence[0].cue: score for place in places[:1]}
    return Result(score, findings + notes, maps.paint(size, scored), views, strengths=seen)


def _against_the_template(page: Page, family: Family) -> list[Finding]:
    if not family.references:
        return []
    fit, name = page.cached(family.fit), f"the family {page.family}" if page.family else "its family"
    if fit.shared < family.belongs_from:
        summary = f"This page does not look like {name}: it lacks the print that those pages share."
        return [Finding(summary, cue="family")] if page.family_claimed else []
    cropped = fit.cut_off > family.cropped_from or fit.trimmed > family.trimmed_from
    if cropped and fit.shared > WELL_MATCHED * family.belongs_from:
        lost = max(fit.cut_off, fit.trimmed)
        summary = f"This page seems cropped: about {lost:.0%} of a page of {name} would lie beyond its edges."
        return [Finding(summary, cue="cropped")]
    return []


def _finding(page: Page, evidence: Evidence, box: Box) -> Finding:
    summary = evidence.summary.format("word" if page.cached(is_screen) else page.cached(regions_of).name_of(box))
    other_box = evidence.other_box and grown(evidence.other_box, 0, page.rgb.shape)
    return Finding(summary, grown(box, 0, page.rgb.shape), evidence.cue, other_box=other_box)
