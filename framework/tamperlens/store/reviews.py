"""People's decisions. Each is kept beside the verdict that it was made on, and a later one overwrites nothing."""

from __future__ import annotations

import uuid
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, select

from tamperlens.api.errors import WrongCall
from tamperlens.config.hashing import digest
from tamperlens.store import audit
from tamperlens.store.database import Store, serialise
from tamperlens.store.reading import CURRENT, JOBS
from tamperlens.store.review_schema import Missing, reviews
from tamperlens.store.schema import cases, exhibits, jobs, storable

Decision = Literal["confirmed", "dismissed", "referred"]


@dataclass(frozen=True)
class Review:
    """Not `standing` once it is replaced, or its exhibit is screened again."""

    decision: Decision
    note: str
    reviewer: str
    at: float
    standing: bool


def seal(salt: str, exhibit: str, reviewer: str, decision: str, note: str) -> str:
    """What the audit trail keeps of a review: enough to show a change, and nothing once the salt is erased."""
    return digest(salt, exhibit, reviewer, decision, storable(note))


def decide(store: Store, exhibit: str, reviewer: str, decision: Decision, note: str) -> Review:
    """Records a decision on the latest screening of the exhibit with this public id."""
    with store.write() as connection:
        serialise(connection)
        query = JOBS.add_columns(cases.c.public_id.label("case")).where(exhibits.c.public_id == exhibit, CURRENT)
        if (job := connection.execute(query).first()) is None:
            raise Missing("There is no such exhibit.")
        if job.finished_at is None:
            raise WrongCall("This file is still being screened. Decide when it has a result.")
        salt = uuid.uuid4().hex
        connection.execute(reviews.update().where(reviews.c.job_id == job.id).values(standing=False))
        said = {"reviewer": reviewer, "decision": decision, "note": note}
        added = reviews.insert().values(job_id=job.id, standing=True, salt=salt, **said)
        at = connection.execute(added.returning(reviews.c.created_at)).scalar_one()
        audit.record(
            connection, reviewer, "exhibit.decided", job.case, exhibit=exhibit, seal=seal(salt, exhibit, **said)
        )
    return Review(decision, storable(note), reviewer, at, True)


def by_exhibit(connection: Connection, *where: ColumnElement[bool]) -> dict[str, list[Review]]:
    """The reviews of the chosen exhibits by their public ids, the newest first."""
    query = select(reviews, jobs.c.is_current, exhibits.c.public_id).join_from(reviews, jobs).join(exhibits)
    found: dict[str, list[Review]] = defaultdict(list)
    for row in connection.execute(query.where(*where).order_by(reviews.c.id.desc())):
        standing = row.standing and row.is_current
        found[row.public_id].append(Review(row.decision, row.note, row.reviewer, row.created_at, standing))
    return found
