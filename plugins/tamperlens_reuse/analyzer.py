"""Turns a picture's verified matches into findings and a score."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tamperlens import Analyzer, Candidate, Fingerprint, Link, Page, PageSummary, Result
from tamperlens.toolkit.evidence import Evidence, strongest
from tamperlens.toolkit.words import WORDS

if TYPE_CHECKING:
    from tamperlens_reuse.matching import Match

OTHER_PARTY_SCORE, ALTERED_SCORE, MIRRORED_SCORE = 0.9, 0.9, 0.85
MAX_DIFFERENCES_TOLD = 10


class Reuse(Analyzer):
    """Finds pictures and sheets that the submitter has handed in before, however they are disguised."""

    name = "reuse"
    version = "1.0"
    judges_pixels = False
    requires = (WORDS,)
    error_rates = (
        "It linked 152 of 153 copies that a program had disguised, and none of 188 different receipts and invoices, "
        "most of which shared a template with others."
    )
    limits = (
        "It knows only this submitter's exhibits that it has screened, and cannot say which of two copies is the "
        "original. A printed page with no amount and no date, or one of small print, is taken for what everyone sends."
    )

    def fingerprint(self, page: Page) -> Fingerprint | None:
        from tamperlens_reuse import sketch

        return sketch.fingerprint(page)

    def compare(self, page: PageSummary, fingerprint: Fingerprint, candidates: Sequence[Candidate]) -> Result:
        from tamperlens_reuse import search

        matches = search.matches(page, fingerprint, candidates)
        evidence = [item for candidate, match in matches.items() for item in _evidence(candidate, match)]
        return strongest(evidence, (page.width, page.height))


def _evidence(candidate: Candidate, match: Match) -> Iterator[Evidence]:
    where = "in this case" if candidate.same_case else "in another case"
    if other_party := candidate.same_party is False and not candidate.same_case:
        where += ", by another party"
    elif candidate.same_party and not candidate.same_case:
        where += ", by the same party"
    relation = "altered" if match.differences else "identical" if candidate.identical else "copy"
    link = Link(candidate, relation, np.array(match.transform))  # type: ignore[arg-type]
    for difference in match.differences[:MAX_DIFFERENCES_TOLD]:
        # The other exhibit's wording is not quoted, since this finding would outlive that exhibit's erasure.
        values = {"here": difference.texts[0]} if difference.texts else {}
        how = f"reads “{values['here']}” here and something else there" if values else "differs"
        summary = (
            f"The same picture was also submitted {where}, and the marked region {how}. Either may be the original."
        )
        yield Evidence("altered", summary, ALTERED_SCORE, difference.box, difference.other_box, values, link=link)
    if match.mirrored:
        summary = f"A mirror image of this picture was also submitted {where}."
        yield Evidence("mirrored", summary, MIRRORED_SCORE, link=link)
    elif not match.differences:
        summary = f"The same {'file' if candidate.identical else 'picture'} was also submitted {where}."
        cue, score = ("other-party", OTHER_PARTY_SCORE) if other_party else ("seen", 0.0)
        yield Evidence(cue, summary, score, link=link)
