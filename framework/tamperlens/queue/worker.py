"""A worker: it holds leases and the database, while its sandboxes hold the files. Every dispatcher drives this."""

from __future__ import annotations

import logging
import os
import queue
import socket
import threading
import time
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from sqlalchemy.exc import DBAPIError, OperationalError

from tamperlens.api.errors import WrongCall
from tamperlens.config import plans
from tamperlens.config.plans import AnalyzerSpec
from tamperlens.config.registry import ROUTING
from tamperlens.queue.heartbeat import Heartbeat
from tamperlens.queue.orders import StepContext
from tamperlens.queue.steps import examine_all
from tamperlens.sandbox import Sandbox, Stopped
from tamperlens.store import leases, model_versions, worker_registry
from tamperlens.store.database import Store
from tamperlens.store.job_state import Job
from tamperlens.store.outcomes import Failed, Outcomes

log = logging.getLogger(__name__)

# One lease takes as many jobs as fill about this long, so that quick jobs share their transactions. A large photo
# or a document takes longer, and has a lease to itself.
LEASE_WORK_SECONDS = 0.4
MOST_JOBS_PER_LEASE = 64
_RETRY_SECONDS = 1.0


@dataclass
class Slot:
    sandbox: Sandbox
    batch_size: int = 1


class Worker:
    """Runs jobs in `concurrency` sandboxes.

    Args:
        queues: Take only the steps of analyzers on these queues; routing is on "default". Empty takes all.
        among: Gives the ids of the only jobs to take. Such a worker does not join the roster.
        sandboxes: Sandboxes to borrow, instead of starting its own.
        on_settled: Called after jobs were written.
    """

    def __init__(
        self,
        store: Store,
        concurrency: int,
        queues: Collection[str] = (),
        *,
        among: Callable[[], Sequence[int]] | None = None,
        sandboxes: Sequence[Sandbox] = (),
        on_settled: Callable[[], None] = lambda: None,
    ) -> None:
        settings = store.settings
        self.store, self.concurrency, self.among, self.on_settled = store, concurrency, among, on_settled
        self.id = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:6]}"
        analyzers = plans.enabled(settings)
        self.offers = [plans.offer(analyzer, settings) for analyzer in analyzers]
        queue_of = {ROUTING: "default"} | {a.name: settings.choices(a.name).queue or a.queue for a in analyzers}
        if unknown := set(queues) - set(queue_of.values()):
            raise WrongCall(f"No analyzer here is on the queue {min(unknown)!r}. See `tamperlens plugins list`.")
        self.step_names = tuple(next_step for next_step, name in queue_of.items() if not queues or name in queues)
        self._settings = {analyzer.name: plans.own_settings(analyzer, settings) for analyzer in analyzers}
        self._time_limits = {a.name: settings.choices(a.name).time_limit or settings.time_limit for a in analyzers}
        self._borrowed = bool(sandboxes)
        self._sandboxes = sandboxes or [Sandbox(settings.memory_limit_mb) for _ in range(concurrency)]
        # Last in, first out: under a light load the same warm child does all the work.
        self._free: queue.LifoQueue[Slot] = queue.LifoQueue()
        for sandbox in reversed(self._sandboxes):
            self._free.put(Slot(sandbox))
        self.in_hand: dict[str, list[Job]] = {}
        self.stopping, self._aborted = threading.Event(), threading.Event()
        self._heartbeat = Heartbeat(self)

    @property
    def free_slots(self) -> int:
        return self._free.qsize()

    def keep(self, wake: Callable[[], None]) -> None:
        """Starts to renew leases and recover dropped work, calling `wake` whenever a free slot has work to do."""
        self._heartbeat.start(wake)

    def drain(self) -> None:
        """Runs jobs, the most urgent first, until none is left. Returns at once if every slot is busy."""
        try:
            slot = self._free.get_nowait()
        except queue.Empty:
            return
        try:
            while not self.stopping.is_set() and self.run_job(slot):
                pass
        except DBAPIError as error:
            log.warning("database unavailable", extra={"cause": str(error.orig)})
        finally:
            self._free.put(slot)

    def run_job(self, slot: Slot) -> bool:
        """Leases the most urgent work, has the sandbox do it, and stores what came of it. False if there was none."""
        store, seconds = self.store, self.store.settings.lease_seconds
        with store.write() as connection:
            among = self.among and self.among()
            held = leases.claim(connection, self.id, self.step_names, seconds, slot.batch_size, among)
            if not held:
                return False
            context = StepContext(
                store.exhibits, store.models, model_versions.active(connection), self._settings, store.settings.limits
            )
            offered = (
                [] if all(job.plan.closed for job in held) else [*worker_registry.offered(connection), *self.offers]
            )
        elsewhere = [offer for offer in offered if store.settings.choices(offer.name).enabled]
        self.in_hand[held[0].lease] = held
        try:
            outcomes = self._examine(slot, held, context, elsewhere)
            for job in held:
                job.advance(outcomes.get(job.id, {}), store.settings.attempts, elsewhere)
            self._settle(held, outcomes)
        finally:
            del self.in_hand[held[0].lease]
        if any(job.pause for job in held):  # The storage is failing: do not rush every file's attempts at it.
            self.stopping.wait(_RETRY_SECONDS)
        return True

    def stop(self) -> None:
        """Lets the files in hand finish, and takes no more."""
        if not self.stopping.is_set():
            self.stopping.set()
            log.info("stopping after the files in hand", extra={"worker": self.id})

    def abort(self) -> None:
        """Stops at once, and puts the files in hand back in the queue with no attempt counted."""
        self._aborted.set()
        self.stop()

    def close(self) -> None:
        """Waits for the files in hand, and leaves the roster."""
        self.stop()
        for _ in self._sandboxes:
            self._free.get()
        self._heartbeat.stop()
        if not self._borrowed:
            for sandbox in self._sandboxes:
                sandbox.close()

    def _examine(
        self, slot: Slot, held: list[Job], context: StepContext, elsewhere: Sequence[AnalyzerSpec]
    ) -> dict[int, Outcomes]:
        # A job under suspicion goes alone, so that its neighbours are not charged if it kills the worker.
        chosen = held[:1] if held[0].isolated else [job for job in held if not job.isolated]
        orders = [job.order(self.step_names, elsewhere) for job in chosen]
        started = time.monotonic()
        try:
            outcomes = slot.sandbox.run(
                examine_all,
                orders,
                context,
                LEASE_WORK_SECONDS,
                time_limit=self.store.settings.time_limit,
                limits=self._time_limits,
                abandoned=self._aborted.is_set,
            )
        except Exception as error:
            slot.batch_size = 1
            return {} if self._aborted.is_set() else _blame(error, chosen)
        fit = int(LEASE_WORK_SECONDS * len(outcomes) / (time.monotonic() - started))
        slot.batch_size = 1 if held[0].isolated else max(1, min(fit, 4 * slot.batch_size, MOST_JOBS_PER_LEASE))
        return outcomes

    def _settle(self, held: list[Job], outcomes: dict[int, Outcomes]) -> None:
        """Keeps the results until the database takes them, through a restart or a full disk."""
        while True:
            try:
                with self.store.write() as connection:
                    written = leases.settle(connection, held, outcomes)
                break
            except OperationalError as error:
                log.warning("results not stored yet", extra={"job": held[0].id, "cause": str(error.orig)})
                if self.stopping.wait(_RETRY_SECONDS):
                    return
        self.on_settled()
        _log(held, written, outcomes)


def _blame(error: Exception, held: list[Job]) -> dict[int, Outcomes]:
    """Charges the step that was running. If routing's result died with it, the job just goes on isolated."""
    stopped = error if isinstance(error, Stopped) else Stopped(f"failed: {error!r}", None, None)
    job = next((job for job in held if job.id == stopped.job), held[0])
    step = stopped.step if job.id == stopped.job else job.next_step
    log.warning("sandbox stopped", extra={"job": job.id, "step": step, "cause": str(stopped)})
    job.isolated = True
    return {job.id: {step: Failed(str(stopped))}} if step in job.steps and job.steps[step].state == "queued" else {}


def _log(held: list[Job], written: list[Job], outcomes: dict[int, Outcomes]) -> None:
    ids = {job.id for job in written}
    for job in held:
        if job.id not in ids:
            log.warning("lease lost, nothing written", extra={"job": job.id})
            continue
        for step, outcome in outcomes.get(job.id, {}).items():
            if isinstance(outcome, Failed):
                said = {"step": step, "attempt": job.steps[step].attempts, "cause": outcome.cause}
                log.warning("step failed", extra={"job": job.id, **said, "trace": outcome.trace})
        if job.next_step is None and log.isEnabledFor(logging.INFO):
            standing = job.standing()
            log.info("job ended", extra={"job": job.id, "state": standing["state"], "verdict": standing["verdict"]})
