"""Conformance checks for any analyzer: `tamperlens plugins check NAME`, or from pytest.

def test_it_keeps_the_contract():
    check_analyzer("NAME")
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from tamperlens.api.analyzer import Analyzer
from tamperlens.api.case import Case
from tamperlens.api.roles import CaseAnalyzer
from tamperlens.config.registry import installed
from tamperlens.testing.case_checks import CASE_CHECKS
from tamperlens.testing.checks import CHECKS
from tamperlens.testing.running import analyze_case, analyze_file, analyze_pages, compare_pages
from tamperlens.testing.samples import in_a_file, sample_page

__all__ = ["CHECKS", "analyze_case", "analyze_file", "check_analyzer", "compare_pages", "outcomes", "sample_page"]


def outcomes(analyzer: Analyzer) -> Iterator[tuple[str, str | None]]:
    """Runs each check, giving its title and what went wrong, if anything."""
    for check in CASE_CHECKS if isinstance(analyzer, CaseAnalyzer) else CHECKS:
        title = str(check.__doc__)
        try:
            check(analyzer)
        except Exception as error:
            said = str(error) if isinstance(error, AssertionError) else f"{type(error).__name__}: {error}"
            yield title, " ".join([said, *getattr(error, "__notes__", ())])
        else:
            yield title, None


def check_analyzer(analyzer: Analyzer | str) -> None:
    """Raises an `AssertionError` that lists every check which an analyzer, or the one of this name, fails."""
    chosen = installed().analyzer(analyzer) if isinstance(analyzer, str) else analyzer
    if faults := [f"{title}: {fault}" for title, fault in outcomes(chosen) if fault]:
        raise AssertionError("\n".join(faults))


def try_out(name: str, settings: Mapping[str, Any]) -> None:
    """Has an installed analyzer examine one page, which also compiles and caches its code."""
    analyzer = installed().analyzer(name)
    if isinstance(analyzer, CaseAnalyzer):
        analyzer.using(**settings).analyze_case(Case([]))
        return
    with in_a_file(sample_page(min(analyzer.kinds, default="photo"))) as page:
        analyze_pages(analyzer.using(**settings), [page])
