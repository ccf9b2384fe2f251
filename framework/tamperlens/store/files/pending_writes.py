"""The one way to store a file: it is recorded in the database before any of its bytes are written.

So whatever a crash leaves behind can be found by its record, and an erasure spares a file that is on its way into
another case.
"""

from __future__ import annotations

import fcntl
import hashlib
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Self

from sqlalchemy import Connection, select

from tamperlens.api.errors import Unreadable
from tamperlens.filestore import privacy
from tamperlens.filestore.files import CHUNK_BYTES, Files, StorageFault, as_storage_fault
from tamperlens.store.db.database import Store, Unavailable, serialise
from tamperlens.store.files import ownership, references
from tamperlens.store.schema.common import now
from tamperlens.store.schema.storage import pending_files, writes

# A larger file waits in a nameless temporary file, which no crash can leave behind.
_SPOOL_BYTES = 8 << 20
# Waiting files are recorded and written once they add up to this, so that many share one transaction.
_WAITING_BYTES = 16 << 20
# Writing is mostly waiting for the disk to confirm, or for S3.
_WRITING_THREADS = 8
_RENEWALS_PER_LEASE = 3


class PendingWrite:
    """A group of files on their way into the store. On leaving the `with` block, those that nothing names are removed.

        with PendingWrite(store) as pending:
            sha256, size = pending.put(stream)
            with pending.transaction() as connection:
                ...  # Write the rows that name the file.

    Use one for each upload or batch, and never inside another write transaction. Threads may share it.

    Args:
        files: `store.models`, for a model. By default `store.exhibits`.
        always_write: Write even a file that is there, so that the time taken does not tell whether it was.
    """

    def __init__(self, store: Store, files: Files | None = None, *, always_write: bool = False) -> None:
        self._store, self._files, self._always_write = store, files or store.exhibits, always_write
        self._id = uuid.uuid4().hex
        self._seen: set[str] = set()
        self._waiting: dict[str, IO[bytes]] = {}
        self._waiting_bytes = 0
        self._recorded: set[str] = set()
        self._failure: BaseException | None = None
        self._adding, self._flushing = threading.Lock(), threading.Lock()
        self._signs_of_life = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Removes the files that nothing names, and the record of them."""
        # If this fails too, the record stays for `remove_abandoned`.
        with self._flushing, self._signs_of_life, suppress(Unavailable, StorageFault):
            for spool in self._waiting.values():
                spool.close()
            if self._recorded:
                ownership.check(self._store)
                with self._store.write() as connection:
                    serialise(connection)
                    _close(connection, self._id, self._files, self._recorded)
                self._recorded = set()
                ownership.advance(self._store)

    def put(self, source: IO[bytes], limit: int | None = None) -> tuple[str, int]:
        """Reads a stream to its end, and gives its hash and size. It is stored by the time that `flush` returns.

        Raises:
            Unreadable: It is longer than `limit`. Errors in reading `source` pass through too.
        """
        digest, size = hashlib.sha256(), 0
        with ExitStack() as stack:
            spool = stack.enter_context(SpooledTemporaryFile(_SPOOL_BYTES))
            while chunk := source.read(CHUNK_BYTES):
                size += len(chunk)
                if limit is not None and size > limit:
                    raise Unreadable(f"The file is larger than the limit of {limit:,} bytes (limits.file_bytes).")
                digest.update(chunk)
                with as_storage_fault():
                    spool.write(chunk)
            sha256 = digest.hexdigest()
            with self._adding:
                if sha256 not in self._seen:
                    self._seen.add(sha256)
                    self._waiting[sha256] = spool
                    self._waiting_bytes += size
                    stack.pop_all()
        if self._waiting_bytes >= _WAITING_BYTES:
            self.flush()
        return sha256, size

    def flush(self) -> None:
        """Records and durably stores all that has been put."""
        with self._flushing, ExitStack() as stack:
            if self._failure:
                raise self._failure
            with self._adding:
                waiting, self._waiting, self._waiting_bytes = self._waiting, {}, 0
            for spool in waiting.values():
                stack.enter_context(spool)
            try:
                if waiting:
                    self._record(set(waiting))
                    with ThreadPoolExecutor(_WRITING_THREADS) as threads:
                        list(threads.map(self._write, waiting, waiting.values()))
            except BaseException as error:
                self._failure = error  # Another thread must not take the lost files for stored.
                raise

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Stores all that has been put, and gives the serialised transaction in which to name it. It comes last."""
        self.flush()
        stored = bool(self._recorded)
        if stored:
            ownership.check(self._store)  # Another database may have taken the storage over since the flush.
        with self._store.write() as connection:
            serialise(connection)
            if self._recorded and not connection.scalar(select(writes.c.id).where(writes.c.id == self._id)):
                raise StorageFault("This process stalled for so long that its new files were removed. Repeat it.")
            yield connection
            if self._recorded:
                _close(connection, self._id, self._files, self._recorded)
        self._recorded = set()
        if stored:
            with suppress(Unavailable, StorageFault):  # The files are accepted, and the next write moves the mark.
                ownership.advance(self._store)

    def _record(self, hashes: set[str]) -> None:
        ownership.check(self._store)
        first = not self._recorded
        if first:
            self._signs_of_life.enter_context(self._alive())
        self._recorded |= hashes
        with self._store.write() as connection:
            serialise(connection)
            if first:
                alive_until = now() + self._store.settings.lease_seconds
                connection.execute(
                    writes.insert().values(id=self._id, collection=self._files.name, alive_until=alive_until)
                )
            connection.execute(pending_files.insert(), [{"write_id": self._id, "sha256": s} for s in hashes])

    def _write(self, sha256: str, spool: IO[bytes]) -> None:
        if self._always_write or not self._files.has(sha256):
            spool.seek(0)
            self._files.write(spool, sha256, self._id)

    @contextmanager
    def _alive(self) -> Iterator[None]:
        """Holds a file lock, which tells this machine at once of a kill, and renews a lease, which tells others."""
        path, ended = _lock_path(self._store, self._id), threading.Event()
        with as_storage_fault():
            privacy.make_folder(path.parent)
            lock = path.open("wb")
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if self._store.shared:
                threading.Thread(target=self._renew, args=[ended], name="tamperlens-write", daemon=True).start()
            try:
                yield
            finally:
                ended.set()
                path.unlink(missing_ok=True)

    def _renew(self, ended: threading.Event) -> None:
        lease = self._store.settings.lease_seconds
        while not ended.wait(lease / _RENEWALS_PER_LEASE):
            with suppress(Unavailable), self._store.write() as connection:
                connection.execute(writes.update().where(writes.c.id == self._id).values(alive_until=now() + lease))


def abandoned(store: Store) -> dict[str, Files]:
    """The pending writes whose process has ended without closing them: each one's collection, by its id."""
    with store.read() as connection:
        rows = connection.execute(select(writes, (writes.c.alive_until < now()).label("lapsed"))).all()
    collections = {files.name: files for files in store.collections}
    return {row.id: collections[row.collection] for row in rows if _has_ended(store, row.id, row.lapsed)}


def remove_abandoned(store: Store) -> int:
    """Removes the whole and partial files that killed processes left, and counts them."""
    count = 0
    for write_id, files in abandoned(store).items():
        ownership.check(store)
        with store.write() as connection:
            serialise(connection)
            query = select(pending_files.c.sha256).where(pending_files.c.write_id == write_id)
            hashes = set(connection.scalars(query))
            files.remove_partial(hashes, write_id)
            others = select(pending_files.c.sha256).where(pending_files.c.write_id != write_id)
            files.abort_uploads(hashes.difference(connection.scalars(others)))
            count += _close(connection, write_id, files, hashes)
        _lock_path(store, write_id).unlink(missing_ok=True)
    return count


def _close(connection: Connection, write_id: str, files: Files, hashes: set[str]) -> int:
    connection.execute(writes.delete().where(writes.c.id == write_id))
    return references.remove_unneeded(connection, files, hashes)


def _lock_path(store: Store, write_id: str) -> Path:
    folder = store.settings.home if store.shared else Path(str(store.engine.url.database)).parent
    return folder / "locks" / write_id


def _has_ended(store: Store, write_id: str, lapsed: bool) -> bool:
    try:
        with _lock_path(store, write_id).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except FileNotFoundError:  # It was begun on another machine, unless SQLite keeps all on this one.
        return lapsed or not store.shared
    return True
