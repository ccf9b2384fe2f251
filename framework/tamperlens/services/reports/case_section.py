"""Gathers what a report says of the case as a whole."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from tamperlens.api.errors import TamperlensError
from tamperlens.services.previews import periods
from tamperlens.services.previews.case_evidence import CaseEvidence
from tamperlens.services.previews.cutouts import Cutout
from tamperlens.services.previews.renderer import PreviewRenderer
from tamperlens.store.cases import overview
from tamperlens.store.cases.case_list import Case
from tamperlens.store.results import case_findings
from tamperlens.store.reviews import case_decisions
from tamperlens.store.reviews.decisions import Review

MOST_CROPS = 100


@dataclass(frozen=True)
class CaseSection:
    """`crops` holds the JPEG of each place that is shown. `origins` is by exhibit, and `versions` by case analyzer."""

    evidence: CaseEvidence
    crops: dict[Cutout, bytes]
    series: list[periods.Series]
    origins: dict[str, str]
    reviews: list[Review]
    versions: dict[str, str]


def gather(renderer: PreviewRenderer, case: Case, reader: str | None) -> CaseSection:
    evidence = CaseEvidence.of(renderer.store, case, reader, most=None)
    with renderer.store.read() as connection:
        files = overview.main_facts(connection, case.id)
        reviews = case_decisions.by_case(connection, [case.id])[case.id]
        versions = case_findings.versions(connection, case.id)
    cited = [place for statement in evidence.findings for place in statement.cited]
    owners = dict([(cutout, listed.owner) for _, listed, cutout in cited if listed and cutout][:MOST_CROPS])
    crops = {}
    for cutout, owner in owners.items():
        with suppress(TamperlensError):  # A place that cannot be drawn is still named.
            crops[cutout] = renderer.cutout(owner, cutout, owners)
    origins = {file.id: file.values["origin"] for file in files if "origin" in file.values}
    return CaseSection(evidence, crops, periods.series_of(files), origins, reviews, versions)
