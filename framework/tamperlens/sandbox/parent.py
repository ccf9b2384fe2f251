"""Starts a sandbox, makes calls in it, and kills it when one passes its time limit."""

from __future__ import annotations

import json
import mmap
import os
import re
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from loky import ProcessPoolExecutor

from tamperlens.api.errors import TamperlensError
from tamperlens.sandbox import child

T = TypeVar("T")

_POLL_SECONDS = 0.1
# Starting Python and importing the plugins is not an analyzer's time.
_START_SECONDS = 120
# A child that holds the interpreter's lock cannot see its parent die, so the kernel ends it this long after its limit.
_ORPHAN_SECONDS = 60
_ENVIRONMENT = {
    **dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
        "1",
    ),
    # The working folder may be full of strangers' files: import nothing from it.
    "PYTHONSAFEPATH": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    # glibc keeps freed arrays for the next picture, since fresh memory costs a page fault for every 4 kB.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}

_starting = threading.Lock()


class Stopped(TamperlensError):
    """The child died or was killed. `job` and `step` are what it last said that it was doing."""

    def __init__(self, cause: str, job: int | None, step: str | None) -> None:
        super().__init__(f"{step or 'The process'} {cause}")
        self.job, self.step = job, step


class Sandbox:
    """Runs one call at a time. The child starts on first use, and again after it has died."""

    def __init__(self, memory_limit_mb: int, idle_seconds: float | None = None) -> None:
        self.memory_limit_mb, self.idle_seconds = memory_limit_mb, idle_seconds
        self._pool: ProcessPoolExecutor | None = None
        # Memory-backed where possible, so that a full disk cannot stop a child from starting.
        handle, self._note_path = tempfile.mkstemp(prefix="tamperlens-", dir=_shared_memory())
        weakref.finalize(self, Path(self._note_path).unlink, missing_ok=True)
        os.write(handle, b" " * child.NOTE_BYTES)
        self._note = mmap.mmap(handle, child.NOTE_BYTES)
        os.close(handle)

    def start(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Begins a call without waiting for it, as to warm the child up."""
        if self._pool is not None:
            with suppress(BrokenExecutor):  # It died while idle, which is nobody's fault.
                return self._pool.submit(function, *arguments)
        with _safe_path():
            self._pool = ProcessPoolExecutor(
                max_workers=1,
                timeout=self.idle_seconds,
                env=_ENVIRONMENT,
                initializer=child.confine,
                initargs=(self._note_path, self.memory_limit_mb, os.getpid()),
            )
            return self._pool.submit(function, *arguments)

    def run(
        self,
        function: Callable[..., T],
        *arguments: Any,
        time_limit: float,
        limits: Mapping[str, float] | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> T:
        """Calls a function in the child, allowing each stretch between its calls of `doing` a time limit.

        Args:
            limits: Time limits for particular steps.
            abandoned: Asked now and then whether to kill the child and give up.

        Raises:
            Stopped: The child crashed, passed its time limit or was abandoned.
        """
        self._note[:] = b" " * child.NOTE_BYTES
        longest = min(max([time_limit, *(limits or {}).values()]), 1 << 30)
        future = self.start(child.call, function, arguments, int(longest) + _ORPHAN_SECONDS)
        seen, since = b"", time.monotonic()
        while not wait([future], _POLL_SECONDS).done:
            note = self._note[:]
            if note != seen:
                seen, since = note, time.monotonic()
            job, step, pieces = _read(note)
            limit = (limits or {}).get(step or "", time_limit) if note.strip() else max(time_limit, _START_SECONDS)
            limit = child.allowed_seconds(limit, pieces)
            if abandoned():
                self.close()
                raise Stopped("was abandoned.", job, step)
            if time.monotonic() - since > limit:
                self.close()
                raise Stopped(f"was stopped after {limit:g} s (time_limit).", job, step)
        try:
            return future.result()
        except BrokenExecutor as error:
            self.close()
            code = re.search(r"exit codes of the workers are \{(.+?)\}", str(error))
            raise Stopped(f"crashed: {code[1] if code else error}.", *_read(self._note[:])[:2]) from None

    def close(self) -> None:
        """Kills the child, whatever it is doing."""
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(wait=False, kill_workers=True)


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keeps the working folder off the path of the resource trackers, which loky starts as `python -c` on first use."""
    with _starting:
        before = os.environ.get("PYTHONSAFEPATH")
        os.environ["PYTHONSAFEPATH"] = "1"
        try:
            yield
        finally:
            del os.environ["PYTHONSAFEPATH"]
            if before is not None:
                os.environ["PYTHONSAFEPATH"] = before


def _shared_memory() -> str | None:
    return "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


def _read(note: bytes) -> tuple[int | None, str | None, int]:
    try:
        job, step, pieces, _ = json.loads(note)
    except ValueError:  # Nothing is written yet, or it is being written.
        return None, None, 1
    return job, step, pieces
