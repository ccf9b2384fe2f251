"""The Celery app and its tasks. `celery -A tamperlens_workers` finds the app here.

A task names a step and some jobs, and holds nothing of their files. The lease in SQL decides who runs a job, so a
task may be lost or delivered twice. Celery's pool is one of threads, because each task hands its files to a sandbox,
which has limits of time and memory of its own.
"""

from __future__ import annotations

import logging
import signal
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, ClassVar
from urllib.parse import parse_qs, urlsplit

from celery import Celery, bootsteps, signals
from celery.concurrency.thread import TaskPool
from kombu.exceptions import OperationalError

from tamperlens import TamperlensError, Task, Workplace, WrongCall
from tamperlens.config import settings as configuration
from tamperlens.config.plans import DEFAULT_QUEUE, INTERACTIVE
from tamperlens.config.registry import ROUTING
from tamperlens_workers import SCHEMES

log = logging.getLogger("tamperlens.celery")

ROUTE, ANALYZE = "tamperlens.route", "tamperlens.analyze"
# On Redis, 0 is the highest priority, and 9 the lowest.
_INTERACTIVE_PRIORITY, _BULK_PRIORITY = 0, 6
# Jobs that no task has brought for this long are taken from the database.
QUIET_SECONDS = 1.0
# After a failed send, a worker sends nothing for this long, so that a broker which hangs does not hold up its work.
_REST_SECONDS = 10
# The consumer is restarted at most this often in this time.
_MOST_RESTARTS, _RESTART_SECONDS = 5, 300


class CeleryDispatcher:
    """Sends tasks through one broker, and runs those that reach this process."""

    def __init__(self, broker_url: str) -> None:
        self.app = Celery("tamperlens", set_as_current=False)
        self.app.conf.update(
            # Unlike `broker_url`, these two are not overridden by another program's CELERY_BROKER_URL.
            broker_read_url=(url := ";".join(map(_verified, broker_url.split(";")))),
            broker_write_url=url,
            broker_url=url,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 10, "max_retries": 0},
            accept_content=["json"],
            task_default_queue=DEFAULT_QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            task_send_sent_event=True,
            worker_send_task_events=True,
            worker_pool="threads",
            worker_prefetch_multiplier=1,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_redirect_stdouts=False,
        )
        self.worker: Any = None
        self.signalled = False
        self._last_task = self._resting_until = 0.0

        def run_step(step: str, jobs: Sequence[int]) -> None:
            try:
                self.worker.run(jobs)
            finally:
                self._last_task = time.monotonic()

        for name in (ROUTE, ANALYZE):
            self.app.task(run_step, name=name, shared=False)
        self.app.steps["worker"].add(type("Screening", (_Screening,), {"dispatcher": self}))
        self.app.steps["consumer"].add(_Reconnecting)

    def send(self, task: Task) -> None:
        self.app.send_task(
            ROUTE if task.step == ROUTING else ANALYZE,
            kwargs={"step": task.step, "jobs": list(task.jobs)},
            queue=task.queue,
            priority=_INTERACTIVE_PRIORITY if task.priority == INTERACTIVE else _BULK_PRIORITY,
            ignore_result=True,
        )

    def ring(self) -> None:
        """Workers find untold jobs by themselves, so this only shows that the broker answers."""
        with self.app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)

    def serve(self, worker: Workplace) -> None:
        self.worker = worker
        # With a receiver on this signal, Celery leaves the process's logging as it is.
        signals.setup_logging.connect(lambda **_: None, weak=False)
        options = {"without_gossip": True, "without_mingle": True, "quiet": True}
        queues = self.worker.queues
        controller = self.app.Worker(hostname=worker.id, concurrency=worker.concurrency, queues=queues, **options)
        controller.start()
        if controller.exitcode and not self.signalled:  # Celery gives Ctrl-C the exit code of a failure.
            raise TamperlensError("Celery's worker stopped on an error, which the log shows.")

    def send_follow_up(self, task: Task) -> None:
        if time.monotonic() >= self._resting_until:
            try:
                self.send(task)
            except OperationalError as error:
                self._resting_until = time.monotonic() + _REST_SECONDS
                log.warning("broker unavailable", extra={"cause": str(error)})

    def when_quiet(self, wake: Callable[[], None]) -> Callable[[], None]:
        """`wake`, held back while tasks are arriving."""
        self._last_task = time.monotonic()
        return lambda: wake() if time.monotonic() - self._last_task > QUIET_SECONDS else None


class _Reconnecting(bootsteps.Step):
    """Has the consumer reconnect, and not exit, when Kombu uses a channel whose lost connection it has discarded.

    That can happen while Celery cleans up after losing Redis, outside the part of its loop that retries. A discarded
    connection is None. Any other AttributeError, or one that keeps coming back, is a fault and ends the worker.
    """

    def __init__(self, consumer: Any, **options: Any) -> None:
        super().__init__(consumer, **options)
        start = consumer.start

        def keep_starting() -> None:
            failures: deque[float] = deque(maxlen=_MOST_RESTARTS)
            while True:
                try:
                    return start()
                except AttributeError as error:
                    too_often = len(failures) == _MOST_RESTARTS and time.monotonic() - failures[0] < _RESTART_SECONDS
                    if too_often or not str(error).startswith("'NoneType' object"):
                        raise
                    failures.append(time.monotonic())
                    log.exception("broker connection discarded")
                    consumer.on_close()
                    consumer.blueprint.restart(consumer)
                    time.sleep(QUIET_SECONDS)

        consumer.start = keep_starting


class _Screening(bootsteps.StartStopStep):
    """Gives a Celery worker its Tamperlens worker, with the sandboxes, the heartbeat and the database."""

    requires = ("celery.worker.components:Pool",)
    dispatcher: ClassVar[CeleryDispatcher]

    def __init__(self, controller: Any, **options: Any) -> None:
        super().__init__(controller, **options)
        self._stack = ExitStack()
        if not issubclass(controller.pool_cls, TaskPool):
            raise SystemExit("Error: Tamperlens needs Celery's pool of threads, since it starts its own sandboxes.")
        if self.dispatcher.worker is None:
            try:
                self.dispatcher.worker = self._new_worker(controller)
            except TamperlensError as error:
                raise SystemExit(f"Error: {error}") from None

    def start(self, controller: Any) -> None:
        from tamperlens.queue import serving

        worker = self.dispatcher.worker

        def stop(**_: Any) -> None:
            # Celery's own answer to a second signal would wait for the threads, and so for the files in hand.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: worker.abort())
            self.dispatcher.signalled = True
            worker.stop()

        signals.worker_shutting_down.connect(stop, weak=False)
        worker.send = self.dispatcher.send_follow_up
        worker.keep(self.dispatcher.when_quiet(self._stack.enter_context(serving.draining(worker))))

    def stop(self, controller: Any) -> None:
        self._stack.close()

    def terminate(self, controller: Any) -> None:
        self.dispatcher.worker.abort()
        self._stack.close()

    def _new_worker(self, controller: Any) -> Workplace:
        """For `celery worker`, whose `--concurrency` and `--queues` it follows. By default it serves every queue."""
        from tamperlens.queue.worker import Worker
        from tamperlens.store.db.database import wait_for_store

        store = self._stack.enter_context(wait_for_store(configuration.load()))
        worker = Worker(store, controller.concurrency, controller.app.amqp.queues._consume_from or ())
        controller.app.amqp.queues.select(worker.queues)
        return worker


def _verified(broker_url: str) -> str:
    """Kombu checks neither the certificate nor the host name of `rediss://` unless its URL says so.

    Nor does it check that of `amqps://`, and no broker but Redis is tested, so all others are refused.
    """
    if not broker_url.startswith(SCHEMES):
        raise WrongCall("TAMPERLENS_BROKER_URL must name Redis, such as redis://host:6379/0 or rediss://host:6379/0.")
    parts = urlsplit(broker_url)
    if parts.scheme != "rediss" or "ssl_cert_reqs" in parse_qs(parts.query):
        return broker_url
    checks = "ssl_cert_reqs=required&ssl_check_hostname=true"
    return parts._replace(query=f"{parts.query}&{checks}".lstrip("&")).geturl()


def __getattr__(name: str) -> Celery:
    """`app`, made from the settings when Celery's command asks for it."""
    if name != "app":
        raise AttributeError(name)
    try:
        if broker_url := configuration.load().broker_url:
            return CeleryDispatcher(broker_url).app
    except TamperlensError as error:
        raise SystemExit(f"Error: {error}") from None
    raise SystemExit("Error: Set TAMPERLENS_BROKER_URL, such as redis://host:6379/0.")
