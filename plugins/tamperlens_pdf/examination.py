"""Runs the cues on one page, and decides whether their silence means anything."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from tamperlens import CannotCheck, Finding, Result
from tamperlens.toolkit import boxes
from tamperlens.toolkit.evidence import Evidence, strengths, strongest, unchecked
from tamperlens.toolkit.metadata import EDITORS
from tamperlens_pdf.container import Container
from tamperlens_pdf.cues import covering, einvoice, habits, typesetting
from tamperlens_pdf.cues.typesetting.surroundings import Context
from tamperlens_pdf.issuer import Habits, quirk_of
from tamperlens_pdf.layout import Layout

if TYPE_CHECKING:
    from tamperlens import Exhibit, Page
    from tamperlens.toolkit.pdf import PdfObjects

MAX_FINDINGS = 12
SAME_PLACE = 0.5  # the overlap from which two findings are about one thing
NO_TEXT = "The page's writing is a picture or outlines, so the PDF's objects cannot show an edit."
TOO_MUCH = CannotCheck("The page draws too much for its objects to be read.", "the PDF as its issuer wrote it")


def examine(page: Page, exhibit: Exhibit, objects: PdfObjects, issuer: Habits | None) -> Result:
    container, layout, first = exhibit.cached(Container), Layout(objects), page.number == 1
    found = _traces(layout, container, page.number, issuer)
    if issuer:
        found = [habits.explained(item) if quirk_of(item, layout) in issuer.quirks else item for item in found]
    found += einvoice.evidence(layout, exhibit.cached(einvoice.invoices_of), first_page=first)
    if issuer and objects.born_digital and objects.words:
        own = Habits.of_page(objects, container, first=first)
        found += habits.evidence(objects, own, issuer, container.creator, claimed=page.family_claimed)

    result = strongest(_distinct(found), (page.width, page.height))
    ran = dict.fromkeys([covering.CUE, *[typesetting.CUE] * objects.born_digital], 0.0)
    gaps = unchecked(found) + [str(TOO_MUCH)] * (not objects.complete)
    score = max((item.score for item in found), default=0.0)
    result = replace(result, score=score, strengths=ran | strengths(found), unchecked=gaps)
    if result.verdict == "suspicious" or objects.born_digital:
        return result
    if page.beneath is not None or not objects.complete:  # a scan under these marks is judged by its pixels
        return replace(result, score=None)
    return replace(result, score=None, findings=[Finding(NO_TEXT, note=True), *result.findings])


def habits_of(page: Page, exhibit: Exhibit, objects: PdfObjects) -> Habits:
    """Those of a known-good page, with whatever the cues see on it."""
    container, layout = exhibit.cached(Container), Layout(objects)
    quirks = {quirk_of(item, layout) for item in _traces(layout, container, page.number, None)}
    return replace(Habits.of_page(objects, container, first=page.number == 1), quirks=quirks)


def _traces(layout: Layout, container: Container, number: int, issuer: Habits | None) -> list[Evidence]:
    """What the page shows by itself."""
    storage, found = container.storage_of(number), list(covering.evidence(layout))
    if layout.objects.born_digital:
        edited = storage.touched_up or bool(EDITORS.search(container.producer))
        context = Context(storage.appended_texts, edited, issuer.fonts if issuer else frozenset())
        found += typesetting.evidence(layout, context)
    if storage.touched_up:
        found.append(Evidence("touch-up", "Text on this page was edited in Acrobat. Issuers edit their templates too."))
    return found


def _distinct(found: list[Evidence]) -> list[Evidence]:
    """The strongest evidence about each place. What is too slight to be worded counts only in the score."""
    kept: list[Evidence] = []
    for item in sorted((item for item in found if item.summary), key=lambda item: -item.score):
        if not any(item.box and other.box and boxes.overlap(item.box, other.box) > SAME_PLACE for other in kept):
            kept.append(item)
        if len(kept) == MAX_FINDINGS:
            break
    return kept
