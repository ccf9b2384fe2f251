"""Cases as a case analyzer gets them from a faultless reader, to try it on thousands with no file written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

import tamperlens
from tamperlens import CaseAnalyzer, CaseExhibit, Declared, EarlierExhibit, Fact, Facts
from tamperlens.toolkit.text.rows import rows_from
from training.applications.papers import Case, Paper, Payslip, Photo, amount


def exhibit(kind: str, printed: str = "", ocr: bool = False, **facts: object) -> CaseExhibit:
    """A file that prints each of its facts on a line, and then `printed`. A list gives a fact several values."""
    listed = {name: values if isinstance(values, list) else [values] for name, values in facts.items() if values}
    items = [Fact("type", kind), *(Fact(name, value, 1) for name in listed for value in listed[name])]

    def words(*_: object) -> list:
        lines = ["  ".join(map(str, it.value.values())) if isinstance(it.value, dict) else it.value for it in items]
        found = [token.word for row in rows_from("\n".join([*lines, printed])) for token in row.tokens]
        return [replace(word, confidence=0.95) for word in found] if ocr else found

    return CaseExhibit(uuid4().hex, [(1, 0)], lambda: Facts(tuple(items)), None, _extracted=words)


def exhibit_of(paper: Paper | Photo) -> CaseExhibit:
    facts, printed = paper.facts(), ""
    if isinstance(paper, Paper):
        facts["created_at"] = facts["modified_at"] = [f"{paper.created}T06:15:00+00:00"]
    if isinstance(paper, Payslip):
        facts["account"], printed = paper.accounts, amount(paper.elsewhere) if paper.elsewhere else ""
    return exhibit(facts.pop("type")[0], printed, **facts)


def link(analyzer: CaseAnalyzer, exhibits: Sequence[CaseExhibit], earlier: Sequence[CaseExhibit]) -> None:
    """Gives each exhibit those of another party that share a key with it, as the framework's index does."""
    for ours in exhibits if earlier else ():
        shared = [(theirs, set(analyzer.keys(ours)) & set(analyzer.keys(theirs))) for theirs in earlier]
        ours.earlier = [EarlierExhibit(theirs, frozenset(keys), True) for theirs, keys in shared if keys]


def as_read(case: Case, analyzer: CaseAnalyzer) -> tamperlens.Case:
    exhibits = [exhibit_of(paper) for paper in case.papers]
    if case.earlier and case.earlier.party != case.party:
        link(analyzer, exhibits, [exhibit_of(paper) for paper in case.earlier.papers])
    return tamperlens.Case(exhibits, Declared.parse(case.declared), names_party=True)
