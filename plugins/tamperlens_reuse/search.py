"""Goes through a picture's candidates, and decodes only those that could be the same picture."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tamperlens import Candidate, Fingerprint, PageSummary
from tamperlens_reuse import matching, shortlist
from tamperlens_reuse.landmarks import Landmarks
from tamperlens_reuse.matching import Match

MIN_SIMILARITY_SHARE = 0.5  # of that of a candidate which has proved to be something else


def matches(page: PageSummary, fingerprint: Fingerprint, candidates: Sequence[Candidate]) -> dict[Candidate, Match]:
    """The candidates that are the same picture or sheet."""
    own = Landmarks.of(fingerprint, probes=True)
    others = {it: Landmarks.of(it.fingerprint) for it in candidates}
    others = {it: other for it, other in others.items() if shortlist.is_worth_comparing(own, other)}
    found = {
        it: Match(np.eye(3), []) for it in others if it.identical and it.fingerprint.details == fingerprint.details
    }
    # The same file's other pages are no copies, but this one may have been indexed by a version that read it otherwise.
    return found | dict(
        _verified(page, own, {it: other for it, other in others.items() if not (it.identical and found)})
    )


def _verified(
    page: PageSummary, own: Landmarks, others: dict[Candidate, Landmarks]
) -> Iterator[tuple[Candidate, Match]]:
    similarities = {candidate: shortlist.similarity(own, other) for candidate, other in others.items()}
    verdicts: dict[object, Match | None] = {}  # One file may be the picture of several exhibits.
    least, own_page = 0.0, None
    for candidate in sorted(similarities, key=similarities.__getitem__, reverse=True):
        if similarities[candidate] <= least:
            return
        own_page, other_page = own_page or page.load(), candidate.load()
        if candidate.identical and (other_page.number, other_page.part) != (page.number, page.part):
            continue
        key = (other_page.exhibit.path, other_page.number, other_page.part) if other_page.exhibit else candidate
        if key not in verdicts:
            verdicts[key] = matching.verify(own_page, own, other_page, others[candidate])
        if match := verdicts[key]:
            yield candidate, match
        else:
            least = max(least, MIN_SIMILARITY_SHARE * similarities[candidate])
