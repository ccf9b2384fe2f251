"""A family's versions. Each is some pages with the models learnt from them, and is switched on or off whole."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from tamperlens.api.errors import Missing
from tamperlens.store import audit, erasure
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.files import references
from tamperlens.store.schema.models import enrolled, family_versions, models

ModelRow = Mapping[str, Any]
"""A model's `hash`, `analyzer`, `personal` and `card`."""

_MODEL = models.c["hash", "analyzer", "personal", "card"]


@dataclass(frozen=True)
class State:
    """What a change to a family starts from.

    Attributes:
        since: When the family was first made, which tells it from a deleted one of the same name.
        number: Its current version.
        pages: The name of each of that version's files, by its hash. There are none once they are erased.
    """

    since: float
    number: int
    pages: dict[str, str]


@dataclass(frozen=True)
class Version:
    number: int
    active: bool
    created_at: float
    files: int
    models: list[ModelRow]


def state(connection: Connection, family: str) -> State | None:
    """None if there is no such family."""
    query = select(family_versions).filter_by(family=family).order_by(family_versions.c.number)
    rows = connection.execute(query).all()
    current = next((row.number for row in rows if row.is_current), None)
    return None if current is None else State(rows[0].created_at, current, _pages(connection, family, current))


def existing(connection: Connection, family: str) -> State:
    if found := state(connection, family):
        return found
    raise Missing(f"No family is called {family!r}.")


def file_counts(connection: Connection) -> dict[str, int]:
    """Every family, active or not, with the number of files in its current version."""
    query = select(family_versions.c.family, func.count(enrolled.c.sha256)).outerjoin(enrolled)
    query = query.where(family_versions.c.is_current).group_by(family_versions.c.family)
    return dict(connection.execute(query.order_by(family_versions.c.family)).all())


def versions(connection: Connection, family: str) -> list[Version]:
    """A family's versions, the newest first."""
    existing(connection, family)
    counts = select(enrolled.c.version, func.count()).filter_by(family=family).group_by(enrolled.c.version)
    files = dict(connection.execute(counts).all())
    active = connection.scalar(select(models.c.version).filter_by(family=family, active=True).limit(1))
    query = select(*family_versions.c["number", "created_at"]).filter_by(family=family)
    return [
        Version(number, number == active, made, files.get(number, 0), _models(connection, family, number))
        for number, made in connection.execute(query.order_by(family_versions.c.number.desc())).all()
    ]


def add(
    connection: Connection, family: str, learnt: Sequence[ModelRow], pages: Mapping[str, str], *, active: bool = True
) -> int:
    """Makes these models and pages the current version, and gives its number. The transaction must be serialised."""
    hashes = {model["hash"] for model in learnt}
    alike = select(models.c.version).where(models.c.family == family, models.c.hash.in_(hashes)).distinct()
    for number in connection.scalars(alike).all():
        same_models = {model["hash"] for model in _models(connection, family, number)} == hashes
        if same_models and _pages(connection, family, number).keys() == pages.keys():
            break
    else:
        number = (connection.scalar(select(func.max(family_versions.c.number)).filter_by(family=family)) or 0) + 1
        connection.execute(family_versions.insert().values(family=family, number=number, is_current=False))
        version = {"family": family, "version": number}
        connection.execute(models.insert(), [{**model, **version, "active": False} for model in learnt])
        if pages:
            connection.execute(enrolled.insert(), [{**version, "sha256": s, "name": name} for s, name in pages.items()])
    _make_current(connection, family, number, active)
    return number


def add_imported(connection: Connection, family: str, model: ModelRow) -> int:
    """Activates the version that has this model, or else a new one in which it joins the other analyzers' models."""
    known = select(models.c.version).filter_by(hash=model["hash"]).order_by(models.c.active.desc(), models.c.id.desc())
    if number := connection.scalar(known.limit(1)):
        _make_current(connection, family, number, True)
        return number
    before = state(connection, family)
    current = _models(connection, family, before.number) if before else []
    kept = [other for other in current if other["analyzer"] != model["analyzer"]]
    return add(connection, family, [*kept, model], before.pages if before and kept else {})


def switch(store: Store, family: str, number: int | None, actor: str, *, on: bool) -> None:
    """Activates a version, by default the current one, or deactivates the family if that version is its current one."""
    with store.write() as connection:
        serialise(connection)
        current = existing(connection, family).number
        number = current if number is None else number
        if not _models(connection, family, number):
            raise Missing(f"The family {family!r} has no version {number} with a model.")
        if on or number == current:
            _make_current(connection, family, number, on)
            audit.record(connection, actor, "family.activated" if on else "family.deactivated", family, version=number)


def delete(store: Store, family: str, actor: str) -> int:
    """Deletes a family with all its versions' pages and models, and says how many models there were."""
    with erasure.erasing(store), store.write() as connection:
        serialise(connection)
        existing(connection, family)
        pages = {*connection.scalars(enrolled.delete().filter_by(family=family).returning(enrolled.c.sha256))}
        gone = connection.execute(models.delete().filter_by(family=family).returning(*_MODEL)).all()
        connection.execute(family_versions.delete().filter_by(family=family))
        hashes = {model.hash for model in gone}
        erasure.remove_files(store, connection, pages)
        references.remove_unneeded(connection, store.models, hashes | {m.personal for m in gone if m.personal})
        audit.record(connection, actor, "family.deleted", family, files=len(pages), models=sorted(hashes))
    return len(hashes)


def _pages(connection: Connection, family: str, number: int) -> dict[str, str]:
    query = select(enrolled.c.sha256, enrolled.c.name).filter_by(family=family, version=number)
    return dict(connection.execute(query.order_by(enrolled.c.name, enrolled.c.sha256)).all())


def _models(connection: Connection, family: str, number: int) -> list[ModelRow]:
    query = select(*_MODEL).filter_by(family=family, version=number).order_by(models.c.analyzer)
    return [dict(row) for row in connection.execute(query).mappings()]


def _make_current(connection: Connection, family: str, number: int, active: bool) -> None:
    # All are cleared first, since a unique index is checked row by row.
    connection.execute(family_versions.update().filter_by(family=family).values(is_current=False))
    connection.execute(models.update().filter_by(family=family).values(active=False))
    connection.execute(family_versions.update().filter_by(family=family, number=number).values(is_current=True))
    connection.execute(models.update().filter_by(family=family, version=number).values(active=active))
