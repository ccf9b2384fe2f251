"""Which stored files the database needs, and the removal of those that it does not."""

from __future__ import annotations

from collections.abc import Collection

from sqlalchemy import Column, Connection, select

from tamperlens.filestore.files import Files
from tamperlens.store.db.database import Store, chunks, serialise
from tamperlens.store.schema.cases import exhibits
from tamperlens.store.schema.models import enrolled, models
from tamperlens.store.schema.storage import inherited_files, pending_files, writes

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
    """Those of these files that are named or inherited, or are in a pending write that is not `abandoned`."""
    found = named(connection, files, hashes)
    query = select(pending_files.c.sha256).join(writes)
    query = query.where(writes.c.collection == files.name, writes.c.id.not_in(abandoned))
    inherited = select(inherited_files.c.sha256).filter_by(collection=files.name)
    for some in chunks(set(hashes) - found):
        found.update(connection.scalars(inherited.where(inherited_files.c.sha256.in_(some))))
        found.update(connection.scalars(query.where(pending_files.c.sha256.in_(some))))
    return found


def disinherit(connection: Connection, files: Files, hashes: Collection[str]) -> None:
    """Stops keeping these files for another database, so that each stays only while this one needs it."""
    for some in chunks(hashes):
        chosen = inherited_files.c.sha256.in_(some)
        connection.execute(inherited_files.delete().where(inherited_files.c.collection == files.name, chosen))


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
    return not files.is_intact(sha256)  # It may have been submitted again since its erasure.


def sample(store: Store) -> list[tuple[Files, str]]:
    """The collection and hash of a few of the files that the database names."""
    with store.read() as connection:
        return [
            (files, sha256)
            for files in store.collections
            for column in NAMING_COLUMNS[files.name]
            for sha256 in connection.scalars(select(column).where(column.is_not(None)).limit(_SAMPLE_SIZE))
        ]
