"""Opens jobs, cancels them, and screens exhibits again."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, exists, select

from tamperlens.config.plans import Plan, Request
from tamperlens.config.registry import ROUTING
from tamperlens.store import audit
from tamperlens.store.db.database import Store, insert, serialise
from tamperlens.store.jobs import case_state
from tamperlens.store.jobs.case_jobs import OF_A_CASE
from tamperlens.store.jobs.job_state import CaseJob
from tamperlens.store.results.reading import CURRENT, ENDED, NEWEST, QUEUED_AGAIN
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import jobs, plans, steps

CANCELLED = "Cancelled before it was screened."
_AT_ONCE = 500
_HAS_DONE_STEP = exists().where(steps.c.job_id == jobs.c.id, steps.c.state == "done")
_BEGUN = jobs.c.state.in_(("running", "done", "failed")) | ((jobs.c.state == "queued") & _HAS_DONE_STEP)

STANDING: ColumnElement[bool] = jobs.c.is_current
"""Selects the jobs that `rescreen` repeats."""
_FAILED_STEP = exists().where(steps.c.job_id == jobs.c.id, steps.c.state == "failed")
UNFINISHED = (jobs.c.is_current | NEWEST) & ~jobs.c.unreadable & ((jobs.c.state == "cancelled") | _FAILED_STEP)
"""Selects the jobs that are worth another try."""


@dataclass(frozen=True)
class Opening:
    """A job to open. One with an `error` is a refusal, and ends at once."""

    exhibit_id: int
    case_id: int
    plan: Plan
    priority: int
    error: str | None = None


def open_jobs(connection: Connection, openings: Sequence[Opening]) -> dict[int, int]:
    """Gives each exhibit a new job, and returns its id by the exhibit's.

    The job is current at once unless the exhibit has a verdict or an open job; see `current_job` for what happens then.
    """
    if not openings:
        return {}
    used = {opening.plan.id: opening.plan for opening in openings}
    stored = [{"id": id, "plan": plan.to_json()} for id, plan in used.items()]
    connection.execute(insert(connection, plans).on_conflict_do_nothing(), stored)
    older = jobs.c.exhibit_id.in_([opening.exhibit_id for opening in openings])
    connection.execute(jobs.update().where(older, CURRENT, ENDED, jobs.c.verdict.is_(None)).values(is_current=False))
    standing = set(connection.scalars(select(jobs.c.exhibit_id).where(older, CURRENT)))
    ids: dict[int, int] = {}
    for refused, columns in ((False, {"state": "queued", "next_step": ROUTING}), (True, {"state": "failed"})):
        rows = [
            {"exhibit_id": o.exhibit_id, "case_id": o.case_id, "plan_id": o.plan.id, "priority": o.priority}
            | {"error": o.error, "is_current": o.exhibit_id not in standing, **columns}
            for o in openings
            if bool(o.error) == refused
        ]
        statement = jobs.insert().values(finished_at=now()) if refused else jobs.insert()
        if rows:
            ids.update(connection.execute(statement.returning(jobs.c.exhibit_id, jobs.c.id), rows).all())
    case_state.count_jobs(connection, [o.case_id for o in openings], [o.case_id for o in openings if o.error])
    return ids


def compare_again(connection: Connection, exhibit_ids: Collection[int]) -> list[int]:
    """Repeats these exhibits' newest jobs, which have missed an earlier copy. One that has yet to run is left.

    Returns:
        The new jobs' ids.
    """
    query = select(*jobs.c["exhibit_id", "case_id", "priority"], plans.c.plan).join_from(jobs, plans)
    rows = connection.execute(query.where(jobs.c.exhibit_id.in_(exhibit_ids), NEWEST, _BEGUN))
    openings = [Opening(r.exhibit_id, r.case_id, Plan.from_json(r.plan), r.priority) for r in rows]
    return list(open_jobs(connection, openings).values())


def cancel(store: Store, actor: str, *where: ColumnElement[bool]) -> int:
    """Cancels the chosen jobs that are open. A running one loses its lease, so its worker writes nothing."""
    count = 0
    for connection, rows in _batches(store, select(jobs.c.id).where(~ENDED, *where)):
        statement = jobs.update().where(jobs.c.id.in_([row.id for row in rows]), ~ENDED)
        statement = statement.values(
            state="cancelled", error=CANCELLED, next_step=None, lease=None, lease_until=None, finished_at=now()
        )
        case_ids = connection.scalars(statement.returning(jobs.c.case_id)).all()
        _record(connection, actor, "case.cancelled", case_ids)
        case_state.count_jobs(connection, ended=case_ids, go_on=False)
        count += len(case_ids)
    return count


def screen_again(
    store: Store,
    actor: str,
    *where: ColumnElement[bool],
    kind: str | None = None,
    family: str | None = None,
    action: str = "case.screened_again",
) -> Iterator[tuple[int, list[int]]]:
    """Queues the chosen ended jobs' exhibits again. Yields a priority and its new jobs' ids, once committed."""
    query = (
        select(*jobs.c["id", "exhibit_id", "case_id", "priority", "plan_id"], plans.c.plan)
        .join_from(jobs, plans)
        .join(exhibits)
        .where(ENDED, ~QUEUED_AGAIN, exhibits.c.sha256.is_not(None), *where)
    )
    renewed: dict[str, Plan] = {}
    committed: list[tuple[int, list[int]]] = []
    for connection, chosen in _batches(store, query):
        rows = list({row.exhibit_id: row for row in reversed(chosen)}.values())[::-1]
        for row in rows:
            if row.plan_id not in renewed:
                old = Plan.from_json(row.plan).request
                request = Request(old.analyzers, family or old.family, kind or old.kind)
                renewed[row.plan_id] = Plan.make(store.settings, request)
        _record(connection, actor, action, [row.case_id for row in rows])
        ids = open_jobs(connection, [Opening(r.exhibit_id, r.case_id, renewed[r.plan_id], r.priority) for r in rows])
        for priority in {row.priority for row in rows}:
            committed.append((priority, [ids[row.exhibit_id] for row in rows if row.priority == priority]))
    yield from committed


def judge_again(store: Store, *where: ColumnElement[bool]) -> list[CaseJob]:
    """Queues the steps of the chosen cases that failed or were cancelled, and gives their jobs."""
    queued = []
    for connection, rows in _batches(store, select(*jobs.c["id", "case_id"]).where(OF_A_CASE, ENDED, *where)):
        queued += case_state.count_jobs(connection, changed=[row.case_id for row in rows])
    return queued


def _batches(store: Store, query: Select[Any]) -> Iterator[tuple[Connection, Sequence[Row[Any]]]]:
    """The jobs that exist now, a transaction to each batch, so that workers are never held up for long."""
    with store.read() as connection:
        newest = connection.scalar(select(jobs.c.id).order_by(jobs.c.id.desc()).limit(1)) or 0
    last = 0
    while True:
        with store.write() as connection:
            serialise(connection)
            page = query.where(jobs.c.id > last, jobs.c.id <= newest).order_by(jobs.c.id).limit(_AT_ONCE)
            rows = connection.execute(page.with_for_update(of=jobs, key_share=True)).all()
            if not rows:
                return
            yield connection, rows
        last = rows[-1].id


def _record(connection: Connection, actor: str, action: str, case_ids: Sequence[int]) -> None:
    named = connection.execute(select(*cases.c["id", "public_id"]).where(cases.c.id.in_(set(case_ids))))
    audit.record_many(connection, actor, action, [(c.public_id, {"jobs": case_ids.count(c.id)}) for c in named])
