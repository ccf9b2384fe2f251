"""Backs up the database and the files into a folder while work goes on, and restores them.

A backup is `database.sqlite` and the folder `files`. The database gets its name last, so a folder that has it is
complete, and repeating a backup copies only the files that are new or damaged there.
"""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tamperlens.api.errors import TamperlensError, WrongCall
from tamperlens.filestore import privacy
from tamperlens.filestore.files import Files, StorageFault
from tamperlens.store import audit, snapshots
from tamperlens.store.db.database import DATABASE_FILE, Store, chunks
from tamperlens.store.files import ownership, references
from tamperlens.store.files.pending_writes import PendingWrite

_DATABASE = "database.sqlite"
_UNFINISHED_DATABASE = "database.partial"
_FILES = "files"
_WRITER = "backup"
_COPYING_THREADS = 8
# A snapshot is taken again when a file that it names was erased before it could be copied.
_MOST_SNAPSHOTS = 20

Progress = Callable[[int, int], None]
"""Told how many files are done, and of how many."""


@dataclass(frozen=True)
class Copied:
    """The number of files that were copied or already there, and a sentence for each that is lost or damaged.

    `repaired` counts the files that were damaged in the earlier backup, and have been copied again.
    """

    files: int
    faults: list[str]
    repaired: int = 0


def back_up(store: Store, folder: Path, progress: Progress = lambda done, total: None) -> Copied:
    """Makes a backup in a new or empty folder, or brings an earlier backup of this installation up to date."""
    _check_source(store)
    _check_destination(store, folder)
    privacy.make_folder(folder)
    snapshot = folder / _UNFINISHED_DATABASE
    with _locked(folder, fcntl.LOCK_EX) as folder_handle:
        privacy.make_folder(folder / _FILES)
        for _ in range(_MOST_SNAPSHOTS):
            for leftover in folder.glob(f"{_UNFINISHED_DATABASE}*"):
                leftover.unlink()
            snapshots.take(store, snapshot)
            named = snapshots.named_files(snapshot)
            if copied := _copy_out(store, folder, named, progress):
                break
        else:
            raise TamperlensError("Files were erased faster than they could be copied. Back up when that has ended.")
        with snapshot.open("rb") as file:
            os.fsync(file.fileno())
        snapshot.replace(folder / _DATABASE)
        os.fsync(folder_handle)
        for collection, hashes in named.items():
            files = _collection(folder, collection)
            files.remove_places([place for place in files.places() if Path(place).name not in hashes])
    return copied


def restore(
    store: Store, folder: Path, progress: Progress = lambda done, total: None, *, take_over: bool = False
) -> Copied:
    """Loads a backup into an empty database: the files, and then all the rows in one transaction.

    Args:
        take_over: Use the file storage even if it belongs to another database. None of its files is removed.
    """
    if not (folder / _DATABASE).is_file():
        raise WrongCall(f"{folder} is not a finished backup: it has no {_DATABASE}.")
    with store.read() as connection:
        snapshots.check_empty(connection)
    faults = []
    with (
        _locked(folder, fcntl.LOCK_SH),
        _migrated_copy(store, folder) as (snapshot, named),
        PendingWrite(store, store.models, always_write=True) as models,
        PendingWrite(store, store.exhibits, always_write=True) as exhibits,
    ):
        ownership.prepare_restore(store, audit.operator(), take_over=take_over)
        writes = {store.models.name: models, store.exhibits.name: exhibits}
        wanted = [(collection, sha256) for collection, hashes in named.items() for sha256 in sorted(hashes)]
        for done, (collection, sha256) in enumerate(wanted, 1):
            if fault := _copy_in(_collection(folder, collection), sha256, writes[collection]):
                faults.append(fault)
            progress(done, len(wanted))
        models.flush()
        with exhibits.transaction() as connection:
            snapshots.load(snapshot, connection)
            for files in store.collections:
                references.disinherit(connection, files, named[files.name])
    return Copied(len(wanted) - len(faults), faults)


def _collection(folder: Path, name: str) -> Files:
    return Files(str(folder.absolute() / _FILES / name))


def _check_source(store: Store) -> None:
    """A database that has lost its storage to another can still be backed up, which is how it moves out."""
    try:
        ownership.check(store)
    except ownership.NotOwner:
        if not any(files.has(sha256) for files, sha256 in references.sample(store)):
            raise


def _check_destination(store: Store, folder: Path) -> None:
    """A backup removes what it does not need from its folder, so the folder must hold nothing else."""
    if not store.storage.remote and Path(store.storage.root).resolve().is_relative_to(folder.resolve()):
        raise WrongCall(f"{folder} holds the file storage itself. Name another folder.")
    names = {path.name for path in folder.iterdir()} - {"lost+found"} if folder.exists() else set()
    if _DATABASE in names:
        snapshots.check_whole(folder / _DATABASE)
        if not snapshots.continues(store, folder / _DATABASE):
            raise WrongCall(f"{folder} holds a backup of another installation, or of a later state. Name a new folder.")
    elif names and _UNFINISHED_DATABASE not in names and (names != {_FILES} or any((folder / _FILES).iterdir())):
        raise WrongCall(f"{folder} is neither empty nor a backup. Name a new folder.")


@contextmanager
def _locked(folder: Path, kind: int) -> Iterator[int]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TamperlensError(f"Another backup or restore is using {folder}.") from None
        yield handle
    finally:
        os.close(handle)


def _copy_out(store: Store, folder: Path, named: dict[str, set[str]], progress: Progress) -> Copied | None:
    """Copies the files that the backup lacks or holds damaged. Gives None if one was erased since the snapshot."""
    done, total, faults, erased = 0, sum(map(len, named.values())), [], False
    repaired: list[str] = []
    with ThreadPoolExecutor(_COPYING_THREADS) as threads:
        for source in store.collections:
            copy = partial(_copy_file, source, _collection(folder, source.name), repaired)
            for hashes in chunks(sorted(named[source.name])):
                for sha256, error in zip(hashes, threads.map(copy, hashes), strict=True):
                    if error and references.is_lost(store, source, sha256):
                        faults.append(f"The file {sha256} is not in the backup: {error}")
                    elif error:
                        erased = True
                progress(done := done + len(hashes), total)
    return None if erased else Copied(total - len(faults), faults, len(repaired))


def _copy_file(source: Files, target: Files, repaired: list[str], sha256: str) -> StorageFault | None:
    """Gives the error that kept the file from being read. An error in writing is raised, and ends the backup."""
    if target.is_intact(sha256):
        return None
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(source.open(sha256))
        except StorageFault as error:
            return error
        if target.has(sha256):
            repaired.append(sha256)
        target.remove_partial([sha256], _WRITER)
        target.write(stream, sha256, _WRITER)
    return None


def _copy_in(source: Files, sha256: str, pending: PendingWrite) -> str | None:
    """Gives a sentence if the backup's file is missing or damaged."""
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(source.open(sha256))
        except StorageFault as error:
            return f"The file {sha256} was not restored: {error}"
        pending.put(stream)
    return None


@contextmanager
def _migrated_copy(store: Store, folder: Path) -> Iterator[tuple[Store, dict[str, set[str]]]]:
    """The backup's database, brought up to date, and the files that it names. The backup itself is never changed."""
    home = store.settings.home / "restoring"
    shutil.rmtree(home, ignore_errors=True)  # A restore that was killed leaves it behind.
    privacy.make_folder(home)
    try:
        path = Path(shutil.copyfile(folder / _DATABASE, home / DATABASE_FILE))
        snapshots.check_whole(path)
        elsewhere = {"home": home, "database_url": None, "files_url": None}
        with Store(store.settings.model_copy(update=elsewhere)) as snapshot:
            yield snapshot, snapshots.named_files(path)
    finally:
        shutil.rmtree(home)
