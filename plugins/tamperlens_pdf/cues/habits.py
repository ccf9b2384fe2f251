"""A page that was not made as its enrolled issuer makes them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.metadata import EDITORS
from tamperlens.toolkit.pdf import PdfObjects
from tamperlens.toolkit.wording import quoted
from tamperlens_pdf.issuer import Habits, placed
from tamperlens_pdf.scoring import NOTE, UNLIKE_ISSUER

CUE = "issuer"
MIN_FIXED_WORDS = 10
SAME_WORDING = 0.6  # the share of the fixed words that a page of the issuer has, somewhere
SAME_LAYOUT = 0.9  # the share that it has in their very places, for one that differs to matter
MAX_REWORDED = 3
_IMAGE_EDITORS = re.compile(
    r"(?i)photoshop|\bgimp\b|photopea|pixelmator|affinity photo|paint\.net|pixlr|krita|\bcanva\b|inkscape|illustrator"
)


def evidence(objects: PdfObjects, page: Habits, issuer: Habits, creator: str, *, claimed: bool) -> Iterator[Evidence]:
    """Another producer is a note, since compressing or printing changes it. With other fonts or words it is an alarm.

    Args:
        creator: The program in which the PDF says that its content was made.
        claimed: The submitter named the issuer. Otherwise the page was matched to it by its looks.
    """
    resaved = not page.producers <= issuer.producers
    fixed = {hashed for *_, hashed in issuer.wording}
    comparable = bool(page.wording) and len(fixed) >= MIN_FIXED_WORDS
    same_words = comparable and len(fixed & {hashed for *_, hashed in page.wording}) >= SAME_WORDING * len(fixed)
    image_editor = next(filter(_IMAGE_EDITORS.search, page.producers), None)
    differences = []
    if page.fonts and issuer.fonts and not page.fonts & issuer.fonts:
        differences.append("it has none of their fonts")
    if comparable and not same_words:
        differences.append("it lacks their fixed wording")
    if differences:
        alarming = resaved and (claimed or same_words or len(differences) > 1)
        reasons = " and ".join(["another program made it"] * resaved + differences)
        yield Evidence(CUE, f"This is unlike the issuer's enrolled PDFs: {reasons}.", UNLIKE_ISSUER * alarming)
    if resaved and (not differences or image_editor):
        made_by, usual = (quoted(min(habits.producers) or "an unnamed program") for habits in (page, issuer))
        if image_editor:
            summary = f"The PDF was made in an image editor, {quoted(image_editor)}, and the issuer's own by {usual}."
        else:
            excuse = "" if EDITORS.search(f"{made_by} {creator}") else " Compressing or printing does that."
            summary = f"The PDF was saved by {made_by}, and the issuer's own by {usual}.{excuse}"
        yield Evidence(CUE, summary, UNLIKE_ISSUER if image_editor else NOTE)
    elif not differences and not page.structures <= issuer.structures:
        yield Evidence(CUE, f"The issuer's enrolled files are never {min(page.structures)}, as this one is.")
    if comparable and len(issuer.wording & page.wording) >= SAME_LAYOUT * len(issuer.wording):
        yield from _reworded(objects, {place[:2] for place in issuer.wording - page.wording}, resaved=resaved)


def explained(item: Evidence) -> Evidence:
    """A note in place of evidence that every enrolled file shows too."""
    return replace(
        item, score=NOTE, summary=item.summary and f"{item.summary} All the issuer's enrolled PDFs show this."
    )


def _reworded(objects: PdfObjects, places: set[tuple[int, ...]], *, resaved: bool) -> Iterator[Evidence]:
    """An issuer may change its own wording, and a customer's name looks fixed if one customer's files were enrolled."""
    for word in [word for word in objects.words if placed(word)[:2] in places][:MAX_REWORDED]:
        summary = f"The page reads {quoted(word.text)} where all the issuer's enrolled PDFs have something else."
        yield Evidence(CUE, summary, UNLIKE_ISSUER if resaved else NOTE, word.box, values={"now": word.text})
