"""Keeps a worker at work: on a broker's tasks where one is set, or on threads within this process."""

from __future__ import annotations

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import FrameType

from tamperlens.queue.dispatch import dispatcher
from tamperlens.queue.worker import Worker

log = logging.getLogger(__name__)


@contextmanager
def draining(worker: Worker) -> Iterator[Callable[[], None]]:
    """Gives a function that sets a free slot to work on the database's jobs, in the background.

    Leaving normally lets the files in hand finish; an exception puts them back. Either closes the worker.
    """
    threads = ThreadPoolExecutor(worker.concurrency, "tamperlens-slot")

    def drain() -> None:
        try:
            worker.drain()
        except Exception:
            log.exception("a slot failed")

    def wake() -> None:
        if not worker.stopping.is_set():
            threads.submit(drain)

    try:
        yield wake
    except BaseException:
        worker.abort()
        raise
    finally:
        worker.close()
        threads.shutdown(cancel_futures=True)


@contextmanager
def embedded(worker: Worker) -> Iterator[Callable[[], None]]:
    """Works the queue in the background, with no broker. Gives the function that wakes it."""
    with draining(worker) as wake:
        worker.keep(wake)
        yield wake


def serve(worker: Worker, until_idle: bool = False) -> None:
    """Works the queue until SIGINT or SIGTERM. The first lets the files in hand finish; a second puts them back."""
    if until_idle:
        worker.on_idle = lambda: os.kill(os.getpid(), signal.SIGTERM)
    if broker_url := worker.store.settings.broker_url:
        try:
            dispatcher(broker_url).serve(worker)
        finally:
            worker.close()
        return
    told: list[int] = []

    def on_signal(number: int, _: FrameType | None) -> None:
        if told:
            worker.abort()
        told.append(number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    with embedded(worker):
        # The kernel may hand a signal to another thread, and then Python acts on it only when this one wakes.
        while not told:
            time.sleep(0.1)
