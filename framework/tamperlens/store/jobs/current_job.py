"""Decides which of an exhibit's screenings stands for it.

A finished screening, with its reviewer's decision, stands until another that checked no less has finished.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from tamperlens.config.plans import Plan
from tamperlens.store.schema.jobs import jobs, plans, steps
from tamperlens.store.schema.results import results
from tamperlens.store.schema.reviews import reviews

_JOBS = select(*jobs.c["id", "exhibit_id", "state", "verdict", "finished_at"], plans.c.plan).join(plans)


def consider(connection: Connection, job_id: int) -> None:
    """Makes a job that has just ended its exhibit's current one, if it deserves that."""
    new = connection.execute(_JOBS.where(jobs.c.id == job_id)).one()
    standing = _JOBS.where(jobs.c.exhibit_id == new.exhibit_id, jobs.c.is_current)
    # PostgreSQL gives no row if another transaction replaced the current job while this one waited for its lock.
    while (old := connection.execute(standing.with_for_update(of=jobs, key_share=True)).first()) is None:
        pass
    decided_by = connection.scalars(select(steps.c.name).where(steps.c.job_id == old.id, steps.c.deciding)).all()
    if not _replaces(new, old, decided_by):
        return
    connection.execute(jobs.update().where(jobs.c.id == old.id).values(is_current=False))
    connection.execute(jobs.update().where(jobs.c.id == new.id).values(is_current=True))
    decided = connection.scalar(select(reviews.c.id).where(reviews.c.job_id == old.id).limit(1))
    if decided and new.verdict == old.verdict and _evidence(connection, new.id) == _evidence(connection, old.id):
        connection.execute(reviews.update().where(reviews.c.job_id == old.id).values(job_id=new.id))


def _replaces(new: Row[*tuple[Any, ...]], old: Row[*tuple[Any, ...]], decided_by: Sequence[str]) -> bool:
    old_came_to_nothing = old.verdict is None and old.finished_at is not None
    if new.verdict is None or old_came_to_nothing:
        return old_came_to_nothing and (new.verdict is not None or new.id > old.id)
    new_plan, old_plan = Plan.from_json(new.plan), Plan.from_json(old.plan)
    if not new_plan.covers(old_plan, decided_by):
        return False
    if old.verdict is None:
        return True
    if new.id < old.id and old_plan.covers(new_plan):
        return False
    if new.state == "failed" and new.verdict != "suspicious":  # One of its deciding analyzers did not run.
        return old.state == "failed" and old.verdict != "suspicious"
    return True


def _evidence(connection: Connection, job_id: int) -> list[str]:
    """What a reviewer was shown against the file: the deciding analyzers' findings, apart from notes."""
    query = select(results.c.findings).join(steps).where(steps.c.job_id == job_id, steps.c.deciding)
    findings = [finding for found in connection.scalars(query) for finding in found if not finding["note"]]
    return sorted(str([finding[name] for name in ("page", "box", "summary")]) for finding in findings)
