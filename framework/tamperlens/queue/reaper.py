"""Puts back work that a dead worker dropped, and ends steps that no worker will ever take."""

from __future__ import annotations

import logging
from collections.abc import Collection

from tamperlens.screening.outcomes import Failed
from tamperlens.store.db.database import Store
from tamperlens.store.jobs import completion, leases, worker_registry
from tamperlens.store.jobs.job_state import Job

log = logging.getLogger(__name__)


def reap_lapsed(store: Store) -> list[Job]:
    """Queues again each job whose lease has lapsed, and returns them.

    The file may be what killed the worker, so its steps now run one at a time, and a further lapse costs an attempt.
    """
    reaped: list[Job] = []
    while True:
        with store.write() as connection:
            lapsed = leases.lock_lapsed(connection)
            for job in lapsed:
                log.warning("lease lapsed", extra={"job": job.id, "step": job.next_step})
                if job.isolated and job.next_step:
                    cause = f"The worker died or fell silent during {job.next_step}."
                    job.advance({job.next_step: Failed(cause)}, store.settings.attempts)
                job.isolated = True
            if not lapsed:
                return reaped
            reaped += completion.settle(connection, lapsed, {})


def fail_unserved(store: Store, own_steps: Collection[str]) -> None:
    """Fails steps that have waited `unserved_seconds` for an analyzer which no worker has offered in that time."""
    patience = store.settings.unserved_seconds
    with store.read() as connection:
        present = [worker for worker in worker_registry.remembered(connection) if worker.silent_seconds < patience]
        served = {step for worker in present for step in worker.step_names} | set(own_steps)
        unserved = set(leases.queued_steps(connection)) - served
    for step in unserved:
        cause = (
            f"No worker offered {step} for {patience:g} s. Start one that has it and run `tamperlens retry`, "
            "or switch it off in the settings."
        )
        with store.write() as connection:
            abandoned = leases.lock_overdue(connection, step, patience)
            for job in abandoned:
                log.error("step failed", extra={"job": job.id, "step": step, "cause": cause})
                job.advance({step: Failed(cause, "never")}, store.settings.attempts)
            completion.settle(connection, abandoned, {})
