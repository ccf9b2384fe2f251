"""Steers the queue: cancels jobs, resumes them and screens exhibits again. `where` selects jobs."""

from __future__ import annotations

from collections.abc import Iterable

from tamperlens.queue import dispatch
from tamperlens.store.db.database import Store
from tamperlens.store.jobs import job_control
from tamperlens.store.results.reading import Condition


def cancel(store: Store, actor: str, *where: Condition) -> int:
    """Cancels the chosen jobs that are open, and says how many there were."""
    return job_control.cancel(store, actor, *where)


def retry(store: Store, actor: str, *where: Condition) -> int:
    """Queues the chosen files and case steps that failed or were cancelled. Unreadable files are left alone."""
    files = _send(store, job_control.screen_again(store, actor, job_control.UNFINISHED, *where, action="case.resumed"))
    return files + len(job_control.judge_again(store, *where))


def rescreen(store: Store, actor: str, *where: Condition, kind: str | None = None, family: str | None = None) -> int:
    """Queues the chosen files again, for today's analyzers and models, and perhaps as another kind or family."""
    return _send(store, job_control.screen_again(store, actor, job_control.STANDING, *where, kind=kind, family=family))


def _send(store: Store, opened: Iterable[tuple[int, list[int]]]) -> int:
    count, answered = 0, True
    for priority, ids in opened:
        answered = answered and dispatch.send(store.settings, ids, priority)
        count += len(ids)
    return count
