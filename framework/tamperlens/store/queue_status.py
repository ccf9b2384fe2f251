"""How the queue is doing."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import ColumnElement, Connection, func, select, text

from tamperlens.api.records import State
from tamperlens.config.registry import ROUTING
from tamperlens.store import leases, worker_registry
from tamperlens.store.database import Store
from tamperlens.store.reading import ENDED
from tamperlens.store.schema import jobs, now, steps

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
    """Jobs by state, leaving out ended ones whose exhibit has been screened again."""
    query = select(jobs.c.state, func.count()).where(jobs.c.is_current | ~ENDED, *where).group_by(jobs.c.state)
    return dict.fromkeys(get_args(State), 0) | dict(connection.execute(query).all())


def failures(connection: Connection, *where: ColumnElement[bool]) -> list[tuple[str, int]]:
    """Causes of failure, of files and of analyzers, the commonest first."""
    files = select(jobs.c.error, func.count()).where(jobs.c.state == "failed", jobs.c.error.is_not(None))
    analyzers = select(steps.c.error, func.count()).join(jobs).where(text("steps.state = 'failed'"))
    found: Counter[str] = Counter()
    for query in (files.group_by(jobs.c.error), analyzers.where(steps.c.name != ROUTING).group_by(steps.c.error)):
        found.update(dict(connection.execute(query.where(jobs.c.is_current, *where)).all()))
    return found.most_common()


def status(store: Store, *where: ColumnElement[bool]) -> Status:
    with store.read() as connection:
        lately = select(func.count(), now() - func.min(jobs.c.finished_at))
        ended, span = connection.execute(lately.where(jobs.c.finished_at > now() - RATE_SECONDS, *where)).one()
        live = [
            worker
            for worker in worker_registry.remembered(connection)
            if not worker.stopped and worker.silent_seconds < store.settings.lease_seconds
        ]
        served = {next_step for worker in live for next_step in worker.step_names}
        served.update(connection.scalars(select(jobs.c.next_step).where(leases.RUNNING, jobs.c.lease_until > now())))
        unserved = [next_step for next_step in leases.queued_steps(connection) if next_step not in served]
        rate = ended / max(span, 1.0) if ended else 0.0
        return Status(counts(connection, *where), rate, live, unserved, failures(connection, *where))
