"""Model versions: immutable, named by their hash, and at most one active for each analyzer and family."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select, text

from tamperlens.api.errors import Missing, WrongCall
from tamperlens.api.model import Model
from tamperlens.config.plans import ModelFiles
from tamperlens.store import audit, erasure
from tamperlens.store.db.database import Store, insert, serialise
from tamperlens.store.files import references
from tamperlens.store.files.pending_writes import Deposit
from tamperlens.store.schema.models import enrolled, models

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


def file_counts(connection: Connection) -> dict[str, int]:
    """Every family, active or not, with the number of its `enrolled_pages`."""
    in_use = (enrolled.c.family == models.c.family) & (enrolled.c.enrolment == models.c.enrolment) & models.c.active
    query = select(models.c.family, func.count(enrolled.c.sha256.distinct())).outerjoin(enrolled, in_use)
    query = query.where(models.c.family != "").group_by(models.c.family).order_by(models.c.family)
    return dict(connection.execute(query).all())


def listing(connection: Connection, family: str | None = None) -> list[Version]:
    """Every version, or one family's."""
    return _versions(connection, *([] if family is None else [models.c.family == family]))


def _versions(connection: Connection, *where: ColumnElement[bool]) -> list[Version]:
    rows = connection.execute(select(models).where(*where).order_by(models.c.family, models.c.analyzer, models.c.id))
    return [Version(r.hash, r.analyzer, r.family or None, r.active, r.created_at, r.card, r.enrolment) for r in rows]


def find(connection: Connection, prefix: str) -> Version:
    found = _versions(connection, models.c.hash.startswith(prefix)) if re.fullmatch("[0-9a-f]+", prefix) else []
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
    with Deposit(store, store.models) as deposit:
        rows = [_deposited(deposit, model) | {"enrolment": enrolment} for model in new]
        with deposit.transaction() as connection:
            for model, row in zip(new, rows, strict=True):
                statement = insert(connection, models).values(row)
                again = {name: row[name] for name in ("personal", "enrolment")}
                connection.execute(
                    statement.on_conflict_do_update(index_elements=["hash"], set_=again)
                    if enrolment
                    else statement.on_conflict_do_nothing()
                )
                _switch(connection, find(connection, model.hash), True, actor)
            if pages:
                common = {"family": new[0].card["family"], "enrolment": enrolment}
                files = [common | {"sha256": sha256, "name": name} for sha256, name in pages.items()]
                connection.execute(insert(connection, enrolled).on_conflict_do_nothing(), files)


def _deposited(deposit: Deposit, model: Model) -> dict[str, Any]:
    """Stores a model's files, and gives its row."""
    personal = Model(model.personal).to_bytes() if model.personal else None
    return {
        "hash": deposit.put(io.BytesIO(model.to_bytes()))[0],
        "personal": personal and deposit.put(io.BytesIO(personal))[0],
        "analyzer": model.card["analyzer"],
        "family": model.card.get("family") or "",
        "card": dict(model.card),
        "active": False,
    }


def switch(store: Store, prefix: str, actor: str, *, on: bool) -> list[Version]:
    """Activates or deactivates a model, together with other analyzers' models of the same enrolment."""
    with store.write() as connection:
        serialise(connection)
        chosen = find(connection, prefix)
        together = {
            version.analyzer: version
            for version in listing(connection, chosen.family or "")
            if chosen.enrolment and version.enrolment == chosen.enrolment
        } | {chosen.analyzer: chosen}
        for version in together.values():
            _switch(connection, version, on, actor)
    return list(together.values())


def delete_family(store: Store, family: str, actor: str) -> int:
    """Erases a family's enrolled pages and deletes all its models, and says how many models there were."""
    erasure.erase_enrolled_pages(store, actor, family)
    with erasure.erasing(store), store.write() as connection:
        serialise(connection)
        hashes = connection.scalars(models.delete().where(models.c.family == family).returning(models.c.hash)).all()
        if not hashes:
            raise Missing(f"No family is called {family!r}.")
        references.remove_unneeded(connection, store.models, hashes)
        audit.record(connection, actor, "family.deleted", family, models=list(hashes))
    return len(hashes)


def _switch(connection: Connection, version: Version, on: bool, actor: str) -> None:
    if on:
        rivals = (models.c.analyzer == version.analyzer) & (models.c.family == (version.family or ""))
        connection.execute(models.update().where(rivals).values(active=False))
    connection.execute(models.update().where(models.c.hash == version.hash).values(active=on))
    action = "model.activated" if on else "model.deactivated"
    audit.record(connection, actor, action, version.hash, analyzer=version.analyzer, family=version.family)
