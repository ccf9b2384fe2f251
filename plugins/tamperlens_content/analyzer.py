"""Chooses the pictures that make up a document, and runs the checks on their words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from tamperlens import Analyzer, Exhibit, Finding, PageSummary, Result
from tamperlens.toolkit.evidence import Evidence, strongest
from tamperlens.toolkit.words import WORDS

NOTHING_TO_CHECK = Finding("No sums or check digits could be established on this page.", note=True)


class Content(Analyzer):
    """Checks a document's sums, balances, check digits and dates."""

    name = "content"
    version = "1.0"
    kinds = frozenset({"document"})
    judges_pixels = False
    requires = (WORDS,)
    error_rates = (
        "It flagged 2 of 1,251 real honest documents, most of which guided its weights; expect about 1% on others. "
        "With one amount changed, it caught 15 of 25 screenshots of real invoices and tickets, and 87% of generated "
        "invoices, payslips and statements."
    )
    limits = (
        "It cannot see a forgery whose numbers were all made to agree, or a change to an amount that takes part in "
        "no sum. An issuer's own slip in arithmetic or typing looks like an edit. Handwriting is seldom read."
    )

    def analyze_exhibit(self, exhibit: Exhibit, pages: Sequence[PageSummary]) -> Mapping[PageSummary, Result]:
        results = dict.fromkeys(pages, Result(None, [NOTHING_TO_CHECK]))
        for document in _documents(pages):
            for page, evidence in zip(document, _examine(document), strict=True):
                if evidence:
                    results[page] = strongest(evidence, (page.width, page.height))
        return results


def _documents(pages: Sequence[PageSummary]) -> Iterator[list[PageSummary]]:
    """The pages as a reader sees them, as one document; then each picture that lies on a page, as one of its own."""
    seen, pictures = [], []
    for _, group in groupby(pages, lambda page: page.number):
        parts = list(group)
        whole = [it for it in parts if it.part == 0 or it.rendered]
        # What is laid over a scan comes as a later part, which shows the scan too unless it has enough text itself.
        overlays = [it for it in whole[1:] if any(word.confidence is None for word in it.extract(WORDS))]
        seen += whole[-1:]
        pictures += [it for it in parts if it not in whole] + whole[:1] * bool(overlays)
    yield seen
    yield from ([it] for it in pictures)


def _examine(pages: list[PageSummary]) -> list[list[Evidence]]:
    from tamperlens_content.cues import amounts, iban, identity, impossible_dates
    from tamperlens_content.layout import rows_of
    from tamperlens_content.second_look import SecondLook

    words = [page.extract(WORDS) for page in pages]
    rows, look = rows_of(words), SecondLook(words, lambda index: pages[index].load().rgb)
    evidence: list[list[Evidence]] = [[] for _ in pages]
    for cue in (amounts, identity, iban, impossible_dates):
        for index, item in cue.check(rows, look):
            evidence[index].append(item)
    return evidence
