"""Follows jobs to their end, for a caller that waits for them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, func, select

from tamperlens.config.plans import CASE_STEP
from tamperlens.store.jobs.case_jobs import OF_A_CASE
from tamperlens.store.jobs.leases import QUEUED, RUNNING
from tamperlens.store.results.reading import NEWEST
from tamperlens.store.schema.cases import attachments
from tamperlens.store.schema.jobs import jobs

_followed = jobs.alias("followed")


def states(connection: Connection, ids: Sequence[int]) -> dict[int, str]:
    """A job that was erased is missing."""
    return dict(connection.execute(select(jobs.c.id, jobs.c.state).where(jobs.c.id.in_(ids))).all())


def successors(connection: Connection, ids: Sequence[int]) -> dict[int, int]:
    """For each of these jobs whose exhibit has since been queued again with the same plan, the newest such job."""
    again = (jobs.c.exhibit_id == _followed.c.exhibit_id) & (jobs.c.plan_id == _followed.c.plan_id)
    query = select(_followed.c.id, func.max(jobs.c.id)).join(jobs, again & (jobs.c.id > _followed.c.id))
    return dict(connection.execute(query.where(_followed.c.id.in_(ids)).group_by(_followed.c.id)).all())


def attachment_jobs(connection: Connection, ids: Sequence[int]) -> dict[int, list[int]]:
    """For each of these jobs whose exhibit has attachments, the newest job of each."""
    query = (
        select(_followed.c.id, jobs.c.id)
        .join_from(_followed, attachments, attachments.c.container_id == _followed.c.exhibit_id)
        .join(jobs, jobs.c.exhibit_id == attachments.c.exhibit_id)
        .where(_followed.c.id.in_(ids), NEWEST)
        .order_by(jobs.c.exhibit_id)
    )
    found = defaultdict(list)
    for container_job, job in connection.execute(query):
        found[container_job].append(job)
    return found


def cases_of(connection: Connection, ids: Sequence[int]) -> list[int]:
    """The cases of these jobs, in their order."""
    found = dict(connection.execute(select(jobs.c.id, jobs.c.case_id).where(jobs.c.id.in_(ids))).all())
    return [found[id] for id in ids if id in found]


def case_steps(connection: Connection, step_names: Collection[str]) -> dict[int, int]:
    """The case of each case's job that is running, or that waits for one of these steps, by the job's id."""
    waiting = QUEUED, jobs.c.next_step.in_(step_names), jobs.c.priority == CASE_STEP
    query = select(jobs.c.id, jobs.c.case_id)
    return dict(connection.execute(query.where(*waiting).union_all(query.where(RUNNING, OF_A_CASE))).all())
