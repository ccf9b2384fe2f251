"""A child process in which files are decoded and analysed, under limits of time and memory.

Each sandbox is a loky pool of one, so a crash costs only what that child held. The child notes what it is doing in
a small shared file, from which the parent learns who is to blame for a crash, and that a step has hung.
"""

from __future__ import annotations

import gc
import json
import mmap
import os
import re
import resource
import signal
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from loky import ProcessPoolExecutor

from tamperlens.api.errors import TamperlensError

T = TypeVar("T")

_NOTE_BYTES = 256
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
}

_note: mmap.mmap | None = None
_alarm_seconds = 0


class Stopped(TamperlensError):
    """The child died or was killed. `job` and `step` are what it last said that it was doing."""

    def __init__(self, cause: str, job: int | None, step: str | None) -> None:
        super().__init__(f"{step or 'The process'} {cause}")
        self.job, self.step = job, step


def doing(job: int | None, step: str | None) -> None:
    """In the child: names the work that begins now, and starts its time limit afresh."""
    if _note is not None:
        _note[:] = json.dumps([job, step, time.monotonic()]).encode().ljust(_NOTE_BYTES)
        signal.alarm(_alarm_seconds)


class Sandbox:
    """Runs one call at a time. The child starts on first use, and again after it has died."""

    def __init__(self, memory_limit_mb: int, idle_seconds: float | None = None) -> None:
        self.memory_limit_mb, self.idle_seconds = memory_limit_mb, idle_seconds
        self._pool: ProcessPoolExecutor | None = None
        # Memory-backed where possible, so that a full disk cannot stop a child from starting.
        handle, self._note_path = tempfile.mkstemp(prefix="tamperlens-", dir=_shared_memory())
        weakref.finalize(self, Path(self._note_path).unlink, missing_ok=True)
        os.write(handle, b" " * _NOTE_BYTES)
        self._note = mmap.mmap(handle, _NOTE_BYTES)
        os.close(handle)

    def start(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Begins a call without waiting for it, as to warm the child up."""
        if self._pool is not None:
            with suppress(BrokenExecutor):  # It died while idle, which is nobody's fault.
                return self._pool.submit(function, *arguments)
        self._pool = ProcessPoolExecutor(
            max_workers=1,
            timeout=self.idle_seconds,
            env=_ENVIRONMENT,
            initializer=_confine,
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
        self._note[:] = b" " * _NOTE_BYTES
        longest = min(max([time_limit, *(limits or {}).values()]), 1 << 30)
        future = self.start(_begin, function, arguments, int(longest) + _ORPHAN_SECONDS)
        seen, since = b"", time.monotonic()
        while not wait([future], _POLL_SECONDS).done:
            note = self._note[:]
            if note != seen:
                seen, since = note, time.monotonic()
            job, step = _read(note)
            limit = (limits or {}).get(step or "", time_limit) if note.strip() else max(time_limit, _START_SECONDS)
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
            raise Stopped(f"crashed: {code[1] if code else error}.", *_read(self._note[:])) from None

    def close(self) -> None:
        """Kills the child, whatever it is doing."""
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(wait=False, kill_workers=True)


def _shared_memory() -> str | None:
    return "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


def _read(note: bytes) -> tuple[int | None, str | None]:
    try:
        job, step, _ = json.loads(note)
    except ValueError:  # Nothing is written yet, or it is being written.
        return None, None
    return job, step


def _begin(function: Callable[..., T], arguments: tuple[Any, ...], alarm_seconds: int) -> T:
    global _alarm_seconds
    from tamperlens.config.registry import installed

    installed()
    _alarm_seconds, modules = alarm_seconds, len(sys.modules)
    doing(None, None)
    try:
        result = function(*arguments)
    finally:
        _alarm_seconds = 0
        signal.alarm(0)
    if len(sys.modules) > modules:
        # loky collects garbage every second, which is slow while it must walk all that the libraries made.
        gc.collect()
        gc.freeze()
    return result


def _confine(note_path: str, memory_limit_mb: int, parent: int) -> None:
    global _note
    # Ctrl-C and a service manager signal the whole group; the parent decides when the work in hand ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # A plugin's prints must not land among the results.
    os.dup2(2, 1)
    with Path(note_path).open("r+b") as file:
        _note = mmap.mmap(file.fileno(), _NOTE_BYTES)
    threading.Thread(target=_die_with, args=(parent, note_path), daemon=True).start()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold people's pictures.
    if sys.platform == "linux":  # Elsewhere this limit does not cover mmap, and so stops nothing.
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        limit = memory_limit_mb << 20
        resource.setrlimit(resource.RLIMIT_DATA, (limit if hard == resource.RLIM_INFINITY else min(limit, hard), hard))


def _die_with(parent: int, note_path: str) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    Path(note_path).unlink(missing_ok=True)
    os._exit(1)
