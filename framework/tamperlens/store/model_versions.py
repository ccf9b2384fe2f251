"""Model versions: immutable, named by their hash, and at most one active for each analyzer and family."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select, text

from tamperlens.api.errors import WrongCall
from tamperlens.api.model import Model
from tamperlens.config.plans import ModelFiles
from tamperlens.store import audit
from tamperlens.store.database import Store, insert, serialise
from tamperlens.store.schema import enrolled, models

_SHORTEST_PREFIX = 4
_ACTIVE = select(models.c.analyzer, models.c.family, models.c.hash, models.c.personal).where(text("active"))


@dataclass(frozen=True)
class Version:
    hash: str
    analyzer: str
    family: str | None
    active: bool
    created_at: float
    card: dict[str, Any]
    enrolment: str | None


def active(connection: Connection) -> dict[tuple[str, str], ModelFiles]:
    """The active models, by analyzer and family; the family is empty for a model of none."""
    return {(row.analyzer, row.family): ModelFiles(row.hash, row.personal) for row in connection.execute(_ACTIVE)}


def families(connection: Connection) -> set[str]:
    return {family for _, family in active(connection) if family}


def enrolled_pages(connection: Connection, family: str) -> dict[str, str]:
    """The hash and name of each file that the family's active version learnt from, unless they were erased."""
    enrolments = select(models.c.enrolment).where(models.c.family == family, models.c.active)
    query = select(enrolled).where(enrolled.c.family == family, enrolled.c.enrolment.in_(enrolments))
    return {row.sha256: row.name for row in connection.execute(query.order_by(enrolled.c.name))}


def listing(connection: Connection) -> list[Version]:
    rows = connection.execute(select(models).order_by(models.c.family, models.c.analyzer, models.c.id))
    return [Version(r.hash, r.analyzer, r.family or None, r.active, r.created_at, r.card, r.enrolment) for r in rows]


def find(connection: Connection, prefix: str) -> Version:
    found = [version for version in listing(connection) if version.hash.startswith(prefix)]
    if len(found) != 1 or len(prefix) < _SHORTEST_PREFIX:
        problem = "does not name just one model" if found else "is the hash of no model"
        raise WrongCall(f"{prefix!r} {problem}. See `tamperlens models list`.")
    return found[0]


def add(
    store: Store,
    new: Sequence[Model],
    actor: str,
    *,
    enrolment: str | None = None,
    pages: Mapping[str, str] | None = None,
) -> None:
    """Stores and activates models, whose cards name their analyzer and family, with the `pages` of an enrolment."""
    with store.write() as connection:
        serialise(connection)
        for model in new:
            personal = Model(model.personal).to_bytes() if model.personal else None
            row = {
                "hash": store.models.put(io.BytesIO(model.to_bytes()))[0],
                "personal": personal and store.models.put(io.BytesIO(personal))[0],
                "analyzer": model.card["analyzer"],
                "family": model.card.get("family") or "",
                "enrolment": enrolment,
                "card": dict(model.card),
                "active": False,
            }
            statement = insert(connection, models).values(row)
            again = {name: row[name] for name in ("personal", "enrolment")}
            connection.execute(
                statement.on_conflict_do_update(index_elements=["hash"], set_=again)
                if enrolment
                else statement.on_conflict_do_nothing()
            )
            _switch(connection, find(connection, model.hash), True, actor)
        if pages:
            family = new[0].card["family"]
            rows = [{"family": family, "enrolment": enrolment, "sha256": s, "name": n} for s, n in pages.items()]
            connection.execute(insert(connection, enrolled).on_conflict_do_nothing(), rows)


def switch(store: Store, prefix: str, actor: str, *, on: bool) -> list[Version]:
    """Activates or deactivates a model, together with other analyzers' models of the same enrolment."""
    with store.write() as connection:
        serialise(connection)
        chosen = find(connection, prefix)
        together = {
            version.analyzer: version
            for version in listing(connection)
            if chosen.enrolment and (version.family, version.enrolment) == (chosen.family, chosen.enrolment)
        } | {chosen.analyzer: chosen}
        for version in together.values():
            _switch(connection, version, on, actor)
    return list(together.values())


def _switch(connection: Connection, version: Version, on: bool, actor: str) -> None:
    if on:
        rivals = (models.c.analyzer == version.analyzer) & (models.c.family == (version.family or ""))
        connection.execute(models.update().where(rivals).values(active=False))
    connection.execute(models.update().where(models.c.hash == version.hash).values(active=on))
    action = "model.activated" if on else "model.deactivated"
    audit.record(connection, actor, action, version.hash, analyzer=version.analyzer, family=version.family)
