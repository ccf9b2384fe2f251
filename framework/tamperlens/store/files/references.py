"""Which stored files the database needs, and the removal of those that it does not."""

from __future__ import annotations

from collections.abc import Collection

from sqlalchemy import Column, Connection, select

from tamperlens.filestore.files import Files, StorageFault
from tamperlens.store.db.database import Store, chunks, serialise
from tamperlens.store.schema.cases import exhibits
from tamperlens.store.schema.models import enrolled, models
from tamperlens.store.schema.storage import deposited_files, deposits, installation

# By collection, the columns that name a stored file, and what such a file is called in a message.
NAMING_COLUMNS: dict[str, dict[Column[str], str]] = {
    "exhibits": {exhibits.c.sha256: "exhibit", enrolled.c.sha256: "enrolled page"},
    "models": {models.c.hash: "model", models.c.personal: "model's personal file"},
}
FILES_PER_TRANSACTION = 100
"""The most files to remove in one transaction, so that workers and uploads are never held up for long."""
_SAMPLE_SIZE = 20


def named(connection: Connection, files: Files, hashes: Collection[str]) -> set[str]:
    """Those of these files that a case, a family or a model holds."""
    found: set[str] = set()
    for some in chunks(hashes):
        first, *others = (select(column).where(column.in_(some)) for column in NAMING_COLUMNS[files.name])
        found.update(connection.scalars(first.union(*others)))
    return found


def needed(connection: Connection, files: Files, hashes: Collection[str], abandoned: Collection[str] = ()) -> set[str]:
    """Those of these files that are named, or are in a deposit that is not `abandoned` and so may soon be."""
    found = named(connection, files, hashes)
    query = select(deposited_files.c.sha256).join(deposits)
    query = query.where(deposits.c.collection == files.name, deposits.c.id.not_in(abandoned))
    for some in chunks(set(hashes) - found):
        found.update(connection.scalars(query.where(deposited_files.c.sha256.in_(some))))
    return found


def remove_unneeded(connection: Connection, files: Files, hashes: Collection[str]) -> int:
    """Removes those of these files that nothing needs, and counts them. The transaction must be serialised."""
    unneeded = set(hashes) - needed(connection, files, hashes)
    files.remove_places(map(files.place, unneeded))
    return len(unneeded)


def is_lost(store: Store, files: Files, sha256: str) -> bool:
    """For a file that could not be read: whether it is damaged or missing, and was not just erased."""
    with store.write() as connection:  # This waits for an erasure that has removed the file but not yet its rows.
        serialise(connection)
        if not named(connection, files, [sha256]):
            return False
    try:
        with files.local(sha256):  # It may have been submitted again since its erasure.
            return False
    except StorageFault:
        return True


def check_mounted(store: Store) -> None:
    """Raises `StorageFault` unless the file storage is this installation's own.

    An unmounted share looks like an empty folder, where a removal would seem to succeed and a new file would be lost.
    Storage that has no mark yet is given one if it holds the database's files, or if there are none to hold.
    """
    with store.read() as connection:
        mark = f"installation-{connection.scalar(select(installation.c.id))}"
        if store.storage.has_mark(mark):
            return
        sample = [
            (files, sha256)
            for files in (store.exhibits, store.models)
            for column in NAMING_COLUMNS[files.name]
            for sha256 in connection.scalars(select(column).where(column.is_not(None)).limit(_SAMPLE_SIZE))
        ]
    if sample and not any(files.has(sha256) for files, sha256 in sample):
        raise StorageFault(
            f"The file storage {store.storage.root} holds none of this installation's files. Mount it, or correct "
            f"files_url. If the files are lost for good, create the folder {mark} in it to go on without them."
        )
    store.storage.add_mark(mark)
