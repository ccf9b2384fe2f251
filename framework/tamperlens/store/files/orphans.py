"""Files in the storage that the database has no use for, and that no erasure of a case would therefore reach."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sqlalchemy import Connection, select

from tamperlens.filestore.files import Files
from tamperlens.store import audit
from tamperlens.store.db.database import Store, chunks, serialise
from tamperlens.store.files import pending_writes, references
from tamperlens.store.schema.storage import deposits

_WHOLE = re.compile("[0-9a-f]{64}")
_PARTIAL = re.compile(r"(?:[0-9a-f]{64}\.)?(?P<deposit>[0-9a-f]{32})\.partial")


def find(store: Store) -> Iterator[str]:
    """The place of each stray."""
    abandoned = set(pending_writes.abandoned(store))
    for files, places in _suspects(store, abandoned):
        # Under the lock no erasure or deposit is half done, so what is still there is a stray.
        with store.write() as connection:
            serialise(connection)
            strays = [place for place in _unneeded(connection, files, places, abandoned) if files.exists(place)]
        yield from strays


def remove(store: Store, actor: str) -> int:
    """Removes every stray, and counts them."""
    references.check_mounted(store)
    count = pending_writes.remove_abandoned(store)
    for files, places in _suspects(store, set()):
        with store.write() as connection:
            serialise(connection)
            strays = _unneeded(connection, files, places, set())
            files.remove_places(strays)
            audit.record(connection, actor, "strays.erased", files.name, files=len(strays))
        count += len(strays)
    return count


def _suspects(store: Store, abandoned: set[str]) -> Iterator[tuple[Files, list[str]]]:
    for files in (store.exhibits, store.models):
        for places in chunks(files.places(), references.FILES_PER_TRANSACTION):
            with store.read() as connection:
                suspects = _unneeded(connection, files, places, abandoned)
            if suspects:
                yield files, suspects


def _unneeded(connection: Connection, files: Files, places: list[str], abandoned: set[str]) -> list[str]:
    """Leaves out whatever has a name that the store never gives, such as an operating system's clutter."""
    names = {place: place.rpartition("/")[2] for place in places}
    needed = references.needed(connection, files, {*filter(_WHOLE.fullmatch, names.values())}, abandoned)
    live = set(connection.scalars(select(deposits.c.id))) - abandoned
    return [
        place
        for place, name in names.items()
        if (_WHOLE.fullmatch(name) and name not in needed)
        or ((partial := _PARTIAL.fullmatch(name)) and partial["deposit"] not in live)
    ]
