"""Reads outcomes as records, a page at a time, so that the cost does not grow with the database."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, case, exists, select, text, tuple_

from tamperlens.api.errors import WrongCall
from tamperlens.api.records import CaseRecord, ExhibitRecord
from tamperlens.store.db.database import Store
from tamperlens.store.links.comparisons import LINKS_IN_FORCE
from tamperlens.store.results import case_findings, record_building
from tamperlens.store.schema.cases import attachments, cases, exhibits
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.links import links
from tamperlens.store.schema.reviews import case_reviews

Condition = ColumnElement[bool]
"""Selects jobs. Code outside the store only passes these on."""

PAGE = 200
CURRENT = text("is_current")
"""Selects the job whose outcome stands for its exhibit: the last full screening to finish, or else the newest."""
ENDED = jobs.c.finished_at.is_not(None)

_BEGUN = exists().where(jobs.c.case_id == cases.c.id, CURRENT, jobs.c.state != "queued").correlate(cases)
CASE_STATE = case(
    (cases.c.cancelled, "cancelled"), (cases.c.open_jobs == 0, "done"), (_BEGUN, "running"), else_="queued"
)

_later = jobs.alias("later")
NEWEST = ~exists().where(_later.c.exhibit_id == jobs.c.exhibit_id, _later.c.id > jobs.c.id)
"""Selects each exhibit's newest job, which need not be its current one."""
QUEUED_AGAIN = exists().where(_later.c.exhibit_id == jobs.c.exhibit_id, _later.c.finished_at.is_(None))
"""Selects the jobs of exhibits that have an open job."""
RELATED = jobs.c.exhibit_id.in_(LINKS_IN_FORCE.union(LINKS_IN_FORCE.with_only_columns(links.c.other_id)))
"""Selects the jobs of exhibits that are linked to another."""

_container = exhibits.alias("container")
_CONTAINER = (
    select(_container.c.public_id)
    .join_from(attachments, _container, _container.c.id == attachments.c.container_id)
    .where(attachments.c.exhibit_id == jobs.c.exhibit_id)
)

JOBS = (
    select(jobs, exhibits.c.name, exhibits.c.sha256, exhibits.c.public_id, cases.c.reference)
    .add_columns(_CONTAINER.scalar_subquery().label("container"))
    .join_from(jobs, exhibits)
    .join(cases, cases.c.id == jobs.c.case_id)
)
"""Narrow and order this, and hand it to `records`."""


def records(connection: Connection, query: Select[Any]) -> list[ExhibitRecord]:
    """The record of each job that a narrowing of `JOBS` selects."""
    rows = connection.execute(query).all()
    batches = (rows[start : start + PAGE] for start in range(0, len(rows), PAGE))
    return [record for batch in batches for record in record_building.build(connection, batch)]


def ranked(store: Store, *where: ColumnElement[bool], history: bool = False) -> Iterator[ExhibitRecord]:
    """Ended jobs, the most suspicious first, and then the files with no verdict, grouped by cause."""
    chosen = JOBS.where(ENDED, *where) if history else JOBS.where(ENDED, CURRENT, *where)
    judged = chosen.where(jobs.c.error.is_(None)).order_by(jobs.c.rank.desc(), jobs.c.id.desc()).limit(PAGE)
    query = judged
    while page := _page(store, query):
        yield from page
        last = page[-1]
        query = judged.where(tuple_(jobs.c.rank, jobs.c.id) < (-1 if last.score is None else last.score, last.job))
    with store.read() as connection:
        unjudged = chosen.where(jobs.c.rank < 0, jobs.c.error.is_not(None)).order_by(jobs.c.error, jobs.c.id)
        ids = connection.scalars(unjudged.with_only_columns(jobs.c.id)).all()
    for start in range(0, len(ids), PAGE):
        yield from of_jobs(store, ids[start : start + PAGE])


def of_jobs(store: Store, ids: Sequence[int]) -> list[ExhibitRecord]:
    """The records of these jobs, in this order."""
    found = {record.job: record for record in _page(store, JOBS.where(jobs.c.id.in_(ids)))}
    return [found[job] for job in ids if job in found]


def case_record(connection: Connection, case_id: int, *, files: bool = True, reader: str | None = None) -> CaseRecord:
    """A case, with the current outcome of each exhibit unless `files` is false. `reader` is as in `case_findings`."""
    row = connection.execute(select(cases, CASE_STATE.label("state")).where(cases.c.id == case_id)).one()
    current = JOBS.where(jobs.c.case_id == case_id, CURRENT).order_by(jobs.c.exhibit_id)
    found = records(connection, current) if files else []
    findings, agreements = (
        case_findings.read(connection, [case_id], agreements=each, reader=reader)[case_id] for each in (False, True)
    )
    decision = connection.scalar(
        select(case_reviews.c.decision).filter_by(case_id=case_id, standing=True, verdict=row.verdict)
    )
    named = row.public_id, row.reference, row.state, row.verdict, row.metadata, found, row.party, row.score
    return CaseRecord(*named, row.declared, findings, agreements, row.unchecked, decision)


def named_cases(connection: Connection, reference: str) -> list[int]:
    """The cases with this reference or id, oldest first. Submitters may choose the same reference."""
    named = (cases.c.reference == reference) | (cases.c.public_id == reference)
    found = connection.scalars(select(cases.c.id).where(named).order_by(cases.c.id)).all()
    if not found:
        raise WrongCall(f"No case has the reference {reference!r}.")
    return list(found)


def one_case(connection: Connection, reference: str) -> Row[Any]:
    """The only case with this reference or id. Reporting or erasing another submitter's case would be grave."""
    named = cases.c.id.in_(named_cases(connection, reference))
    found = connection.execute(select(cases).where(named).order_by(cases.c.id)).all()
    if len(found) > 1:
        choices = ", ".join(f"{case.public_id} (from {case.owner})" for case in found)
        raise WrongCall(f"{len(found)} cases have the reference {reference!r}. Name one by its id: {choices}.")
    return found[0]


def with_case_id(case_id: int) -> Condition:
    return jobs.c.case_id == case_id


def with_exhibit_id(public_id: str) -> Condition:
    return jobs.c.exhibit_id.in_(select(exhibits.c.id).where(exhibits.c.public_id == public_id))


def in_case(store: Store, reference: str | None) -> list[ColumnElement[bool]]:
    """The condition that narrows jobs to a case, if one is named."""
    if reference is None:
        return []
    with store.read() as connection:
        return [jobs.c.case_id.in_(named_cases(connection, reference))]


def _page(store: Store, query: Select[Any]) -> list[ExhibitRecord]:
    with store.read() as connection:
        return records(connection, query)
