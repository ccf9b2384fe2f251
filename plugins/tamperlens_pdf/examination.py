"""Runs the cues on one page, and decides whether their silence means anything."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from tamperlens import Finding, Result
from tamperlens.toolkit import boxes
from tamperlens.toolkit.evidence import Evidence, strongest
from tamperlens.toolkit.metadata import EDITORS
from tamperlens_pdf.container import Container
from tamperlens_pdf.cues import covering, einvoice, habits, typesetting
from tamperlens_pdf.cues.typesetting.surroundings import Context
from tamperlens_pdf.issuer import Habits
from tamperlens_pdf.layout import Layout

if TYPE_CHECKING:
    from tamperlens import Exhibit, Page
    from tamperlens.toolkit.pdf import PdfObjects

MAX_FINDINGS = 12
SAME_PLACE = 0.5  # the overlap from which two findings are about one thing
MAX_SHAPES_OF_BLANK_PAGE = 20  # rules and frames; more may be letters drawn as outlines
PICTURE_COVER = 0.5  # of the page
MIN_WORDS_OVER_PICTURE = 20  # fewer are a stamp or a caption on a scan, and more a letter on a letterhead
NO_TEXT = "The page's writing is a picture or outlines, so the PDF's objects cannot show an edit."


def examine(page: Page, exhibit: Exhibit, objects: PdfObjects, issuer: Habits | None) -> Result:
    container = exhibit.cached(Container)
    if not objects.complete:
        return Result(findings=[Finding("The page draws too much for its objects to be read.", note=True)])
    layout, storage, first = Layout(objects), container.storage_of(page.number), page.number == 1
    found = [
        *covering.evidence(layout),
        *einvoice.evidence(layout, exhibit.cached(einvoice.invoice_of), first_page=first),
    ]
    if is_born_digital(objects):
        edited = storage.touched_up or bool(EDITORS.search(container.producer))
        context = Context(storage.appended_texts, edited, issuer.fonts if issuer else frozenset())
        found += typesetting.evidence(layout, context)
        if issuer:
            own = Habits.of_page(objects, container, first=first)
            found += habits.evidence(objects, own, issuer, claimed=page.family_claimed)
    if storage.touched_up:
        found.append(Evidence("touch-up", "Text on this page was edited in Acrobat. Issuers edit their templates too."))

    result = strongest(_distinct(found), (page.width, page.height))
    result = replace(result, score=max((item.score for item in found), default=0.0))
    if result.verdict == "suspicious" or is_born_digital(objects) or _is_blank(objects):
        return result
    if page.beneath is not None:  # the scan under these marks is judged by its pixels
        return replace(result, score=None)
    return replace(result, score=None, findings=[Finding(NO_TEXT, note=True), *result.findings])


def is_born_digital(objects: PdfObjects) -> bool:
    """Whether the page's writing is text objects, and not a picture or outlines."""
    words = sum(word.main.layer != "comment" for word in objects.words)
    width, height = objects.sheet.size
    pictured = any(
        shape.kind == "picture" and shape.area.extent > PICTURE_COVER * width * height for shape in objects.shapes
    )
    return words >= (MIN_WORDS_OVER_PICTURE if pictured else 1)


def _is_blank(objects: PdfObjects) -> bool:
    return len(objects.shapes) <= MAX_SHAPES_OF_BLANK_PAGE and all(shape.kind != "picture" for shape in objects.shapes)


def _distinct(found: list[Evidence]) -> list[Evidence]:
    """The strongest evidence about each place. What is too slight to be worded counts only in the score."""
    kept: list[Evidence] = []
    for item in sorted((item for item in found if item.summary), key=lambda item: -item.score):
        if not any(item.box and other.box and boxes.overlap(item.box, other.box) > SAME_PLACE for other in kept):
            kept.append(item)
        if len(kept) == MAX_FINDINGS:
            break
    return kept
