"""Brings jobs to workers: as tasks through a plugin's broker where one is set, or within this process."""

from __future__ import annotations

import logging
import os
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from types import FrameType
from typing import TYPE_CHECKING

from tamperlens.api.errors import WrongCall
from tamperlens.api.hooks import Dispatcher, Task, TaskDispatcher
from tamperlens.config.plans import DEFAULT_QUEUE, INTERACTIVE, queue_of
from tamperlens.config.registry import ROUTING, installed
from tamperlens.config.settings import Settings

if TYPE_CHECKING:
    from tamperlens.queue.worker import Worker
    from tamperlens.store.job_state import Job

log = logging.getLogger(__name__)

# A submission is cut into at least this many tasks, so that several workers share even a small one.
FEWEST_TASKS = 4
MOST_JOBS_PER_TASK = 64


@lru_cache
def dispatcher(broker_url: str) -> Dispatcher:
    found: Dispatcher | None = installed().manager.hook.tamperlens_dispatcher(broker_url=broker_url)
    if found is None:
        raise WrongCall("No plugin serves TAMPERLENS_BROKER_URL. Celery takes a URL such as redis://host:6379/0.")
    return found


def send(settings: Settings, job_ids: Sequence[int], priority: int = INTERACTIVE) -> bool:
    """Tells workers of new jobs, once they are committed. False if the broker is down, which loses nothing."""
    if not settings.broker_url or not job_ids:
        return True
    chosen = dispatcher(settings.broker_url)
    size = min(-(-len(job_ids) // FEWEST_TASKS), MOST_JOBS_PER_TASK)
    try:
        if isinstance(chosen, TaskDispatcher):
            for start in range(0, len(job_ids), size):
                chosen.send(Task(ROUTING, job_ids[start : start + size], DEFAULT_QUEUE, priority))
        else:
            chosen.ring()
    except Exception as error:
        log.warning("broker unavailable", extra={"cause": str(error)})
        return False
    return True


def tasks_for(settings: Settings, jobs: Iterable[Job]) -> list[Task]:
    """The tasks for the next step of those of these jobs that are ready for one."""
    waiting = defaultdict(list)
    for job in jobs:
        if job.next_step and not job.pause:
            waiting[job.next_step, job.priority].append(job.id)
    return [Task(step, ids, queue_of(step, settings), priority) for (step, priority), ids in waiting.items()]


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
