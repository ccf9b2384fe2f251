"""The contract of a case analyzer, a function to each clause. A check's docstring is its title."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any

from tamperlens.api.case import Case, CaseExhibit, CaseResult, EarlierExhibit
from tamperlens.api.declared import Declared
from tamperlens.api.extractor import Extractor
from tamperlens.api.facts import Fact, Facts
from tamperlens.api.page import Page
from tamperlens.api.roles import CaseAnalyzer
from tamperlens.config.hashing import digest
from tamperlens.screening.case_step import answer
from tamperlens.testing.checks import check_declaration, require
from tamperlens.testing.samples import sample_page

_DECLARED = Declared("Sample Person", date(2027, 1, 31), (53.48, -2.24), Decimal("1250.00"))
_ENTRY = {"date": "2027-01-25", "description": "SAMPLE WORKS PAY", "amount": "1800.00", "balance": "2300.00"}
_PERIOD = {"period_start": "2027-01-01", "period_end": "2027-01-31", "currency": "EUR"}
_PAPERS: list[dict[str, Any]] = [
    {"type": "bank_statement", "person": "Sample Person", "account": "12345678", "transaction": _ENTRY, **_PERIOD}
    | {"opening_balance": "500.00", "closing_balance": "2300.00"},
    {"type": "payslip", "person": "Other Name", "issuer": "Sample Works", "date": "2027-01-25", **_PERIOD}
    | {"gross_pay": "4000.00", "net_pay": "3100.00", "year_to_date": "4000.00"},
    {"type": "invoice", "number": "A-1001", "date": "2027-01-12", "total": "99.00"},
    {"type": "photo", "taken_at": "2025-06-01T12:00:00", "place": {"latitude": 48.85, "longitude": 2.35}},
]


def check_case_results(analyzer: CaseAnalyzer) -> None:
    """Findings cite only the files given, within their pages, and accuse with a score from 0.5 to 1"""
    for description, case in _cases(analyzer):
        _judge(analyzer, case, description)


def check_case_determinism(analyzer: CaseAnalyzer) -> None:
    """The same case gives the same result, whatever came before it"""
    ready, cases = analyzer.using(), list(_cases(analyzer))
    first = [_judge(ready, case, description) for description, case in cases]
    for (description, case), before in reversed(list(zip(cases, first, strict=True))):
        require(before == _judge(ready, case, description), f"Two results differ on {description}.")


def check_missing_facts(analyzer: CaseAnalyzer) -> None:
    """A case with no files, or whose files lack any one fact, gets a result"""
    _judge(analyzer, Case([]), "a case with no files")
    for name in sorted({name for paper in _PAPERS for name in paper}):
        papers = [{key: value for key, value in paper.items() if key != name} for paper in _PAPERS]
        _judge(analyzer, Case(_exhibits(analyzer, papers), _DECLARED, True), f"files with no {name}")


def check_keys(analyzer: CaseAnalyzer) -> None:
    """Any keys are texts, and are the same each time"""
    for exhibit in _exhibits(analyzer, _PAPERS):
        one, other = _keys(analyzer, exhibit), _keys(analyzer, replace(exhibit))
        require(all(isinstance(key, str) for key in one), "keys must give strings.")
        require(one == other, "One file gave two sets of keys.")


CASE_CHECKS: tuple[Callable[[Any], None], ...] = (
    check_declaration,
    check_case_results,
    check_case_determinism,
    check_missing_facts,
    check_keys,
)


def _cases(analyzer: CaseAnalyzer) -> Iterator[tuple[str, Case]]:
    yield "unrelated files", Case(_exhibits(analyzer, _PAPERS))
    yield "an application", Case(_exhibits(analyzer, _PAPERS), _DECLARED, True)
    yield "files that were sent twice", Case(_exhibits(analyzer, _PAPERS * 2), _DECLARED, True)
    own, others = _exhibits(analyzer, _PAPERS), _exhibits(analyzer, [p | {"person": "Third Name"} for p in _PAPERS])
    for exhibit, other in zip(own, others, strict=True):
        shared = _keys(analyzer, exhibit) & _keys(analyzer, other)
        exhibit.earlier = [EarlierExhibit(other, shared, other_party=True)] if shared else []
    yield "files that another party has sent", Case(own, _DECLARED, True)


def _exhibits(analyzer: CaseAnalyzer, papers: list[dict[str, Any]]) -> list[CaseExhibit]:
    declared = {needed for extractor in analyzer.requires for needed in extractor.with_requirements()}

    def extract(extractor: Extractor[Any], *_: int) -> Any:
        require(extractor in declared, f"It uses the extractor {extractor.name}, which is not in `requires`.")
        return page.extract(extractor)

    def exhibit(paper: dict[str, Any]) -> CaseExhibit:
        facts = Facts(tuple(Fact(*item, 1, 0, (40, 20 + 30 * row, 200, 20)) for row, item in enumerate(paper.items())))
        return CaseExhibit(digest(paper), [(1, 0)], lambda: facts, lambda *_: page, _extracted=extract)

    page = _sample()
    return list(map(exhibit, papers))


@cache
def _sample() -> Page:
    return sample_page("document")


def _keys(analyzer: CaseAnalyzer, exhibit: CaseExhibit) -> frozenset[str]:
    return frozenset(getattr(analyzer.using(), "keys", lambda _: ())(exhibit))


def _judge(analyzer: CaseAnalyzer, case: Case, description: str) -> CaseResult:
    given = {*case.exhibits, *(other.exhibit for exhibit in case.exhibits for other in exhibit.earlier)}
    try:
        result = answer(analyzer if analyzer.settings else analyzer.using(), case)
        for place in (place for finding in (*result.findings, *result.agreements) for place in finding.places):
            require(place.exhibit in given, "A finding cites a file that it was not given.")
            x, y, width, height = place.box or (0, 0, 1, 1)
            inside = 0 <= x < x + width <= _sample().width and 0 <= y < y + height <= _sample().height
            require(inside, f"The box {place.box} is empty or leaves the page.")
    except Exception as error:
        error.add_note(f"(On {description}.)")
        raise
    return result
