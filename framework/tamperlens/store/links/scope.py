"""Which cases are compared with each other, and who may see a link between two of them.

Each submitter's cases are a scope. The institution's own are one more: what its reviewers and admins upload, and what
comes from the command line.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection, case, select

from tamperlens.api.records import ExhibitRecord, FindingRecord
from tamperlens.store.db.database import chunks
from tamperlens.store.schema.cases import LOCAL, cases, exhibits

SCOPE = case((cases.c.in_house, LOCAL), else_=cases.c.owner)
"""The name of a case's scope, as a column of `cases`. No look-up across cases may leave it."""


def of_case(connection: Connection, case_id: int) -> str:
    return connection.execute(select(SCOPE).where(cases.c.id == case_id)).scalar_one()


def readable(connection: Connection, exhibit_ids: Collection[str], reader: str | None) -> set[str]:
    """Those of these exhibits, by public id, that an account may read. `reader` is its `confined_to`."""
    if reader is None:
        return set(exhibit_ids)
    own = select(exhibits.c.public_id).join(cases).where(cases.c.owner + "" == reader)
    return {id for some in chunks(exhibit_ids) for id in connection.scalars(own.where(exhibits.c.public_id.in_(some)))}


def as_seen_by(connection: Connection, records: Sequence[ExhibitRecord], reader: str | None) -> list[ExhibitRecord]:
    """The records without their links to what `reader` may not read, as for a reviewer who became a submitter."""
    linked = {other.id for record in records for other in record.related}
    hidden = linked - readable(connection, linked, reader)
    return [_without(record, hidden) if hidden else record for record in records]


def _without(record: ExhibitRecord, hidden: Collection[str]) -> ExhibitRecord:
    def is_hidden(finding: FindingRecord) -> bool:
        return finding.link is not None and finding.link.id in hidden

    def shown(findings: list[FindingRecord]) -> list[FindingRecord]:
        """A finding that the verdict rests on stays, without its link. A mere note goes."""
        kept = [finding for finding in findings if not (is_hidden(finding) and finding.note)]
        return [replace(finding, link=None, other_box=None) if is_hidden(finding) else finding for finding in kept]

    results = [replace(result, findings=shown(result.findings)) for result in record.results]
    return replace(record, results=results, related=[other for other in record.related if other.id not in hidden])
