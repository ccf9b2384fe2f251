"""Reads what a case's page and report show of the case as a whole, without reading all of its files' results."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, select

from tamperlens.api.result import Box
from tamperlens.store.results import facts
from tamperlens.store.results.reading import CURRENT
from tamperlens.store.schema.case_results import case_findings, case_places
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs


class FileFacts(NamedTuple):
    """An exhibit's public id and name, and the main value of each of its facts that is text."""

    id: str
    file: str
    values: dict[str, str]


def main_facts(connection: Connection, case_id: int) -> list[FileFacts]:
    query = select(jobs.c.id, exhibits.c.public_id, exhibits.c.name).join_from(jobs, exhibits)
    rows = connection.execute(query.where(jobs.c.case_id == case_id, CURRENT).order_by(exhibits.c.id)).all()
    texts = facts.texts(connection, [row.id for row in rows])
    return [
        FileFacts(id, file, {name: values[0] for name, values in texts[job].items()})
        for job, id, file in rows
        if job in texts
    ]


def cited_places(connection: Connection, exhibit_id: str) -> list[tuple[int, Box | None]]:
    """The page and box of each place in an exhibit that a finding or an agreement of any case cites."""
    query = select(*case_places.c["page", "box"]).join(exhibits).where(exhibits.c.public_id == exhibit_id)
    return [(page, box and tuple(box)) for page, box in connection.execute(query)]


def accused(connection: Connection, exhibit_ids: Collection[str]) -> set[str]:
    """Those of these exhibits that a finding against their own, suspicious case cites."""
    query = select(exhibits.c.public_id).join_from(exhibits, case_places).join(case_findings)
    query = query.join(cases, (cases.c.id == case_findings.c.case_id) & (cases.c.id == exhibits.c.case_id))
    against = case_findings.c.score > 0, cases.c.verdict == "suspicious"
    return set(connection.scalars(query.where(exhibits.c.public_id.in_(exhibit_ids), *against).distinct()))
