"""Keeps drawn previews in the database, where erasure finds them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import select

from tamperlens.store.db.database import Store, insert, serialise
from tamperlens.store.files import references
from tamperlens.store.schema.common import now
from tamperlens.store.schema.results import previews

KEPT_SECONDS = 7 * 86400


class Key(NamedTuple):
    """`side` is the preview's longest side in pixels. `cutout` names a part of the page, and is empty for all of it."""

    owner: str
    sha256: str
    page: int
    side: int
    cutout: str = ""


def get(store: Store, key: Key) -> bytes | None:
    with store.read() as connection:
        return connection.scalar(select(previews.c.jpeg).filter_by(**key._asdict()))


def put(store: Store, jpegs: Mapping[Key, bytes]) -> None:
    with store.write() as connection:
        serialise(connection)
        connection.execute(previews.delete().where(previews.c.created_at < now() - KEPT_SECONDS))
        # A file may have been erased while it was being drawn.
        held = references.named(connection, store.exhibits, {key.sha256 for key in jpegs})
        if rows := [key._asdict() | {"jpeg": jpeg} for key, jpeg in jpegs.items() if key.sha256 in held]:
            connection.execute(insert(connection, previews).on_conflict_do_nothing(), rows)
