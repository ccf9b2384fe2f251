"""Reviewers' decisions. Each is kept beside the screening that it was made on, and a later one overwrites nothing."""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, Table, select

from tamperlens.api.errors import Conflict, Missing, WrongCall
from tamperlens.api.records import ExhibitRecord
from tamperlens.config.hashing import digest
from tamperlens.store import audit
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.links import containers
from tamperlens.store.results import reading
from tamperlens.store.results.reading import CURRENT, JOBS
from tamperlens.store.reviews import announcements
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.common import storable
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.reviews import reviews

Decision = Literal["confirmed", "dismissed", "referred"]

NO_DECISION = "none"
"""As `replaces`, says that the reviewer saw no standing decision."""


@dataclass(frozen=True)
class Review:
    """A decision. It stops `standing` when another replaces it, or when the verdict or the evidence changes."""

    decision: Decision
    note: str
    reviewer: str
    at: float
    standing: bool
    id: str

    @classmethod
    def of(cls, row: Row[Any], standing: bool) -> Review:
        # The row's own number would tell a submitter how many decisions there are on other people's files.
        return cls(row.decision, row.note, row.reviewer, row.created_at, standing, digest(row.salt)[:32])

    def says(self, reviewer: str, decision: str, note: str) -> bool:
        return (self.reviewer, self.decision, self.note) == (reviewer, decision, storable(note))


def seal(salt: str, subject: str, reviewer: str, decision: str, note: str) -> str:
    """The hash that the audit trail keeps of a review. It shows any change, and tells nothing once the salt is gone."""
    return digest(salt, subject, reviewer, decision, storable(note))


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
    with store.write() as connection:
        serialise(connection)
        job = _lock_current_job(connection, exhibit)
        if job.finished_at is None:
            raise WrongCall("This file is still being screened. Decide when it has a result.")
        standing = next((r for r in by_exhibit(connection, jobs.c.id == job.id)[exhibit] if r.standing), None)
        if standing and standing.says(reviewer, decision, note):
            return standing
        if screening and screening != screening_tag(*reading.records(connection, JOBS.where(jobs.c.id == job.id))):
            raise Conflict("This file's result has changed since you opened it. Look at the new result first.")
        if standing and replaces not in (None, standing.id):
            raise Conflict(f"{standing.reviewer} recorded a decision on this file meanwhile. Look at it first.")
        said = {"reviewer": reviewer, "decision": decision, "note": note}
        basis = {"verdict": job.verdict, "evidence": _evidence_inside(connection, job.exhibit_id)}
        row = add(connection, reviews, {"job_id": job.id}, **said, **basis)
        sealed = seal(row.salt, exhibit, **said)
        audit.record(connection, reviewer, "exhibit.decided", job.case, exhibit=exhibit, seal=sealed)
        review, cues = Review.of(row, standing=True), announcements.cues(connection, jobs.c.id == job.id)
        subject = {"exhibit": exhibit, "verdict": job.verdict, "score": job.score, "findings": [], "cues": cues}
        announcements.announce(connection, job.case_id, review.id, decision, review.at, subject)
    return review


def add(connection: Connection, table: Table, subject: dict[str, int], **columns: Any) -> Row[Any]:
    """Puts a review in the place of the standing one on a job or a case."""
    connection.execute(table.update().filter_by(**subject).values(standing=False))
    added = table.insert().values(standing=True, salt=uuid.uuid4().hex, **subject, **columns)
    return connection.execute(added.returning(table)).one()


def withdraw_outdated(connection: Connection, job_ids: Collection[int]) -> None:
    """Ends the decisions on these jobs whose verdict, or whose attachments' evidence, is no longer what was decided on.

    Call it, with the jobs locked, after anything that changes a finished job's verdict in place.
    """
    query = select(*reviews.c["id", "verdict", "evidence"], jobs.c.exhibit_id, jobs.c.verdict.label("now"))
    query = query.join_from(reviews, jobs).where(jobs.c.id.in_(job_ids), reviews.c.standing)
    for row in connection.execute(query).all():
        # A decision from before revision 0006 has no `evidence`.
        if row.verdict != row.now or row.evidence not in (None, _evidence_inside(connection, row.exhibit_id)):
            connection.execute(reviews.update().where(reviews.c.id == row.id).values(standing=False))


def by_exhibit(connection: Connection, *where: ColumnElement[bool]) -> dict[str, list[Review]]:
    """The reviews of the chosen exhibits by their public ids, the newest first."""
    query = select(reviews, jobs.c.is_current, exhibits.c.public_id).join_from(reviews, jobs).join(exhibits)
    found: dict[str, list[Review]] = defaultdict(list)
    for row in connection.execute(query.where(*where).order_by(reviews.c.id.desc())):
        found[row.public_id].append(Review.of(row, row.standing and row.is_current))
    return found


def evidence_against(connection: Connection, *where: ColumnElement[bool]) -> Sequence[Any]:
    """What speaks against the chosen exhibits: each one that is not cleared, with the places of its findings.

    The wording is left out, since it changes with an analyzer's version, or when a linked file is erased.
    """
    not_cleared = JOBS.where(CURRENT, jobs.c.verdict.is_distinct_from("no_traces"), *where).order_by(exhibits.c.id)
    return [
        (record.id, record.verdict, sorted(str((it.cue, it.page, it.box)) for it in record.evidence))
        for record in reading.records(connection, not_cleared)
    ]


def _evidence_inside(connection: Connection, exhibit_id: int) -> str:
    return digest(evidence_against(connection, containers.inside([exhibit_id]), jobs.c.verdict == "suspicious"))[:32]


def _lock_current_job(connection: Connection, exhibit: str) -> Row[Any]:
    """Locks the job, so that a worker cannot put a newer screening in its place before the decision is committed."""
    query = JOBS.add_columns(cases.c.public_id.label("case")).where(exhibits.c.public_id == exhibit, CURRENT)
    # If a worker replaced the job while this waited for its lock, PostgreSQL finds no row until it is asked again.
    for _ in range(2):
        if job := connection.execute(query.with_for_update(of=jobs, key_share=True)).first():
            return job
    raise Missing("There is no such exhibit.")
