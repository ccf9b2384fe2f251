"""What `watch` has taken from drop folders. It is remembered by hashes, which outlive the erasure of a case."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from tamperlens.store.db.database import chunks, insert
from tamperlens.store.schema.cases import exhibits, origins, watched


def known(connection: Connection, hashes: Collection[str]) -> set[str]:
    """Those of these hashes that were remembered."""
    query = select(watched.c.hash)
    return {hash for some in chunks(hashes) for hash in connection.scalars(query.where(watched.c.hash.in_(some)))}


def remember(connection: Connection, hashes: Collection[str]) -> None:
    if hashes:
        connection.execute(insert(connection, watched).on_conflict_do_nothing(), [{"hash": hash} for hash in hashes])


def note_exhibits(connection: Connection, taken: Sequence[tuple[int, str, str]]) -> None:
    """Notes the arrival and the place of each exhibit, by its id."""
    remember(connection, {arrival for _, arrival, _ in taken})
    if taken:
        rows = [{"id": exhibit_id, "arrival": arrival, "place": place} for exhibit_id, arrival, place in taken]
        connection.execute(origins.update().where(origins.c.exhibit_id == bindparam("id")), rows)


def exhibits_of(connection: Connection, arrivals: Collection[str]) -> Sequence[Row[Any]]:
    """The `exhibit_id`, `arrival` and `place` of the exhibits that these arrivals became, unless they were erased."""
    return connection.execute(select(origins).where(origins.c.arrival.in_(arrivals))).all()


def stored_from(connection: Connection, places: Collection[str]) -> Sequence[Row[Any, Any, Any]]:
    """The `id`, `sha256` and `place` of the exhibits that were stored from these places."""
    query = select(exhibits.c.id, exhibits.c.sha256, origins.c.place).join(origins)
    return connection.execute(query.where(origins.c.place.in_(places), exhibits.c.sha256.is_not(None))).all()
