"""Runs the checks that apply to a case."""

from __future__ import annotations

from collections.abc import Iterable

from pydantic import Field

from tamperlens import AnalyzerSettings, Case, CaseAnalyzer, CaseExhibit, CaseResult
from tamperlens.toolkit import accuracy
from tamperlens.toolkit.facts import FACTS
from tamperlens.toolkit.words import WORDS
from tamperlens_consistency.checks import claims, dates, other_cases, pay, people, statements, year_to_date
from tamperlens_consistency.papers import papers_of
from tamperlens_consistency.report import Report


class Consistency(CaseAnalyzer):
    """Holds a case's files against each other, against what was declared, and against earlier cases."""

    name = "consistency"
    version = "1.0"
    requires = (FACTS, WORDS)
    error_rates = accuracy.error_rates(name)
    limits = (
        "It compares what the files say, so a set of forgeries that agree with each other passes. Capture times, places"
        " and creation dates can be removed or rewritten. Pay that is split between accounts looks overstated if"
        " neither the payslip nor a second statement shows the split."
    )

    class Settings(AnalyzerSettings):
        days_before: int = Field(2, ge=1, description="A photo may be this many days older than the declared date.")
        distance_km: float = Field(50, gt=0, description="A photo may be taken this far from the declared place.")

    def keys(self, exhibit: CaseExhibit) -> Iterable[str]:
        return {key for paper in papers_of(exhibit) for key in other_cases.keys(paper)}

    def analyze_case(self, case: Case) -> CaseResult:
        distinct: dict[str, CaseExhibit] = {}
        for exhibit in case.exhibits:
            distinct.setdefault(exhibit.sha256, exhibit)
        papers = [paper for exhibit in distinct.values() for paper in papers_of(exhibit)]
        one_applicant, report = case.names_party or bool(case.declared.person), Report()
        if one_applicant:
            pay.check(papers, report)
            year_to_date.check(papers, report)
            people.check(papers, case.declared.person, report)
        statements.check(papers, one_applicant, report)
        dates.check(papers, report)
        claims.check_photos(papers, case.declared, self.settings.days_before, self.settings.distance_km, report)
        claims.check_total(papers, case.declared, report)
        other_cases.check(papers, one_applicant, report)
        return report.result()
