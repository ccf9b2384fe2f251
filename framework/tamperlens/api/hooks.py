"""Every way in which a plugin extends Tamperlens. Plugins register under the entry-point group `tamperlens`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import pluggy

if TYPE_CHECKING:
    from tamperlens.api.analyzer import Analyzer
    from tamperlens.api.limits import Limits
    from tamperlens.api.page import Exhibit, Page
    from tamperlens.api.records import CaseRecord

hookspec = pluggy.HookspecMarker("tamperlens")
hookimpl = pluggy.HookimplMarker("tamperlens")


@dataclass(frozen=True)
class Kind:
    """A kind of page, and the rule that knows it. Raise `version` when the rule changes."""

    name: str
    rule: Callable[[Page], bool]
    version: str = "1"


@dataclass(frozen=True)
class Attachment:
    """A file inside another. One that could not be taken out has an `error` instead of `data`."""

    name: str
    data: bytes = field(default=b"", repr=False)
    error: str | None = None


@dataclass(frozen=True)
class Format:
    """A file format. Raise `version` when its pages or attachments change.

    Attributes:
        recognises: Sees the first 2 KiB.
        read: Yields the pages, or raises `Unreadable`. A file that has attachments need have no pages.
        unpack: Yields the files inside this one, each of which becomes an exhibit with a verdict of its own.
    """

    name: str
    recognises: Callable[[bytes], bool]
    read: Callable[[Exhibit, Limits], Iterator[Page]] = lambda exhibit, limits: iter(())
    version: str = "1"
    unpack: Callable[[Exhibit, Limits], Iterator[Attachment]] = lambda exhibit, limits: iter(())


@dataclass(frozen=True)
class Task:
    """Some jobs that wait for one step: routing, or an analyzer. Of two priorities, the lower goes first."""

    step: str
    jobs: Sequence[int]
    queue: str
    priority: int


class Workplace(Protocol):
    """What a dispatcher sees of a worker."""

    id: str
    concurrency: int
    queues: list[str]

    def run(self, job_ids: Sequence[int]) -> None:
        """Runs a task's jobs, apart from those that another worker has taken. It waits for a free slot."""

    def drain(self) -> None:
        """Runs jobs, the most urgent first, until none is left."""

    def keep(self, wake: Callable[[], None]) -> None:
        """Starts to renew leases and recover dropped work, calling `wake` whenever a free slot has work to do."""

    def stop(self) -> None:
        """Lets the files in hand finish, and takes no more."""

    def abort(self) -> None:
        """Stops at once, and puts the files in hand back in the queue."""


class Dispatcher(Protocol):
    """Tells workers that the database holds work. It carries no file, and may lose or repeat a ring."""

    def ring(self) -> None:
        """Wakes a worker."""

    def serve(self, worker: Workplace) -> None:
        """Calls `worker.drain` at each ring, until the process is told to stop."""


@runtime_checkable
class TaskDispatcher(Dispatcher, Protocol):
    """A dispatcher that carries tasks, and hands each to `worker.run`. It may lose or repeat one."""

    def send(self, task: Task) -> None:
        """Puts a task on its queue."""


@hookspec
def tamperlens_analyzers() -> list[Analyzer]:  # type: ignore[empty-body]
    """Adds analyzers."""


@hookspec
def tamperlens_kinds() -> list[Kind]:  # type: ignore[empty-body]
    """Adds kinds of page. Their rules are asked before a page is called a photo or a document."""


@hookspec
def tamperlens_formats() -> list[Format]:  # type: ignore[empty-body]
    """Adds file formats, which are asked before the built-in ones."""


@hookspec
def tamperlens_case_finished(case: CaseRecord) -> None:
    """Acts on a case whose last job has ended. Called at least once, and again later if it raises."""


@hookspec(firstresult=True)
def tamperlens_dispatcher(broker_url: str) -> Dispatcher | None:
    """Gives a dispatcher for this broker, or None to leave it to another plugin."""
