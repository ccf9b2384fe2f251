"""How the queue is doing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import ColumnElement, Connection, exists, func, select, text

from tamperlens.api.records import State
from tamperlens.config.registry import ROUTING
from tamperlens.store.db.database import Store
from tamperlens.store.jobs import leases, worker_registry
from tamperlens.store.results.reading import ENDED, NEWEST
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import jobs, steps

RATE_SECONDS = 60


@dataclass(frozen=True)
class Status:
    """`rate` is jobs ended per second lately; `unserved` names steps that wait with no live worker for them."""

    counts: dict[str, int]
    rate: float
    workers: list[worker_registry.Presence]
    unserved: list[str]
    failures: list[tuple[str, int]]

    @property
    def seconds_left(self) -> float | None:
        return (self.counts["queued"] + self.counts["running"]) / self.rate if self.rate else None


def counts(connection: Connection, *where: ColumnElement[bool]) -> dict[str, int]:
    """Exhibits by the state of their newest job. A newer one that finished without becoming current does not count.

    A case's own step counts as one more, until it has succeeded.
    """
    newer = ~jobs.c.is_current & (jobs.c.state != "done") & NEWEST
    superseded = select(jobs.c.exhibit_id).where(newer, jobs.c.exhibit_id.is_not(None), *where).correlate(None)
    counted = ~ENDED | newer | (jobs.c.is_current & jobs.c.exhibit_id.not_in(superseded))
    query = select(jobs.c.state, func.count()).where(counted, *where).group_by(jobs.c.state)
    return dict.fromkeys(get_args(State), 0) | dict(connection.execute(query).all())


def is_idle(store: Store, own_steps: Collection[str]) -> bool:
    """Whether no job is running, and none waits for a step that this worker or another live one takes."""
    with store.read() as connection:
        served = {step for worker in _live_workers(store, connection) for step in worker.step_names} | set(own_steps)
        # One statement, so that a job which passes from one state to the other meanwhile is not missed.
        running = exists().where(leases.RUNNING).select_from(jobs)
        return not connection.scalar(select(running | exists().where(leases.QUEUED, jobs.c.next_step.in_(served))))


def failures(connection: Connection, *where: ColumnElement[bool]) -> list[tuple[str, int]]:
    """Causes of failure, of files and of analyzers, the commonest first."""
    files = select(jobs.c.error, func.count()).where(jobs.c.state == "failed", jobs.c.error.is_not(None))
    analyzers = select(steps.c.error, func.count()).join(jobs).where(text("steps.state = 'failed'"))
    found: Counter[str] = Counter()
    for query in (
        files.group_by(jobs.c.error),
        analyzers.where(steps.c.name != ROUTING, jobs.c.error.is_(None)).group_by(steps.c.error),
    ):
        found.update(dict(connection.execute(query.where(jobs.c.is_current | NEWEST, *where)).all()))
    return found.most_common()


def status(store: Store, *where: ColumnElement[bool]) -> Status:
    with store.read() as connection:
        lately = select(func.count(), now() - func.min(jobs.c.finished_at)).where(jobs.c.state != "cancelled")
        ended, span = connection.execute(lately.where(jobs.c.finished_at > now() - RATE_SECONDS, *where)).one()
        live = _live_workers(store, connection)
        served = {step for worker in live for step in worker.step_names}
        served.update(connection.scalars(select(jobs.c.next_step).where(leases.RUNNING, jobs.c.lease_until > now())))
        unserved = [step for step in leases.queued_steps(connection) if step not in served]
        rate = ended / max(span, 1.0) if ended else 0.0
        return Status(counts(connection, *where), rate, live, unserved, failures(connection, *where))


def _live_workers(store: Store, connection: Connection) -> list[worker_registry.Presence]:
    remembered = worker_registry.remembered(connection)
    return [w for w in remembered if not w.stopped and w.silent_seconds < store.settings.lease_seconds]
