"""A worker's background duties. Each has its own thread, so that a slow webhook or broker delays no heartbeat."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from sqlalchemy.exc import DBAPIError

from tamperlens.queue import outbox, reaper
from tamperlens.store import leases, worker_registry

if TYPE_CHECKING:
    from tamperlens.queue.worker import Worker

log = logging.getLogger(__name__)

BEATS_PER_LEASE = 6
LOOK_SECONDS = 0.25
OUTBOX_SECONDS = 1.0


class Heartbeat:
    def __init__(self, worker: Worker) -> None:
        self.worker, self.store = worker, worker.store
        self._stopped = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self, wake: Callable[[], None]) -> None:
        self._try(self._beat)
        beat = self.store.settings.lease_seconds / BEATS_PER_LEASE
        duties: list[tuple[Callable[[], None], float]] = [(self._beat, beat), (self._reap, beat)]
        if self.worker.among is None:
            duties += [(lambda: self._look(wake), LOOK_SECONDS), (self._deliver, OUTBOX_SECONDS)]
        self._threads = [threading.Thread(target=self._repeat, args=duty, daemon=True) for duty in duties]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join(timeout=5)
        if self._threads:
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
        except DBAPIError as error:
            log.warning("database unavailable", extra={"cause": str(error.orig)})
        except ConnectionError as error:
            log.warning("broker unavailable", extra={"cause": str(error)})
        except Exception:
            log.exception("a background duty failed")
        else:
            return True
        return False

    def _beat(self) -> None:
        worker, settings = self.worker, self.store.settings
        held = [job for jobs in list(worker.in_hand.values()) for job in jobs]
        with self.store.write() as connection:
            if held:
                leases.renew(connection, held, settings.lease_seconds)
            if worker.among is None:
                stopped = self._stopped.is_set()
                worker_registry.sign_in(
                    connection, worker.id, worker.concurrency, worker.offers, worker.step_names, stopped
                )

    def _reap(self) -> None:
        reaper.reap_lapsed(self.store)
        if self.worker.among is None:
            reaper.fail_unserved(self.store, self.worker.step_names)
            with self.store.write() as connection:
                worker_registry.forget_old(connection)

    def _look(self, wake: Callable[[], None]) -> None:
        """Rings may be lost, and a reaped job has none, so an idle worker also looks for itself."""
        if self.worker.stopping.is_set() or not self.worker.free_slots:
            return
        with self.store.read() as connection:
            waiting = leases.waiting_steps(connection, self.worker.step_names)
        for _ in range(self.worker.free_slots if waiting else 0):
            wake()

    def _deliver(self) -> None:
        outbox.deliver_due(self.store)
