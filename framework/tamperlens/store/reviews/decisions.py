"""Reviewers' decisions. Each is kept beside the screening that it was made on, and a later one overwrites nothing."""

from __future__ import annotations

import uuid
from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, select

from tamperlens.api.errors import Conflict, Missing, WrongCall
from tamperlens.api.records import ExhibitRecord
from tamperlens.config.hashing import digest
from tamperlens.store import audit
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.results import reading
from tamperlens.store.results.reading import CURRENT, JOBS
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.common import storable
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.reviews import reviews

Decision = Literal["confirmed", "dismissed", "referred"]

NO_DECISION = "none"
"""As `replaces`, says that the reviewer saw no standing decision."""


@dataclass(frozen=True)
class Review:
    """A decision. It stops `standing` when another replaces it, or when a new screening has a different outcome."""

    decision: Decision
    note: str
    reviewer: str
    at: float
    standing: bool
    id: str


def seal(salt: str, exhibit: str, reviewer: str, decision: str, note: str) -> str:
    """The hash that the audit trail keeps of a review. It shows any change, and tells nothing once the salt is gone."""
    return digest(salt, exhibit, reviewer, decision, storable(note))


def screening_tag(record: ExhibitRecord) -> str:
    """A hash of what a screening shows to a reviewer. It changes when the verdict, score or findings do."""
    findings = [asdict(finding) for result in record.results for finding in result.findings]
    return digest(record.id, record.verdict, record.score, record.error, record.unchecked, findings)[:32]


def decide(
    store: Store,
    exhibit: str,
    reviewer: str,
    decision: Decision,
    note: str,
    *,
    screening: str | None = None,
    replaces: str | None = None,
) -> Review:
    """Records a decision on an exhibit's current screening. Repeating one's own standing decision adds nothing.

    Args:
        exhibit: The exhibit's public id.
        screening: The `screening_tag` of what the reviewer saw.
        replaces: The id of the standing decision that the reviewer saw, or `NO_DECISION`.

    Raises:
        Conflict: The screening or the standing decision is no longer the one that the reviewer saw.
    """
    said = {"reviewer": reviewer, "decision": decision, "note": storable(note)}
    with store.write() as connection:
        serialise(connection)
        job = _lock_current_job(connection, exhibit)
        if job.finished_at is None:
            raise WrongCall("This file is still being screened. Decide when it has a result.")
        standing = next((r for r in by_exhibit(connection, jobs.c.id == job.id)[exhibit] if r.standing), None)
        if standing and said.items() <= asdict(standing).items():
            return standing
        if screening and screening != screening_tag(*reading.records(connection, JOBS.where(jobs.c.id == job.id))):
            raise Conflict("This file's result has changed since you opened it. Look at the new result first.")
        if standing and replaces not in (None, standing.id):
            raise Conflict(f"{standing.reviewer} recorded a decision on this file meanwhile. Look at it first.")
        salt = uuid.uuid4().hex
        connection.execute(reviews.update().where(reviews.c.job_id == job.id).values(standing=False))
        added = reviews.insert().values(job_id=job.id, standing=True, salt=salt, **said)
        row = connection.execute(added.returning(reviews)).one()
        sealed = seal(salt, exhibit, **said)
        audit.record(connection, reviewer, "exhibit.decided", job.case, exhibit=exhibit, seal=sealed)
    return _review(row, standing=True)


def by_exhibit(connection: Connection, *where: ColumnElement[bool]) -> dict[str, list[Review]]:
    """The reviews of the chosen exhibits by their public ids, the newest first."""
    query = select(reviews, jobs.c.is_current, exhibits.c.public_id).join_from(reviews, jobs).join(exhibits)
    found: dict[str, list[Review]] = defaultdict(list)
    for row in connection.execute(query.where(*where).order_by(reviews.c.id.desc())):
        found[row.public_id].append(_review(row, row.standing and row.is_current))
    return found


def _lock_current_job(connection: Connection, exhibit: str) -> Row[Any]:
    """Locks the job, so that a worker cannot put a newer screening in its place before the decision is committed."""
    query = JOBS.add_columns(cases.c.public_id.label("case")).where(exhibits.c.public_id == exhibit, CURRENT)
    # If a worker replaced the job while this waited for its lock, PostgreSQL finds no row until it is asked again.
    for _ in range(2):
        if job := connection.execute(query.with_for_update(of=jobs, key_share=True)).first():
            return job
    raise Missing("There is no such exhibit.")


def _review(row: Row[Any], standing: bool) -> Review:
    # The row's own number would tell a submitter how many decisions there are on other people's files.
    return Review(row.decision, row.note, row.reviewer, row.created_at, standing, digest(row.salt)[:32])
