"""Goes through a picture's candidates, and decodes only those that could be the same picture."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tamperlens import Candidate, Fingerprint, PageSummary
from tamperlens_reuse import matching, shortlist
from tamperlens_reuse.matching import Match
from tamperlens_reuse.sketch import Sketch, Trait

MAX_FAILURES = 3  # decoded candidates that prove to be something else
MIN_PROMISE_SHARE = 0.5  # of that of a candidate which has failed
COMMON_FROM = 5  # other parties' copies of a born-digital page or its artwork, such as a price list or an advert


def matches(page: PageSummary, fingerprint: Fingerprint, candidates: Sequence[Candidate]) -> dict[Candidate, Match]:
    """The candidates that are the same picture or sheet."""
    own = Sketch.unpacked(fingerprint.probes, fingerprint.probe_details)
    sketches = {it: Sketch.unpacked(it.fingerprint.codes, it.fingerprint.details) for it in candidates}
    sketches = {it: other for it, other in sketches.items() if shortlist.could_be_particular(own, other)}
    found = {
        it: Match(np.eye(3), []) for it in sketches if it.identical and it.fingerprint.details == fingerprint.details
    }
    found.update(_verified(page, own, {it: other for it, other in sketches.items() if not it.identical}))
    published = [it for it in found if Trait.PUBLISHED in own.traits & sketches[it].traits]
    if sum(it.same_party is False and not found[it].differences for it in published) >= COMMON_FROM:
        return {}
    return found


def _verified(page: PageSummary, own: Sketch, sketches: dict[Candidate, Sketch]) -> Iterator[tuple[Candidate, Match]]:
    promises = {candidate: shortlist.promise(own, other) for candidate, other in sketches.items()}
    verdicts: dict[object, Match | None] = {}  # One file may be the picture of several exhibits.
    least, own_page = 0.0, None
    for candidate in sorted(promises, key=promises.__getitem__, reverse=True):
        if promises[candidate] <= least or list(verdicts.values()).count(None) == MAX_FAILURES:
            return
        own_page, other_page = own_page or page.load(), candidate.load()
        key = (other_page.exhibit.path, other_page.number, other_page.part) if other_page.exhibit else candidate
        if key not in verdicts:
            verdicts[key] = matching.verify(own_page, own, other_page, sketches[candidate])
        if match := verdicts[key]:
            yield candidate, match
        else:
            least = max(least, MIN_PROMISE_SHARE * promises[candidate])
