"""Stored files that no erasure of a case would reach: orphans, which `erase` calls strays, and inherited files."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sqlalchemy import Connection, select

from tamperlens.filestore.files import WHOLE_FILE, Files
from tamperlens.store import audit
from tamperlens.store.db.database import Store, chunks, serialise
from tamperlens.store.files import ownership, pending_writes, references
from tamperlens.store.schema.storage import inherited_files, writes

_PARTIAL_FILE = re.compile(r"(?:[0-9a-f]{64}\.)?(?P<write>[0-9a-f]{32})\.partial")


def find(store: Store) -> Iterator[str]:
    """The place of each orphan. Only the storage's owner can tell, so any other database gets `NotOwner`."""
    ownership.check(store)
    abandoned = set(pending_writes.abandoned(store))
    for files, places in _suspects(store, abandoned):
        # Under the lock no erasure or write is half done, so what is still there is an orphan.
        with store.write() as connection:
            serialise(connection)
            orphans = [place for place in _unneeded(connection, files, places, abandoned) if files.exists(place)]
        yield from orphans


def remove(store: Store, actor: str) -> int:
    """Removes every orphan, and counts them."""
    ownership.check_sole_user(store)
    count = pending_writes.remove_abandoned(store)
    for files, places in _suspects(store, set()):
        ownership.check(store)  # The listing is slow, and a new owner's files would look like orphans.
        with store.write() as connection:
            serialise(connection)
            orphans = _unneeded(connection, files, places, set())
            files.remove_places(orphans)
            audit.record(connection, actor, "strays.erased", files.name, files=len(orphans))
        count += len(orphans)
    return count


def inherited(store: Store) -> Iterator[tuple[Files, str]]:
    """The collection and hash of each inherited file that is still there, and that no case or model has named since."""
    for files in store.collections:
        with store.read() as connection:
            hashes = _inherited_hashes(connection, files)
            hashes -= references.named(connection, files, hashes)
        yield from ((files, sha256) for sha256 in sorted(hashes) if files.has(sha256))


def remove_inherited(store: Store, actor: str) -> None:
    """Removes the inherited files. One that a case or model has named since will go with that."""
    ownership.check_sole_user(store)
    for files in store.collections:
        with store.read() as connection:
            every = _inherited_hashes(connection, files)
        for hashes in chunks(every, references.FILES_PER_TRANSACTION):
            with store.write() as connection:
                serialise(connection)
                references.disinherit(connection, files, hashes)
                count = references.remove_unneeded(connection, files, hashes)
                audit.record(connection, actor, "inherited_files.erased", files.name, files=count)


def _inherited_hashes(connection: Connection, files: Files) -> set[str]:
    return set(connection.scalars(select(inherited_files.c.sha256).filter_by(collection=files.name)))


def _suspects(store: Store, abandoned: set[str]) -> Iterator[tuple[Files, list[str]]]:
    for files in store.collections:
        for places in chunks(files.places(), references.FILES_PER_TRANSACTION):
            with store.read() as connection:
                suspects = _unneeded(connection, files, places, abandoned)
            if suspects:
                yield files, suspects


def _unneeded(connection: Connection, files: Files, places: list[str], abandoned: set[str]) -> list[str]:
    """Leaves out whatever has a name that the store never gives, such as an operating system's clutter."""
    names = {place: place.rpartition("/")[2] for place in places}
    needed = references.needed(connection, files, {*filter(WHOLE_FILE.fullmatch, names.values())}, abandoned)
    live = set(connection.scalars(select(writes.c.id))) - abandoned
    return [
        place
        for place, name in names.items()
        if (WHOLE_FILE.fullmatch(name) and name not in needed)
        or ((partial := _PARTIAL_FILE.fullmatch(name)) and partial["write"] not in live)
    ]
