"""A worker's background duties. Each has its own thread, so that a slow webhook or broker delays no heartbeat."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from tamperlens.api.hooks import Task
from tamperlens.config.plans import AnalyzerSpec
from tamperlens.queue import dispatch, outbox, reaper
from tamperlens.queue.batch import Batch
from tamperlens.store.db.database import Store, Unavailable
from tamperlens.store.files import pending_writes
from tamperlens.store.jobs import leases, queue_status, worker_registry

log = logging.getLogger(__name__)

BEATS_PER_LEASE = 6
POLL_SECONDS = 0.25
OUTBOX_SECONDS = 1.0
_JOIN_SECONDS = 5


class WorkerState(Protocol):
    """What the duties need to know of their worker."""

    id: str
    store: Store
    concurrency: int
    stopping: threading.Event
    send: Callable[[Task], object]
    on_idle: Callable[[], None] | None

    @property
    def analyzers(self) -> Sequence[AnalyzerSpec]: ...
    @property
    def step_names(self) -> Sequence[str]: ...
    @property
    def among(self) -> object: ...
    @property
    def in_hand(self) -> Mapping[str, Batch]: ...
    @property
    def free_slots(self) -> int: ...


class Heartbeat:
    def __init__(self, worker: WorkerState) -> None:
        self.worker, self.store = worker, worker.store
        self._stopped = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self, wake: Callable[[], None]) -> None:
        self._try(self._beat)
        beat = self.store.settings.lease_seconds / BEATS_PER_LEASE
        duties: list[tuple[Callable[[], None], float]] = [(self._beat, beat), (self._reap, beat)]
        if self.worker.among is None:
            duties += [(lambda: self._poll(wake), POLL_SECONDS), (self._deliver, OUTBOX_SECONDS)]
        self._threads = [threading.Thread(target=self._repeat, args=duty, daemon=True) for duty in duties]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopped.set()
        threads, self._threads = self._threads, []
        for thread in threads:
            thread.join(timeout=_JOIN_SECONDS)
        if threads:
            self._try(self._beat)
            self._try(self._deliver)

    def _repeat(self, duty: Callable[[], None], seconds: float) -> None:
        pause = seconds
        while not self._stopped.wait(pause):
            pause = seconds if self._try(duty) else max(seconds, 1.0)

    @staticmethod
    def _try(duty: Callable[[], None]) -> bool:
        try:
            duty()
        except Unavailable as error:
            log.warning("database unavailable", extra={"cause": str(error.orig)})
        except Exception:
            log.exception("a background duty failed")
        else:
            return True
        return False

    def _beat(self) -> None:
        worker, settings = self.worker, self.store.settings
        held = [job for batch in list(worker.in_hand.values()) for job in batch.jobs]
        with self.store.write() as connection:
            if held:
                leases.renew(connection, held, settings.lease_seconds)
            if worker.among is None:
                offered = worker.concurrency, worker.analyzers, worker.step_names
                worker_registry.sign_in(connection, worker.id, *offered, self._stopped.is_set())

    def _reap(self) -> None:
        for task in dispatch.tasks_for(self.store.settings, reaper.reap_lapsed(self.store)):
            self.worker.send(task)
        if self.worker.among is None:
            reaper.fail_unserved(self.store, self.worker.step_names)
            with self.store.write() as connection:
                worker_registry.forget_old(connection)
            pending_writes.remove_abandoned(self.store)

    def _poll(self, wake: Callable[[], None]) -> None:
        """A broker may be down or lose a task, so an idle worker looks for itself."""
        worker = self.worker
        if worker.stopping.is_set() or not worker.free_slots:
            return
        with self.store.read() as connection:
            waiting = leases.waiting_steps(connection, worker.step_names)
        for _ in range(worker.free_slots if waiting else 0):
            wake()
        if worker.on_idle and not waiting and queue_status.is_idle(self.store, worker.step_names):
            on_idle, worker.on_idle = worker.on_idle, None
            on_idle()

    def _deliver(self) -> None:
        outbox.deliver_due(self.store)
