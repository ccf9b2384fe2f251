"""Goes through a picture's candidates, and decodes only those that could be the same picture."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tamperlens import Candidate, Fingerprint, PageSummary
from tamperlens_reuse import matching, shortlist
from tamperlens_reuse.matching import Match
from tamperlens_reuse.sketch import Sketch, Trait

MAX_FAILURES = 3  # decoded candidates that prove to be something else
MIN_PROMISE_SHARE = 0.5  # of that of a candidate which has failed
COMMON_FROM = 5  # other parties' copies of a born-digital page or its artwork, such as a price list or an advert


def matches(
    page: PageSummary, fingerprint: Fingerprint, candidates: Sequence[Candidate]
) -> list[tuple[Candidate, Match]]:
    """The candidates that are the same picture or sheet."""
    own = Sketch.unpacked(fingerprint.probes, fingerprint.probe_details)
    found, promising = [], defaultdict(list)
    for candidate in candidates:
        other = Sketch.unpacked(candidate.fingerprint.codes, candidate.fingerprint.details)
        if not shortlist.could_be_particular(own, other):
            continue
        if candidate.identical and candidate.fingerprint.details == fingerprint.details:
            found.append((candidate, other, Match(np.eye(3), [])))
        elif not candidate.identical and (promise := shortlist.promise(own, other)):
            promising[promise].append((candidate, other))
    failures, least = 0, 0.0
    for promise in sorted(promising, reverse=True):
        for candidate, other in promising[promise]:
            if failures == MAX_FAILURES or promise < least:
                break
            if match := matching.verify(page.load(), own, candidate.load(), other):
                found.append((candidate, other, match))
            else:
                failures, least = failures + 1, max(least, MIN_PROMISE_SHARE * promise)
    published = [
        candidate
        for candidate, other, match in found
        if Trait.PUBLISHED in own.traits & other.traits and candidate.same_party is False and not match.differences
    ]
    return [] if len(published) >= COMMON_FROM else [(candidate, match) for candidate, _, match in found]
