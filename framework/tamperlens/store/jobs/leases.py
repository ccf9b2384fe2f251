"""Leases decide who runs a job. A worker writes only while its lease stands, so a job ends exactly once."""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, exists, func, select, text, union_all

from tamperlens.config.plans import CASE_STEP, AnalyzerSpec, Plan
from tamperlens.store.db.database import Store
from tamperlens.store.jobs.job_state import CaseJob, Job, Step
from tamperlens.store.schema.cases import attachments, cases, exhibits
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import jobs, plans, steps
from tamperlens.store.schema.results import extracts, results

_LOCKED_AT_ONCE = 500

QUEUED, RUNNING = text("state = 'queued'"), text("state = 'running'")
_IDS = jobs.c.id.in_(bindparam("ids", expanding=True))
_READY = select(jobs.c.id).where(QUEUED, jobs.c.ready_at <= now()).order_by(jobs.c.priority, jobs.c.id)
_LEASE = (
    jobs.update()
    .where(_IDS)
    .values(state="running", lease=bindparam("token"), worker=bindparam("by"), lease_until=now() + bindparam("seconds"))
)
_LOAD = (
    select(*jobs.c["id", "case_id", "exhibit_id", "priority", "lease", "next_step", "isolated"], plans.c.plan)
    .add_columns(exhibits.c.sha256, exhibits.c.password, cases.c.owner)
    .add_columns(
        select(attachments.c.container_id).where(attachments.c.exhibit_id == exhibits.c.id).label("container_id")
    )
    .add_columns(exists().where(attachments.c.container_id == exhibits.c.id).label("has_attachments"))
    .outerjoin_from(jobs, exhibits)
    .join(cases, cases.c.id == jobs.c.case_id)
    .join(plans)
    .where(_IDS)
    .order_by(jobs.c.id)
)
_STEPS = select(steps).where(steps.c.job_id.in_(bindparam("ids", expanding=True)))
_KNOWN = select(*results.c["key", "owner", "sha256", "pages"]).where(
    results.c.sha256.in_(bindparam("hashes", expanding=True))
)
_HELD = select(*jobs.c["id", "lease", "is_current"]).where(_IDS).order_by(jobs.c.id).with_for_update(key_share=True)


@lru_cache
def _most_urgent(step_names: tuple[str, ...]) -> Any:
    """Looks at the first job that waits for each step, so that a backlog for another worker costs nothing."""
    ready = _READY.add_columns(jobs.c.next_step, jobs.c.priority)
    firsts = [ready.where(jobs.c.next_step == step).limit(1) for step in step_names]
    every = union_all(*(select(first.subquery()) for first in firsts)).subquery()
    return select(every.c.next_step, every.c.priority).order_by(every.c.priority, every.c.id)


def waiting_steps(connection: Connection, step_names: Collection[str]) -> Sequence[str]:
    """Those of `step_names` with a job that is ready, the most urgent first."""
    return connection.scalars(_most_urgent(tuple(step_names))).all()


def overtaking(connection: Connection, ids: Sequence[int], step_names: Collection[str]) -> int | None:
    """The priority of a more urgent job that waits for these steps, if there is one. `ids` share a priority."""
    first = connection.execute(_most_urgent(tuple(step_names))).first()
    own = None if first is None else connection.scalar(select(jobs.c.priority).where(jobs.c.id == ids[0]))
    return first.priority if first is not None and own is not None and first.priority < own else None


def queued_steps(connection: Connection) -> Iterator[str]:
    """Each step that a job waits for, found by hopping along the index rather than reading it."""
    step: str | None = ""
    while step := connection.scalar(select(func.min(jobs.c.next_step)).where(QUEUED, jobs.c.next_step > step)):
        yield step


def claim(
    connection: Connection,
    worker: str,
    step_names: Collection[str],
    seconds: float,
    most: int = 1,
    among: Sequence[int] | None = None,
    priority: int | None = None,
) -> list[Job]:
    """Leases the most urgent jobs that wait for these steps, perhaps only `among` some ids or of one `priority`.

    They are all files' jobs, or all cases'.
    """
    choices: list[ColumnElement[bool]] = (
        [jobs.c.next_step == step for step in waiting_steps(connection, step_names)]
        if among is None
        # Adding nothing to the column keeps the planner on the primary key, away from a long backlog's index.
        else [jobs.c.id.in_(among) & (jobs.c.next_step + "").in_(step_names)]
    )
    for chosen in choices if priority is None else [choice & (jobs.c.priority == priority) for choice in choices]:
        free = _READY.where(chosen).limit(most).with_for_update(skip_locked=True, key_share=True)
        if rows := connection.execute(free.add_columns(jobs.c.priority)).all():
            ids = [row.id for row in rows if (row.priority == CASE_STEP) == (rows[0].priority == CASE_STEP)]
            connection.execute(_LEASE, {"ids": ids, "token": uuid.uuid4().hex, "by": worker, "seconds": seconds})
            return load(connection, ids)
    return []


def load(connection: Connection, ids: Sequence[int]) -> list[Job]:
    rows = connection.execute(_LOAD, {"ids": ids}).all()
    steps_of: dict[int, dict[str, Step]] = defaultdict(dict)
    for step in connection.execute(_STEPS, {"ids": ids}):
        steps_of[step.job_id][step.name] = _step(step)
    known: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for result in connection.execute(_KNOWN, {"hashes": [row.sha256 for row in rows]}):
        known[result.owner, result.sha256][result.key] = result.pages
    return [
        (Job if row.exhibit_id else CaseJob)(
            id=row.id,
            case_id=row.case_id,
            owner=row.owner,
            sha256=row.sha256,
            plan=Plan.from_json(row.plan),
            lease=row.lease,
            next_step=row.next_step,
            isolated=row.isolated,
            exhibit_id=row.exhibit_id,
            priority=row.priority,
            container_id=row.container_id,
            has_attachments=row.has_attachments,
            steps=steps_of[row.id],
            known=dict(known[row.owner, row.sha256]),
            password=row.password,
        )
        for row in rows
    ]


def renew(connection: Connection, held: Sequence[Job], seconds: float) -> None:
    mine = jobs.c.id.in_([job.id for job in held]) & jobs.c.lease.in_({job.lease for job in held})
    # A row that is locked is being written by its holder, or cancelled.
    free = select(jobs.c.id).where(mine).with_for_update(skip_locked=True, key_share=True)
    connection.execute(jobs.update().where(jobs.c.id.in_(free)).values(lease_until=now() + seconds))


def still_held(connection: Connection, leased: Sequence[Job]) -> list[Job]:
    """Locks those of these jobs whose lease still stands, and brings their `is_current` up to date."""
    rows = {row.id: row for row in connection.execute(_HELD, {"ids": [job.id for job in leased]})}
    held = [job for job in leased if job.id in rows and rows[job.id].lease == job.lease]
    for job in held:
        job.is_current = rows[job.id].is_current
    return held


def lock_lapsed(connection: Connection) -> list[Job]:
    """Some of the jobs whose lease has run out."""
    return _lock(connection, RUNNING, jobs.c.lease_until < now())


def lock_overdue(connection: Connection, step: str, seconds: float) -> list[Job]:
    """Some of the jobs that have waited longer than this for a step."""
    return _lock(connection, QUEUED, jobs.c.next_step == step, jobs.c.ready_at < now() - seconds)


def stored_extracts(store: Store, leased: Sequence[Job]) -> dict[int, dict[tuple[str, int, int], bytes]]:
    """For each job, what extractors have computed from its owner's copies of the file, by extractor, page and part."""
    keys = {key for job in leased for key in job.known}
    if not keys:
        return {}
    with store.read() as connection:
        rows = connection.execute(select(extracts).where(extracts.c.result_key.in_(keys))).all()
    return {
        job.id: {(row.extractor, row.page, row.part): row.value for row in rows if row.result_key in job.known}
        for job in leased
    }


def _lock(connection: Connection, *where: Any) -> list[Job]:
    query = select(jobs.c.id).where(*where).limit(_LOCKED_AT_ONCE).with_for_update(skip_locked=True, key_share=True)
    ids = connection.scalars(query).all()
    return load(connection, ids) if ids else []


def _step(row: Row[Any]) -> Step:
    spec = AnalyzerSpec(row.name, row.kinds, row.deciding, row.clears_pages)
    return Step(spec, row.state, row.attempts, row.error, row.result_key)
