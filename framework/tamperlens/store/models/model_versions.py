"""Models: immutable, named by their hash, and at most one active for each analyzer and family."""

from __future__ import annotations

import io
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, select, text

from tamperlens.api.errors import Conflict, WrongCall
from tamperlens.api.model import Model
from tamperlens.config.plans import ModelFiles
from tamperlens.config.registry import installed
from tamperlens.store import audit
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.files.pending_writes import PendingWrite
from tamperlens.store.models import families as family_versions
from tamperlens.store.schema.models import models

log = logging.getLogger(__name__)

_SHORTEST_PREFIX = 4
# Workers ask at every claim, so they are spared the cards of the families, which may be hundreds.
_CARD_OF_NO_FAMILY = case((models.c.family == "", models.c.card)).label("card")
_ACTIVE = select(*models.c["analyzer", "family", "hash", "personal"], _CARD_OF_NO_FAMILY).where(text("active"))


@dataclass(frozen=True)
class StoredModel:
    """`version` is the number of its family's version. `outdated` says why a calibration can no longer be used."""

    hash: str
    analyzer: str
    family: str | None
    active: bool
    created_at: float
    card: dict[str, Any]
    version: int | None
    outdated: str | None


def outdated(card: Mapping[str, Any]) -> str | None:
    """A sentence if this is the card of a calibration that was made for another version of its analyzer.

    A threshold is set on one version's scores, and would give any rate of false alarms on another's.
    """
    analyzer = installed().analyzers.get(card["analyzer"])
    is_calibration = not card.get("family") and "held_out" not in card  # Every trained model has held-out figures.
    if not (analyzer and is_calibration) or card.get("analyzer_version", analyzer.version) == analyzer.version:
        return None
    return (
        f"The calibration of {analyzer.name} was made for its version {card['analyzer_version']}, and is not used with "
        f"{analyzer.version}. Run `tamperlens calibrate --analyzer {analyzer.name}` on your honest files again."
    )


def active(connection: Connection) -> dict[tuple[str, str], ModelFiles]:
    """The models in use, by analyzer and family; the family is empty for a model of none."""
    found = {}
    for row in connection.execute(_ACTIVE):
        if row.card and (reason := outdated(row.card)):
            _warn_once(reason)
        else:
            found[row.analyzer, row.family] = ModelFiles(row.hash, row.personal)
    return found


def lapsed(connection: Connection) -> list[str]:
    """A sentence for each calibration that is switched on, but outdated."""
    return [reason for row in connection.execute(_ACTIVE) if row.card and (reason := outdated(row.card))]


def families(connection: Connection) -> set[str]:
    """The active families."""
    return set(connection.scalars(select(models.c.family).where(text("active"), models.c.family != "")))


def enrolled_pages(connection: Connection, family: str) -> dict[str, str]:
    """The hash and name of each file that the family's current version learnt from, unless they were erased."""
    state = family_versions.state(connection, family)
    return state.pages if state else {}


def listing(connection: Connection, family: str | None = None) -> list[StoredModel]:
    """Every model, or one family's."""
    return _listed(connection, *([] if family is None else [models.c.family == family]))


def find(connection: Connection, prefix: str) -> StoredModel:
    found = _listed(connection, models.c.hash.startswith(prefix)) if re.fullmatch("[0-9a-f]+", prefix) else []
    if len(found) != 1 or len(prefix) < _SHORTEST_PREFIX:
        problem = "does not name just one model" if found else "is the hash of no model"
        raise WrongCall(f"{prefix!r} {problem}. See `tamperlens models list`.")
    return found[0]


def add(store: Store, new: Sequence[Model], actor: str, action: str = "model.imported") -> None:
    """Stores and activates models that come without pages. Their cards name their analyzer and family."""
    with PendingWrite(store, store.models) as pending:
        rows = [_stored(pending, model) for model in new]
        with pending.transaction() as connection:
            for row in rows:
                if family := row["card"].get("family"):
                    family_versions.add_imported(connection, family, row)
                else:
                    if not connection.scalar(select(models.c.id).filter_by(hash=row["hash"])):
                        connection.execute(models.insert().values(**row, family="", active=False))
                    _switch(connection, row["analyzer"], row["hash"], True)
                audit.record(connection, actor, action, row["hash"], analyzer=row["analyzer"], family=family)


def add_enrolment(
    store: Store,
    family: str,
    before: family_versions.State | None,
    learnt: Sequence[Model],
    pages: Mapping[str, str],
    actor: str,
    removed: str | None = None,
) -> None:
    """Stores a family's next version. Adding pages activates the family, and removing one leaves it on or off.

    Args:
        before: The state that `pages` were chosen from.
        removed: The hash of the file that this version was learnt to be rid of.

    Raises:
        Conflict: The family is no longer in that state.
    """
    with PendingWrite(store, store.models) as pending:
        rows = [_stored(pending, model) for model in learnt]
        with pending.transaction() as connection:
            if family_versions.state(connection, family) != before:
                raise Conflict(f"The family {family!r} was changed while it was being learnt.")
            on = not removed or family in families(connection)
            detail = {"version": family_versions.add(connection, family, rows, pages, active=on), "files": len(pages)}
            if removed:
                audit.record(connection, actor, "family.page_removed", family, **detail, removed=removed)
            else:
                audit.record(connection, actor, "family.enrolled", family, **detail)


def switch(store: Store, prefix: str, actor: str, *, on: bool) -> list[StoredModel]:
    """Activates or deactivates a model, with all of its family's version, and gives the models concerned."""
    with store.read() as connection:
        chosen = find(connection, prefix)
        same = (models.c.family == chosen.family, models.c.version == chosen.version)
        together = _listed(connection, *same) if chosen.family else [chosen]
    if on and chosen.outdated:
        raise WrongCall(chosen.outdated)
    if chosen.family:
        family_versions.switch(store, chosen.family, chosen.version, actor, on=on)
        return together
    with store.write() as connection:
        serialise(connection)
        _switch(connection, chosen.analyzer, chosen.hash, on)
        action = "model.activated" if on else "model.deactivated"
        audit.record(connection, actor, action, chosen.hash, analyzer=chosen.analyzer)
    return together


def _listed(connection: Connection, *where: ColumnElement[bool]) -> list[StoredModel]:
    """A model that several versions share is listed once: as the active one's, or else as the newest one's."""
    found: dict[str, StoredModel] = {}
    for row in connection.execute(select(models).where(*where).order_by(*models.c["family", "analyzer", "id"])):
        if row.hash not in found or not found[row.hash].active:
            reason = outdated(row.card)
            in_use, family = row.active and not reason, row.family or None
            found[row.hash] = StoredModel(
                row.hash, row.analyzer, family, in_use, row.created_at, row.card, row.version, reason
            )
    return list(found.values())


def _stored(pending: PendingWrite, model: Model) -> family_versions.ModelRow:
    """Stores a model's files, and gives its row."""
    personal = Model(model.personal).to_bytes() if model.personal else None
    return {
        "hash": pending.put(io.BytesIO(model.to_bytes()))[0],
        "personal": personal and pending.put(io.BytesIO(personal))[0],
        "analyzer": model.card["analyzer"],
        "card": dict(model.card),
    }


def _switch(connection: Connection, analyzer: str, model_hash: str, on: bool) -> None:
    if on:
        connection.execute(models.update().filter_by(analyzer=analyzer, family="").values(active=False))
    connection.execute(models.update().filter_by(hash=model_hash).values(active=on))


@cache
def _warn_once(sentence: str) -> None:
    log.warning(sentence)
