"""Where exhibits were read from, so that a file is known again however its path is spelled."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePath
from typing import Any

from sqlalchemy import Connection, Row, exists, select

from tamperlens.config.hashing import digest
from tamperlens.store.db.database import chunks, insert
from tamperlens.store.links import containers
from tamperlens.store.schema.cases import exhibits, origins
from tamperlens.store.schema.common import storable


def file_key(name: str, sha256: str | None) -> str:
    """What tells apart the exhibits of one case."""
    return digest(name, sha256)[:32]


def location_hash(case_id: int, location: str) -> str:
    return digest(case_id, location)[:32]


def add(connection: Connection, locations: Mapping[int, str]) -> None:
    """Notes the location hash of each of these exhibits, unless it has one."""
    if locations:
        rows = [{"exhibit_id": exhibit_id, "location": location} for exhibit_id, location in locations.items()]
        connection.execute(insert(connection, origins).on_conflict_do_nothing(), rows)


def exhibits_at(connection: Connection, locations: Collection[str]) -> list[Row[Any]]:
    """The exhibits that came from these location hashes, each with its `location`."""
    query = select(*exhibits.c["id", "case_id", "sha256", "file_key"], origins.c.location).join(origins)
    return [row for some in chunks(locations) for row in connection.execute(query.where(origins.c.location.in_(some)))]


def rename(connection: Connection, exhibit_id: int, name: str, location: str) -> str:
    """Gives an exhibit a new name and location, unless its case has the file under that name. Gives its file key."""
    exhibit = connection.execute(select(exhibits).where(exhibits.c.id == exhibit_id)).one()
    renamed = file_key(name, exhibit.sha256)
    taken = exists().where(exhibits.c.case_id == exhibit.case_id, exhibits.c.file_key == renamed)
    if connection.scalar(select(taken)):
        return str(exhibit.file_key)
    connection.execute(exhibits.update().where(exhibits.c.id == exhibit_id).values(name=name, file_key=renamed))
    # An attachment's name begins with its container's, and must follow it to be known when unpacked again.
    for child in connection.execute(select(*exhibits.c["id", "name"]).where(containers.inside([exhibit_id]))).all():
        following = storable(name) + child.name.removeprefix(exhibit.name)
        connection.execute(exhibits.update().where(exhibits.c.id == child.id).values(name=following))
    moved = origins.update().values(location=location_hash(exhibit.case_id, location))
    connection.execute(moved.where(origins.c.exhibit_id == exhibit_id))
    return renamed


def failures_at(connection: Connection, case_id: int, files: Iterable[tuple[str, str]]) -> set[int]:
    """The exhibits of a case that could not be read where these files, by name and location, are.

    That includes the folders and archives that hold them, since a missing path may turn out to be one of those.
    """
    failed = select(exhibits.c.id).where(exhibits.c.case_id == case_id, exhibits.c.sha256.is_(None))
    names, locations = set(), set()
    for name, location in files:
        names.update(_with_parents(name))
        locations.update(_with_parents(location))
    at_location = exhibits_at(connection, [location_hash(case_id, location) for location in locations])
    found = {exhibit.id for exhibit in at_location if exhibit.sha256 is None}
    for some in chunks([file_key(name, None) for name in names]):
        found.update(connection.scalars(failed.where(exhibits.c.file_key.in_(some))))
    return found


def cases_with_failures(connection: Connection, case_ids: Collection[int]) -> set[int]:
    """Those of these cases that hold a file which could not be read."""
    # The sum keeps SQLite on the index of `sha256`: failures are few, and a case's exhibits may be many.
    query = select(exhibits.c.case_id).where(exhibits.c.sha256.is_(None), (exhibits.c.case_id + 0).in_(case_ids))
    return set(connection.scalars(query.distinct()))


def _with_parents(path: str) -> list[str]:
    return [path, *map(str, PurePath(path).parents)]
