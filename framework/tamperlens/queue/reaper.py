"""Puts back work that a dead worker dropped, and ends steps that no worker will ever take."""

from __future__ import annotations

import logging
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, select

from tamperlens.store import leases, worker_registry
from tamperlens.store.database import Store
from tamperlens.store.job_state import Job
from tamperlens.store.outcomes import Failed
from tamperlens.store.schema import jobs, now

log = logging.getLogger(__name__)

_AT_ONCE = 500


def reap_lapsed(store: Store) -> None:
    """Queues again each job whose lease has lapsed.

    The file may be what killed the worker, so its steps now run isolated, and a further lapse counts as an attempt.
    """
    while True:
        with store.write() as connection:
            lapsed = _take(connection, leases.RUNNING, jobs.c.lease_until < now())
            for job in lapsed:
                log.warning("lease lapsed", extra={"job": job.id, "step": job.next_step})
                if job.isolated and job.next_step:
                    cause = f"The worker died or fell silent during {job.next_step}."
                    job.advance({job.next_step: Failed(cause)}, store.settings.attempts)
                job.isolated = True
            if not lapsed:
                return
            leases.settle(connection, lapsed, {})


def fail_unserved(store: Store, own_steps: Collection[str]) -> None:
    """Fails steps that have waited `unserved_seconds` for an analyzer which no worker has offered in that time."""
    patience = store.settings.unserved_seconds
    with store.read() as connection:
        present = [p for p in worker_registry.remembered(connection) if p.silent_seconds < patience]
        unserved = (
            set(leases.queued_steps(connection))
            - {next_step for p in present for next_step in p.step_names}
            - set(own_steps)
        )
    for next_step in unserved:
        cause = (
            f"No worker offered {next_step} for {patience:g} s. Start one that has it and run `tamperlens retry`, "
            "or switch it off in the settings."
        )
        with store.write() as connection:
            if abandoned := _take(
                connection, leases.QUEUED, jobs.c.next_step == next_step, jobs.c.ready_at < now() - patience
            ):
                for job in abandoned:
                    log.error("step failed", extra={"job": job.id, "step": next_step, "cause": cause})
                    job.advance({next_step: Failed(cause, "never")}, store.settings.attempts)
                leases.settle(connection, abandoned, {})


def _take(connection: Connection, *where: Any) -> list[Job]:
    query = select(jobs.c.id).where(*where).limit(_AT_ONCE).with_for_update(skip_locked=True, key_share=True)
    ids = connection.scalars(query).all()
    return leases.load(connection, ids) if ids else []
