"""A worker: it holds leases and the database, while its sandboxes hold the files. Every dispatcher drives this."""

from __future__ import annotations

import logging
import os
import queue
import socket
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial

from tamperlens.api.errors import WrongCall
from tamperlens.api.hooks import Task
from tamperlens.config import plans
from tamperlens.config.plans import DEFAULT_QUEUE
from tamperlens.config.registry import ROUTING
from tamperlens.queue.batch import WORK_SECONDS, Batch
from tamperlens.queue.case_batch import CaseBatch
from tamperlens.queue.heartbeat import Heartbeat
from tamperlens.sandbox import Sandbox, SandboxPool, Stopped
from tamperlens.screening.work_orders import StepContext
from tamperlens.store.db.database import Store, Unavailable
from tamperlens.store.jobs import completion, leases, worker_registry
from tamperlens.store.jobs.job_state import CaseJob
from tamperlens.store.models import model_versions

log = logging.getLogger(__name__)

MOST_JOBS_PER_LEASE = 64
_RETRY_SECONDS = 1.0


class Worker:
    """Runs jobs in `concurrency` sandboxes.

    Args:
        queues: Take only the steps of analyzers on these queues; routing is on "default". Empty takes all.
        among: Gives the ids of the only jobs to take. Such a worker does not register itself.
        sandboxes: Sandboxes to borrow, instead of starting its own.
        on_settled: Called after jobs were written.

    Attributes:
        send: Is given a task for each step that a job goes on to. A dispatcher that carries tasks sets it.
        on_idle: If set, is called when no work is left that this worker could ever get.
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
        self.analyzers = [plans.spec_of(analyzer, settings) for analyzer in analyzers]
        queue_of = {name: plans.queue_of(name, settings) for name in (ROUTING, *(a.name for a in analyzers))}
        if unknown := set(queues) - set(queue_of.values()):
            raise WrongCall(f"No analyzer here is on the queue {min(unknown)!r}. See `tamperlens plugins list`.")
        self.queues = sorted(set(queues or queue_of.values()), key=lambda name: (name != DEFAULT_QUEUE, name))
        self.step_names = tuple(step for step, name in queue_of.items() if name in self.queues)
        self.send: Callable[[Task], object] = lambda task: None
        self.on_idle: Callable[[], None] | None = None
        self.in_hand: dict[str, Batch] = {}
        self.stopping, self._aborted = threading.Event(), threading.Event()
        self._settings = {analyzer.name: plans.own_settings(analyzer, settings) for analyzer in analyzers}
        self._time_limits = {a.name: settings.choices(a.name).time_limit or settings.time_limit for a in analyzers}
        self._comparers = {analyzer.name: analyzer.version for analyzer in analyzers if analyzer.can("compare")}
        self._borrowed = bool(sandboxes)
        self._pool = SandboxPool(sandboxes or [Sandbox(settings.memory_limit_mb) for _ in range(concurrency)])
        self._batch_sizes: dict[Sandbox, int] = defaultdict(lambda: 1)
        self._waiting_tasks: set[int] = set()
        self._next_sweep = time.monotonic() + settings.lease_seconds
        self._heartbeat = Heartbeat(self)

    @property
    def free_slots(self) -> int:
        return self._pool.free

    def keep(self, wake: Callable[[], None]) -> None:
        """Starts to renew leases and recover dropped work, calling `wake` whenever a free slot has work to do."""
        self._heartbeat.start(wake)

    def drain(self) -> None:
        """Runs jobs, the most urgent first, until none is left or a task needs the slot. Needs a free slot."""
        with suppress(queue.Empty), self._pool.borrow(wait=False) as sandbox:
            while not self._waiting_tasks and self._run_lease(sandbox, self.among and self.among()):
                pass

    def run(self, job_ids: Sequence[int]) -> None:
        """Runs those of these jobs that still wait for this worker, once a slot is free.

        Interactive jobs that are waiting go before each lease of a backlog's, whichever task names them. Now and then
        so do the oldest jobs, or one whose task was lost would wait for ever on a worker that is never idle.
        """
        self._waiting_tasks.add(threading.get_ident())
        with self._pool.borrow() as sandbox:
            self._waiting_tasks.discard(threading.get_ident())
            while self._run_lease(sandbox, job_ids, overtaking=True):
                pass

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
        """Waits for the files in hand, and signs off."""
        self.stop()
        self._pool.wait()
        self._heartbeat.stop()
        if not self._borrowed:
            self._pool.close()

    def _run_lease(self, sandbox: Sandbox, among: Sequence[int] | None, overtaking: bool = False) -> bool:
        """Leases the most urgent work, has the sandbox do it, and stores what came of it. False if there was none."""
        try:
            if self.stopping.is_set() or (batch := self._claim(self._batch_sizes[sandbox], among, overtaking)) is None:
                return False
        except Unavailable as error:
            log.warning("database unavailable", extra={"cause": str(error.orig)})
            return False
        self.in_hand[batch.jobs[0].lease] = batch
        try:
            self._work_on(batch, sandbox)
            batch.advance()
            self._settle(batch)
        finally:
            del self.in_hand[batch.jobs[0].lease]
        if any(job.pause for job in batch.jobs):  # The storage is failing: do not rush every file's attempts at it.
            self.stopping.wait(_RETRY_SECONDS)
        return True

    def _claim(self, most: int, among: Sequence[int] | None, overtaking: bool) -> Batch | None:
        store, settings = self.store, self.store.settings
        with store.write() as connection:
            claim = partial(leases.claim, connection, self.id, self.step_names, settings.lease_seconds, most)
            held = []
            urgent = leases.overtaking(connection, among, self.step_names) if overtaking and among else None
            if urgent is not None:
                held = claim(priority=urgent)
            elif overtaking and time.monotonic() > self._next_sweep:
                self._next_sweep = time.monotonic() + settings.lease_seconds
                held = claim()
            if not (held := held or claim(among)):
                return None
            models = model_versions.active(connection)
            closed = all(job.plan.closed for job in held)
            offered = [] if closed else [*worker_registry.offered(connection), *self.analyzers]
        context = StepContext(store.exhibits, store.models, models, self._settings, settings.limits)
        batch = CaseBatch if isinstance(held[0], CaseJob) else Batch
        return batch(store, held, context, [spec for spec in offered if settings.choices(spec.name).enabled])

    def _work_on(self, batch: Batch, sandbox: Sandbox) -> None:
        time_limit = self.store.settings.time_limit
        call = partial(sandbox.run, time_limit=time_limit, limits=self._time_limits, abandoned=self._aborted.is_set)
        size, started = self._batch_sizes.pop(sandbox, 1), time.monotonic()
        try:
            batch.run(call, self.step_names, self._comparers)
        except Unavailable as error:  # The jobs go back to the queue, and lose no attempt.
            log.warning("database unavailable", extra={"cause": str(error.orig)})
            batch.outcomes = {}
        except Exception as error:
            batch.outcomes = {}
            if not isinstance(error, Stopped):
                log.exception("a lease failed", extra={"job": batch.jobs[0].id})
            if not self._aborted.is_set():
                batch.charge(error if isinstance(error, Stopped) else Stopped(f"failed: {error!r}", None, None))
        else:
            fit = int(WORK_SECONDS * len(batch.outcomes) / (time.monotonic() - started))
            if isinstance(batch, CaseBatch):
                self._batch_sizes[sandbox] = size
            elif not batch.jobs[0].isolated:
                self._batch_sizes[sandbox] = max(1, min(fit, 4 * size, MOST_JOBS_PER_LEASE))

    def _settle(self, batch: Batch) -> None:
        """Keeps the results until the database takes them, through a restart or a full disk."""
        while True:
            try:
                with self.store.write() as connection:
                    written = completion.settle(connection, batch.jobs, batch.outcomes)
                break
            except Unavailable as error:
                log.warning("results not stored yet", extra={"job": batch.jobs[0].id, "cause": str(error.orig)})
                if self.stopping.wait(_RETRY_SECONDS):
                    return
        self.on_settled()
        batch.log(written)
        for task in batch.follow_ups(written):
            self.send(task)
