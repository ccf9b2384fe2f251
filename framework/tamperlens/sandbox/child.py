"""What runs inside a sandbox: its limits, and the note of what it is doing."""

from __future__ import annotations

import gc
import json
import mmap
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

NOTE_BYTES = 256
MOST_GROWN_SECONDS = 3600

_note: mmap.mmap | None = None
_alarm_seconds = 0


def allowed_seconds(limit: float, pieces: int) -> float:
    return max(limit, min(limit * pieces, MOST_GROWN_SECONDS))


def doing(job: int | None, step: str | None, pieces: int = 1) -> None:
    """In the child: names the work that begins now, and starts its time limit afresh.

    Args:
        pieces: How many pages or files the work covers. Each gets the whole limit, up to an hour in all.
    """
    if _note is not None:
        _note[:] = json.dumps([job, step, pieces, time.monotonic()]).encode().ljust(NOTE_BYTES)
        signal.alarm(_alarm_seconds and _alarm_seconds + MOST_GROWN_SECONDS * (pieces > 1))


def call(function: Callable[..., T], arguments: tuple[Any, ...], alarm_seconds: int) -> T:
    """Calls a function. The kernel ends this process if it goes `alarm_seconds` without calling `doing`."""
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


def confine(note_path: str, memory_limit_mb: int, parent: int) -> None:
    """Sets a new child up."""
    global _note
    # Ctrl-C and a service manager signal the whole group; the parent decides when the work in hand ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # A plugin's prints must not land among the results.
    os.dup2(2, 1)
    with Path(note_path).open("r+b") as file:
        _note = mmap.mmap(file.fileno(), NOTE_BYTES)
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
