"""Leases decide who runs a job. A worker writes only while its lease stands, so a job ends exactly once."""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select, text, union_all

from tamperlens.config.plans import AnalyzerSpec, Plan
from tamperlens.store import case_state, schema
from tamperlens.store.database import insert
from tamperlens.store.job_state import Job, Step
from tamperlens.store.outcomes import Done, Outcomes
from tamperlens.store.schema import exhibits, features, jobs, maps, now, plans, results, steps

QUEUED, RUNNING = text("state = 'queued'"), text("state = 'running'")
_IDS = jobs.c.id.in_(bindparam("ids", expanding=True))
_READY = select(jobs.c.id).where(QUEUED, jobs.c.ready_at <= now()).order_by(jobs.c.priority, jobs.c.id)
_LEASE = (
    jobs.update()
    .where(_IDS)
    .values(state="running", lease=bindparam("token"), worker=bindparam("by"), lease_until=now() + bindparam("seconds"))
)
_LOAD = (
    select(
        *jobs.c["id", "case_id", "lease", "next_step", "isolated"],
        exhibits.c.sha256,
        schema.cases.c.owner,
        plans.c.plan,
    )
    .join_from(jobs, exhibits)
    .join(schema.cases, schema.cases.c.id == jobs.c.case_id)
    .join(plans)
    .where(_IDS)
    .order_by(jobs.c.id)
)
_STEPS = select(steps).where(steps.c.job_id.in_(bindparam("ids", expanding=True)))
_KNOWN = select(*results.c["key", "owner", "sha256", "pages"]).where(
    results.c.sha256.in_(bindparam("hashes", expanding=True))
)
_HELD = select(jobs.c.id, jobs.c.lease).where(_IDS).order_by(jobs.c.id).with_for_update(key_share=True)
_RELEASE = jobs.update().where(jobs.c.id == bindparam("job")).values(lease=None, lease_until=None)
_REQUEUE = _RELEASE.values(ready_at=now() + bindparam("pause"))
_FINISH = _RELEASE.values(finished_at=now())


@lru_cache
def _most_urgent(step_names: tuple[str, ...]) -> Any:
    """One look at the head of each next_step, so that a backlog in another worker's next_step costs nothing."""
    heads = [
        _READY.add_columns(jobs.c.next_step, jobs.c.priority).where(jobs.c.next_step == next_step).limit(1)
        for next_step in step_names
    ]
    every = union_all(*(select(head.subquery()) for head in heads)).subquery()
    return select(every.c.next_step).order_by(every.c.priority, every.c.id)


def waiting_steps(connection: Connection, step_names: Collection[str]) -> Sequence[str]:
    """Those of `step_names` with a job that is ready, the most urgent first."""
    return connection.scalars(_most_urgent(tuple(step_names))).all()


def queued_steps(connection: Connection) -> Iterator[str]:
    """Each next_step with a queued job, by hopping along the index rather than reading it."""
    next_step: str | None = ""
    while next_step := connection.scalar(
        select(func.min(jobs.c.next_step)).where(QUEUED, jobs.c.next_step > next_step)
    ):
        yield next_step


def claim(
    connection: Connection,
    worker: str,
    step_names: Collection[str],
    seconds: float,
    most: int = 1,
    among: Sequence[int] | None = None,
) -> list[Job]:
    """Leases the most urgent jobs that wait for one of `step_names`, perhaps only from `among` some ids."""
    choices: list[ColumnElement[bool]] = (
        [jobs.c.next_step == next_step for next_step in waiting_steps(connection, step_names)]
        if among is None
        # Adding nothing to the next_step keeps the planner on the primary key, away from a long backlog's index.
        else [jobs.c.id.in_(among) & (jobs.c.next_step + "").in_(step_names)]
    )
    for chosen in choices:
        free = _READY.where(chosen).limit(most).with_for_update(skip_locked=True, key_share=True)
        if ids := connection.scalars(free).all():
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
        Job(
            id=row.id,
            case_id=row.case_id,
            owner=row.owner,
            sha256=row.sha256,
            plan=Plan.from_json(row.plan),
            lease=row.lease,
            next_step=row.next_step,
            isolated=row.isolated,
            steps=steps_of[row.id],
            known=dict(known[row.owner, row.sha256]),
        )
        for row in rows
    ]


def renew(connection: Connection, held: Sequence[Job], seconds: float) -> None:
    mine = jobs.c.id.in_([job.id for job in held]) & jobs.c.lease.in_({job.lease for job in held})
    # A row that is locked is being written by its holder, or cancelled.
    free = select(jobs.c.id).where(mine).with_for_update(skip_locked=True, key_share=True)
    connection.execute(jobs.update().where(jobs.c.id.in_(free)).values(lease_until=now() + seconds))


def settle(connection: Connection, advanced: Sequence[Job], outcomes: Mapping[int, Outcomes]) -> list[Job]:
    """Writes jobs as they now stand, with their new results, and gives up their leases.

    Returns those that were written. A job whose lease has passed to another, or was cancelled, is left alone.
    """
    leases = dict(connection.execute(_HELD, {"ids": [job.id for job in advanced]}).all())
    held = [job for job in advanced if job.id in leases and leases[job.id] == job.lease]
    _store_results(connection, [outcome for job in held for outcome in outcomes.get(job.id, {}).values()])
    rows = [_step_row(job, step) for job in held for step in job.steps.values()]
    if rows:
        upsert = insert(connection, steps)
        changing = {name: upsert.excluded[name] for name in ("state", "attempts", "error", "result_key")}
        connection.execute(upsert.on_conflict_do_update(index_elements=["job_id", "name"], set_=changing), rows)
    ended = [job for job in held if job.next_step is None]
    if going_on := [_job_row(job) | {"pause": job.pause} for job in held if job.next_step is not None]:
        connection.execute(_REQUEUE, going_on)
    if ended:
        connection.execute(_FINISH, [_job_row(job) for job in ended])
        case_state.count_jobs(connection, ended=[job.case_id for job in ended])
    return held


def _store_results(connection: Connection, outcomes: Sequence[object]) -> None:
    # In key order, so that two workers with the same files cannot deadlock.
    new = dict(sorted({o.key: o for o in outcomes if isinstance(o, Done) and o.row}.items()))
    if not new:
        return
    statement = insert(connection, results).on_conflict_do_nothing().returning(results.c.key)
    added = [new[key] for key in connection.scalars(statement, [done.row for done in new.values() if done.row])]
    if rows := [row for done in added for row in done.maps]:
        connection.execute(maps.insert(), rows)
    if rows := [row for done in added for row in done.features]:
        connection.execute(features.insert(), rows)


def _step(row: Row[Any]) -> Step:
    offer = AnalyzerSpec(row.name, row.kinds, row.deciding, row.judges_pixels)
    return Step(offer, row.state, row.attempts, row.error, row.result_key)


def _step_row(job: Job, step: Step) -> dict[str, Any]:
    changing = {"state": step.state, "attempts": step.attempts, "error": step.error, "result_key": step.result_key}
    return {"job_id": job.id, **step.offer._asdict(), **changing}


def _job_row(job: Job) -> dict[str, Any]:
    return {"job": job.id, "next_step": job.next_step, "isolated": job.isolated, **job.standing()}
