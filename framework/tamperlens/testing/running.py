"""Runs one analyzer in this process, with no store and no sandbox."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from tamperlens import formats
from tamperlens.api.analyzer import Analyzer
from tamperlens.api.case import Case, CaseExhibit, CaseResult, EarlierExhibit
from tamperlens.api.comparison import Candidate
from tamperlens.api.declared import Declared
from tamperlens.api.page import Page
from tamperlens.api.result import Result
from tamperlens.api.roles import CaseAnalyzer, ComparingAnalyzer, ExhibitAnalyzer, PageAnalyzer
from tamperlens.config.registry import installed
from tamperlens.routing.kinds import kind_of
from tamperlens.screening.case_step import answer
from tamperlens.screening.collector import answer_of, by_page
from tamperlens.toolkit.facts import FACTS


def analyze_file(analyzer: Analyzer, path: str | Path) -> list[Result]:
    """The result for each picture of a file, whatever its kind. The analyzer may come from `using`."""
    return analyze_pages(analyzer, formats.read(path, formats=installed().formats))


def analyze_pages(analyzer: Analyzer, pages: Iterable[Page]) -> list[Result]:
    """The result for each of one file's pages. A comparing analyzer is given each page's own copy as its candidate."""
    ready = analyzer.using(analyzer.model) if analyzer.settings is None else analyzer
    if isinstance(ready, ComparingAnalyzer):
        return [compare_pages(ready, page, page) for page in pages]
    if isinstance(ready, PageAnalyzer):
        return [answer_of(partial(ready.analyze, page)) for page in pages]
    if not isinstance(ready, ExhibitAnalyzer):
        raise TypeError(f"{ready.name} judges whole cases: use `analyze_case`.")
    summaries = [page.summary(ready.requires) for page in pages]
    exhibit = summaries[0].load().exhibit
    if exhibit is None:
        raise ValueError("An analyzer of whole exhibits needs pages that were read from a file.")
    return [result for _, result in by_page(answer_of(partial(ready.analyze_exhibit, exhibit, summaries)), summaries)]


def compare_pages(analyzer: ComparingAnalyzer, page: Page, earlier: Page, *, same_party: bool | None = None) -> Result:
    """What a comparing analyzer says of a page, given one from an earlier case as its only candidate."""
    ready = analyzer.using(analyzer.model) if analyzer.settings is None else analyzer
    own, other = ready.fingerprint(page), ready.fingerprint(earlier)
    if own is None or other is None:
        return Result(0.0)
    candidate = Candidate(
        other, identical=page is earlier, same_case=False, same_party=same_party, load=lambda: earlier
    )
    return answer_of(partial(ready.compare, page.summary(), own, [candidate]))


def analyze_case(
    analyzer: CaseAnalyzer, paths: Iterable[str | Path], *, earlier: Iterable[str | Path] = (), **declared: Any
) -> CaseResult:
    """What a case analyzer says of one party's files, given what was declared and another party's `earlier` files."""
    ready = analyzer.using(analyzer.model) if analyzer.settings is None else analyzer
    keys = getattr(ready, "keys", lambda _: ())
    own, others = ([_case_exhibit(Path(path)) for path in each] for each in (paths, earlier))
    for exhibit in own:
        shared = ((other, frozenset(keys(exhibit)) & frozenset(keys(other))) for other in others)
        exhibit.earlier = [EarlierExhibit(other, found, other_party=True) for other, found in shared if found]
    return answer(ready, Case(own, Declared.parse(declared), names_party=True))


def _case_exhibit(path: Path) -> CaseExhibit:
    pages = {(page.number, page.part): page for page in formats.read(path, formats=installed().formats)}
    for page in pages.values():
        page.kind = kind_of(page)
    first = next(iter(pages.values()))
    facts = FACTS.function(first.exhibit, [page.summary(FACTS.requires) for page in pages.values()])
    return CaseExhibit(sha256(path.read_bytes()).hexdigest(), list(pages), lambda: facts, lambda *where: pages[where])
