"""Runs the checks on the words of each document in a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from tamperlens import Exhibit, ExhibitAnalyzer, Facts, Finding, PageSummary, Result
from tamperlens.toolkit import accuracy
from tamperlens.toolkit.evidence import Evidence, strongest
from tamperlens.toolkit.facts import FACTS
from tamperlens.toolkit.text.documents import documents_in
from tamperlens.toolkit.words import WORDS

NOTHING_TO_CHECK = Finding("No sums or check digits could be established on this page.", note=True)


class Content(ExhibitAnalyzer):
    """Checks a document's sums, balances, check digits and dates."""

    name = "content"
    version = "2.0"
    kinds = frozenset({"document"})
    clears_pages = False
    requires = (WORDS, FACTS)
    error_rates = accuracy.error_rates(name)
    limits = (
        "It cannot see a forgery whose numbers were all made to agree, or a change to an amount that takes part in "
        "no sum. An issuer's own slip in arithmetic or typing looks like an edit. Handwriting is seldom read."
    )

    def analyze_exhibit(self, exhibit: Exhibit, pages: Sequence[PageSummary]) -> Mapping[PageSummary, Result]:
        results = dict.fromkeys(pages, Result(None, [NOTHING_TO_CHECK]))
        for index, document in enumerate(documents_in(pages)):
            facts = Facts() if index else pages[0].extract(FACTS)  # they are not read from pictures on a page
            for page, evidence in zip(document, _examine(document, facts), strict=True):
                if evidence:
                    result = strongest(evidence, (page.width, page.height))
                    results[page] = replace(result, findings=[it for it in result.findings if it.summary])
        return results


def _examine(pages: list[PageSummary], facts: Facts) -> list[list[Evidence]]:
    from tamperlens.toolkit.text.rows import rows_of
    from tamperlens_content.arithmetic.table import Table
    from tamperlens_content.cues import amounts, iban, identity, impossible_dates
    from tamperlens_content.second_look import SecondLook

    words = [page.extract(WORDS) for page in pages]
    rows, look = rows_of(words), SecondLook(words, lambda index: pages[index].load())
    evidence: list[list[Evidence]] = [[] for _ in pages]
    if not rows:
        return evidence
    checks = [cue.check(rows, look) for cue in (identity, iban, impossible_dates)]
    for index, item in chain(amounts.check(Table(rows, pages, facts), look), *checks):
        evidence[index].append(item)
    return evidence
