"""Reads what lists and pages show of facts and of cases' own findings, without reading every file's results."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, case, func, select

from tamperlens.api.records import ExhibitRecord
from tamperlens.api.result import SUSPICIOUS_FROM, Box
from tamperlens.store.cases.case_list import owned_by
from tamperlens.store.results import facts
from tamperlens.store.results.case_findings import OF_RESULT
from tamperlens.store.results.reading import CURRENT
from tamperlens.store.reviews import case_decisions
from tamperlens.store.schema.case_results import case_findings, case_places, case_results
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.reviews import case_reviews

_COUNTS = case(
    (case_findings.c.rule.is_(None), case_findings.c.score >= SUSPICIOUS_FROM), else_=case_findings.c.then == "alarm"
)
_AGAINST = (
    select(case_findings.c.id).join_from(case_findings, case_results, OF_RESULT).where(case_results.c.deciding, _COUNTS)
)


class FileFacts(NamedTuple):
    """An exhibit's public id and name, and the main value of each of its facts that is text."""

    id: str
    file: str
    values: dict[str, str]


def main_facts(connection: Connection, case_id: int) -> list[FileFacts]:
    query = select(jobs.c.id, exhibits.c.public_id, exhibits.c.name).join_from(jobs, exhibits)
    rows = connection.execute(query.where(jobs.c.case_id == case_id, CURRENT).order_by(exhibits.c.id)).all()
    texts = facts.texts(connection, [row.id for row in rows])
    return [FileFacts(id, file, _main(texts[job])) for job, id, file in rows if job in texts]


def of_records(connection: Connection, records: Sequence[ExhibitRecord]) -> dict[str, dict[str, str]]:
    """The same values of some exhibits, by their ids."""
    texts = facts.texts(connection, [record.job for record in records])
    return {record.id: _main(texts.get(record.job, {})) for record in records}


def first_findings(connection: Connection, case_ids: Collection[int]) -> dict[int, str]:
    """The sentence of the first finding against each of these cases that has one."""
    first = _AGAINST.with_only_columns(func.min(case_findings.c.id)).where(case_findings.c.case_id.in_(case_ids))
    chosen = case_findings.c.id.in_(first.group_by(case_findings.c.case_id).correlate(None))
    return dict(connection.execute(select(*case_findings.c["case_id", "summary"]).where(chosen)).all())


def awaits_decision(connection: Connection, owner: str | None) -> bool:
    """Whether any case is suspicious for findings of its own, and has no decision."""
    decided = select(case_reviews.c.id).where(case_reviews.c.case_id == cases.c.id, case_decisions.STANDING)
    accused = _AGAINST.where(case_findings.c.case_id == cases.c.id)
    query = select(cases.c.id).where(cases.c.verdict == "suspicious", accused.exists(), ~decided.exists())
    return connection.scalar(query.where(*owned_by(owner)).order_by(cases.c.id.desc()).limit(1)) is not None


def cited_places(connection: Connection, exhibit_id: str) -> list[tuple[int, Box | None]]:
    """The page and box of each place in an exhibit that a finding or an agreement of any case cites."""
    query = select(*case_places.c["page", "box"]).join(exhibits).where(exhibits.c.public_id == exhibit_id)
    return [(page, box and tuple(box)) for page, box in connection.execute(query)]


def accused(connection: Connection, exhibit_ids: Collection[str]) -> set[str]:
    """Those of these exhibits that a finding against their own case cites."""
    citing = _AGAINST.join(case_places).where(case_places.c.exhibit_id == exhibits.c.id)
    is_cited = citing.where(
        case_findings.c.case_id + 0 == exhibits.c.case_id
    ).exists()  # "+ 0": go by the place's index
    return set(connection.scalars(select(exhibits.c.public_id).where(exhibits.c.public_id.in_(exhibit_ids), is_cited)))


def _main(texts: Mapping[str, list[str]]) -> dict[str, str]:
    return {name: values[0] for name, values in texts.items()}
