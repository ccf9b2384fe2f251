"""Shares a few sandboxes among threads, and keeps their children warm between calls."""

from __future__ import annotations

import os
import queue
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

from tamperlens.sandbox.parent import Sandbox

T = TypeVar("T")

WARM_SECONDS = 60
_spare: dict[object, list[Sandbox]] = {}


class SandboxPool:
    """Lends each sandbox to one thread at a time. Leaving it as a context manager kills the children."""

    def __init__(self, sandboxes: Sequence[Sandbox]) -> None:
        self.sandboxes = sandboxes
        # Last in, first out: under a light load the same warm child does all the work.
        self._free: queue.LifoQueue[Sandbox] = queue.LifoQueue()
        for sandbox in reversed(sandboxes):
            self._free.put(sandbox)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def free(self) -> int:
        return self._free.qsize()

    @contextmanager
    def borrow(self, wait: bool = True) -> Iterator[Sandbox]:
        """Lends a sandbox. Without `wait`, raises `queue.Empty` if all are busy."""
        sandbox = self._free.get(wait)
        try:
            yield sandbox
        finally:
            self._free.put(sandbox)

    def run(self, function: Callable[..., T], *arguments: Any, time_limit: float) -> T:
        """`Sandbox.run` in the next free sandbox."""
        with self.borrow() as sandbox:
            return sandbox.run(function, *arguments, time_limit=time_limit)

    def wait(self) -> None:
        """Returns once every sandbox has been given back."""
        for sandbox in [self._free.get() for _ in self.sandboxes]:
            self._free.put(sandbox)

    def close(self) -> None:
        for sandbox in self.sandboxes:
            sandbox.close()


@contextmanager
def warm_sandboxes(count: int, memory_limit_mb: int) -> Iterator[list[Sandbox]]:
    """Lends sandboxes, which are kept for the next call that would start the same children."""
    key = os.getpid(), memory_limit_mb, tuple(sys.path), str(Path.cwd())
    taken = _spare.pop(key, [])
    taken += [Sandbox(memory_limit_mb, WARM_SECONDS) for _ in range(count - len(taken))]
    try:
        yield taken[:count]
    finally:
        _spare[key] = taken
