"""Which stored files the database needs, and the removal of those that it does not."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from sqlalchemy import Column, Connection, select

from tamperlens.store.database import Store, pages
from tamperlens.store.files import Files, StorageFault
from tamperlens.store.review_schema import previews
from tamperlens.store.schema import enrolled, exhibits, models
from tamperlens.store.storage_schema import deposited_files, deposits, installation

# By collection, the columns that name a stored file, and what such a file is called in a message.
NAMING_COLUMNS: dict[str, dict[Column[str], str]] = {
    "exhibits": {exhibits.c.sha256: "exhibit", enrolled.c.sha256: "enrolled page"},
    "models": {models.c.hash: "model", models.c.personal: "model's personal file"},
}
_SAMPLE_SIZE = 20


def named(connection: Connection, files: Files, hashes: Collection[str]) -> set[str]:
    """Those of these files that a case, a family or a model holds."""
    first, *others = (select(column).where(column.in_(hashes)) for column in NAMING_COLUMNS[files.name])
    return set(connection.scalars(first.union(*others)))


def needed(connection: Connection, files: Files, hashes: Collection[str]) -> set[str]:
    """Those of these files that are named, or are in a deposit and so may be about to be."""
    found = named(connection, files, hashes)
    if rest := set(hashes) - found:
        query = select(deposited_files.c.sha256).join(deposits).where(deposits.c.collection == files.name)
        found.update(connection.scalars(query.where(deposited_files.c.sha256.in_(rest))))
    return found


def all_named(store: Store, column: Column[str]) -> Iterator[list[str]]:
    """Every hash in one of the naming columns, a page at a time."""
    for rows in pages(store, select(column).where(column.is_not(None)).distinct(), column):
        yield [sha256 for (sha256,) in rows]


def remove_unneeded(connection: Connection, files: Files, hashes: Collection[str]) -> int:
    """Removes those of these files that nothing needs, and counts them. The transaction must be serialised."""
    unneeded = set(hashes) - needed(connection, files, hashes)
    if unneeded:
        connection.execute(previews.delete().where(previews.c.sha256.in_(unneeded)))
        files.remove_all(unneeded)
    return len(unneeded)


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
