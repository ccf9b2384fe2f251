"""Waits for SQLite's locks, and names the processes that hold them."""

from __future__ import annotations

import logging
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

log = logging.getLogger(__name__)

BUSY_SECONDS = 5.0
"""How long SQLite itself waits at a time. It hears no Ctrl-C meanwhile."""
WRITER_SECONDS = 60.0
READER_SECONDS = 20.0
# Longer than SQLite's longest pause between tries, so that each waiting writer gets its turn.
_PAUSE_SECONDS = 0.25

# The bytes of the `-shm` file that SQLite locks: https://www.sqlite.org/walformat.html#wal_locks
_WRITE_LOCK = range(120, 121)
_READ_LOCKS = range(123, 128)


def begin_writing(connection: Connection) -> None:
    """Takes the write lock at once, since a transaction that asks for it later fails instead of waiting."""
    deadline, warned = time.monotonic() + WRITER_SECONDS, False
    while True:
        try:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return
        except OperationalError as error:
            if not getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise
        cause = f"it is locked by {_holders(connection, _WRITE_LOCK)}"
        if time.monotonic() >= deadline:
            raise OperationalError(None, None, sqlite3.OperationalError(f"{cause}, which must go on or be ended"))
        if not warned:
            log.warning("Waiting for the database: %s.", cause)
            warned = True


def empty_log(connection: Connection) -> str | None:
    """Empties the write-ahead log, and gives None. If readers keep it from being emptied, names them instead."""
    deadline = time.monotonic() + READER_SECONDS
    while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
        if time.monotonic() >= deadline:
            return _holders(connection, _READ_LOCKS)
        time.sleep(_PAUSE_SECONDS)
    return None


def _holders(connection: Connection, locked_bytes: range) -> str:
    """Reads Linux's list of locks. Opening the file to ask would make this process lose its own locks on it."""
    holders = set()
    with suppress(OSError):
        inode = Path(f"{Path(str(connection.engine.url.database)).resolve()}-shm").stat().st_ino
        for line in Path("/proc/locks").read_text().splitlines():
            *_, pid, file, first, last = line.split()
            overlaps = int(first) < locked_bytes.stop and (last == "EOF" or int(last) >= locked_bytes.start)
            if file.endswith(f":{inode}") and overlaps and "->" not in line:
                holders.add(_describe(pid))
    return " and ".join(sorted(holders)) or "another process"


def _describe(pid: str) -> str:
    """Gives the program's name but not its arguments, which may hold a password or a case's reference."""
    status = dict(
        line.split(":\t", 1)
        for line in Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
        if ":\t" in line
    )
    return f"process {pid} ({status['Name']}{', stopped' if status['State'][0] in 'Tt' else ''})"
