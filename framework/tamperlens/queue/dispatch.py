"""Wakes workers: through a plugin's broker where one is set, or within this process."""

from __future__ import annotations

import logging
import signal
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from types import FrameType
from typing import TYPE_CHECKING

from tamperlens.api.errors import WrongCall
from tamperlens.api.hooks import Dispatcher
from tamperlens.config.plans import INTERACTIVE
from tamperlens.config.registry import installed
from tamperlens.config.settings import Settings

if TYPE_CHECKING:
    from collections.abc import Callable

    from tamperlens.queue.worker import Worker

log = logging.getLogger(__name__)


@lru_cache
def dispatcher(broker_url: str) -> Dispatcher:
    found: Dispatcher | None = installed().manager.hook.tamperlens_dispatcher(broker_url=broker_url)
    if found is None:
        raise WrongCall("No plugin serves TAMPERLENS_BROKER_URL. Celery takes a URL such as redis://host:6379/0.")
    return found


def ring(settings: Settings) -> bool:
    """Says that there is work. False if the broker is down, which loses nothing: workers look for themselves."""
    if settings.broker_url:
        bell = dispatcher(settings.broker_url)
        try:
            bell.ring()
        except Exception as error:
            log.warning("broker unavailable", extra={"cause": str(error)})
            return False
    return True


def send(settings: Settings, job_ids: Sequence[int], priority: int = INTERACTIVE) -> bool:
    """Tells workers of new jobs, once they are committed. False if the broker is down, which loses nothing."""
    return ring(settings)


@contextmanager
def embedded(worker: Worker) -> Iterator[Callable[[], None]]:
    """Works the queue in the background, with no broker. Gives the function that wakes it.

    Leaving normally lets the files in hand finish; an exception puts them back.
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

    worker.keep(wake)
    try:
        yield wake
    except BaseException:
        worker.abort()
        raise
    finally:
        worker.close()
        threads.shutdown(cancel_futures=True)


def serve(worker: Worker) -> None:
    """Works the queue until SIGINT or SIGTERM. The first lets the files in hand finish; a second puts them back."""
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
