"""Tells workers of jobs, as tasks through a plugin's broker."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from tamperlens.api.errors import WrongCall
from tamperlens.api.hooks import Dispatcher, Task, TaskDispatcher
from tamperlens.config.plans import DEFAULT_QUEUE, INTERACTIVE, queue_of
from tamperlens.config.registry import ROUTING, installed
from tamperlens.config.settings import Settings

if TYPE_CHECKING:
    from tamperlens.store.jobs.job_state import Job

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
            waiting[job.next_step, max(job.priority, INTERACTIVE)].append(job.id)
    return [Task(step, ids, queue_of(step, settings), priority) for (step, priority), ids in waiting.items()]
