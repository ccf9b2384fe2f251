"""Turns a picture's verified matches into findings and a score."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tamperlens import Candidate, ComparingAnalyzer, Fingerprint, Link, Page, PageSummary, Result
from tamperlens.toolkit import accuracy
from tamperlens.toolkit.evidence import Evidence, strongest
from tamperlens.toolkit.facts import FACTS
from tamperlens.toolkit.words import WORDS

if TYPE_CHECKING:
    from tamperlens_reuse.matching import Match

OTHER_PARTY_SCORE, ALTERED_SCORE, MIRRORED_SCORE = 0.9, 0.9, 0.85
MAX_DIFFERENCES_TOLD = 10


class Reuse(ComparingAnalyzer):
    """Finds pictures and sheets that the submitter has handed in before, however they are disguised."""

    name = "reuse"
    version = "2.1"
    fingerprint_version = "1.0"
    clears_pages = False
    requires = (WORDS, FACTS)
    error_rates = accuracy.error_rates(name)
    limits = (
        "It knows only this submitter's exhibits that it has screened, and cannot say which of two copies is the "
        "original. A printed page with no amount and no date, or one of small print, is taken for what everyone sends."
    )

    def fingerprint(self, page: Page) -> Fingerprint | None:
        from tamperlens_reuse import landmarks

        return landmarks.fingerprint(page)

    def compare(self, page: PageSummary, fingerprint: Fingerprint, candidates: Sequence[Candidate]) -> Result:
        from tamperlens_reuse import honest_copies, landmarks, search

        own = landmarks.Landmarks.of(fingerprint)
        matches = honest_copies.without_inserts(page, own, search.matches(page, fingerprint, candidates))
        joint = any(it.same_party is False for it in matches) and honest_copies.is_of_joint_account(page, own)
        evidence: list[Evidence] = []
        for candidate, match in matches.items():
            evidence += _evidence(candidate, match, joint, paid=honest_copies.records_a_payment(page, match))
        return strongest(evidence, (page.width, page.height))


def _evidence(candidate: Candidate, match: Match, joint: bool, paid: bool) -> Iterator[Evidence]:
    where = "submitted in this case" if candidate.same_case else "submitted in another case"
    if other_party := candidate.same_party is False and not candidate.same_case:
        where += ", by another party"
    elif candidate.same_party and not candidate.same_case:
        where += ", by the same party"
    changes = [] if paid else match.differences
    link = Link(candidate, "altered" if changes else "identical" if candidate.identical else "copy", match.transform)
    for difference in changes[:MAX_DIFFERENCES_TOLD]:
        # The other exhibit's wording is not quoted, since this finding would outlive that exhibit's erasure.
        values = {"here": difference.texts[0]} if difference.texts else {}
        how = f"reads “{values['here']}” here and something else there" if values else "differs"
        summary = f"The same picture was also {where}, and the marked region {how}. Either may be the original."
        yield Evidence("altered", summary, ALTERED_SCORE, difference.box, difference.other_box, values, link=link)
    if match.mirrored:
        summary = f"A mirror image of this picture was also {where}."
        yield Evidence("mirrored", summary, MIRRORED_SCORE, link=link)
    elif not changes:
        summary = f"The same {'file' if candidate.identical else 'bill' if paid else 'picture'} was also {where}."
        summary += " One of the two shows a payment." * paid + " It is of a joint account." * (joint and other_party)
        cue, score = ("other-party", OTHER_PARTY_SCORE) if other_party and not joint else ("seen", 0.0)
        yield Evidence(cue, summary, score, link=link)
