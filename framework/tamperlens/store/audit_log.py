"""Reads the audit trail, and notes in it who looked at what."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, select

from tamperlens.store import audit, schema
from tamperlens.store.database import Store

# A program that polls, or a page that refreshes itself, makes one entry in this time.
SAME_VISIT = timedelta(minutes=15)

_TRAIL = schema.audit


@dataclass(frozen=True)
class Entry:
    id: int
    at: str
    actor: str
    action: str
    subject: str
    detail: dict[str, Any]
    hash: str


def entries(connection: Connection, subject: str | None, before: int | None, limit: int) -> list[Entry]:
    """The newest entries, perhaps of one subject, such as a case's id."""
    query = select(_TRAIL).order_by(_TRAIL.c.id.desc()).limit(limit)
    if subject is not None:
        query = query.where(_TRAIL.c.subject == subject)
    if before is not None:
        query = query.where(_TRAIL.c.id < before)
    return [Entry(*row) for row in connection.execute(query)]


def note_visit(store: Store, actor: str, action: str, subject: str, **detail: Any) -> None:
    """Records that someone looked, unless they just did."""
    since = (datetime.now(UTC) - SAME_VISIT).isoformat(timespec="milliseconds")
    same = (_TRAIL.c.subject == subject, _TRAIL.c.actor == actor, _TRAIL.c.action == action, _TRAIL.c.at > since)
    with store.read() as connection:
        if detail in connection.scalars(select(_TRAIL.c.detail).where(*same)).all():
            return
    with store.write() as connection:
        audit.record(connection, actor, action, subject, **detail)
