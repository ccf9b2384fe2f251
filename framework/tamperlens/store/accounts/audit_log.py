"""Reads the audit trail, and notes in it who looked at what."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, cast, or_, select

from tamperlens.store import audit
from tamperlens.store.cases import search
from tamperlens.store.db.database import Store
from tamperlens.store.schema.audit import audit as audit_table
from tamperlens.store.schema.cases import cases

# A program that polls, or a page that refreshes itself, makes one entry in this time.
SAME_VISIT = timedelta(minutes=15)

_TRAIL, _CASES = audit_table, cases


@dataclass(frozen=True)
class Entry:
    id: int
    at: str
    actor: str
    action: str
    subject: str
    detail: dict[str, Any]
    hash: str


def entries(
    connection: Connection, subject: str | None, before: int | None, limit: int, words: str = ""
) -> list[Entry]:
    """The newest entries before the one numbered `before`.

    Args:
        subject: Only those about this, such as a case's id.
        words: Each must occur in the entry's time, actor, action, subject or detail, or in its case's reference.
    """
    query = select(_TRAIL).where(*(_mentions(connection, word) for word in words.split()))
    query = query.order_by(_TRAIL.c.id.desc()).limit(limit)
    if subject is not None:
        query = query.where(_TRAIL.c.subject == subject)
    if before is not None:
        query = query.where(_TRAIL.c.id < before)
    return [Entry(*row) for row in connection.execute(query)]


def references(connection: Connection, found: list[Entry]) -> dict[str, str]:
    """The reference of each case that these entries are about, by its id. The trail itself holds none."""
    query = select(_CASES.c.public_id, _CASES.c.reference)
    return dict(connection.execute(query.where(_CASES.c.public_id.in_({entry.subject for entry in found}))).all())


def _mentions(connection: Connection, word: str) -> ColumnElement[bool]:
    in_text = [search.contains(connection, text, word) for text in _TRAIL.c["at", "actor", "action", "subject"]]
    # The detail is stored as JSON, in which "ë" is spelled \u00eb.
    escaped = {json.dumps(spelling)[1:-1] for spelling in ([word] if word.isascii() else search.spellings(word))}
    in_detail = [search.contains(connection, cast(_TRAIL.c.detail, Text), each) for each in sorted(escaped)]
    named_cases = select(_CASES.c.public_id).where(search.contains(connection, _CASES.c.reference, word))
    return or_(*in_text, *in_detail, _TRAIL.c.subject.in_(named_cases))


def note_visit(store: Store, actor: str, action: str, subject: str, **detail: Any) -> None:
    """Records that someone looked at something, unless they did so within `SAME_VISIT`."""
    since = (datetime.now(UTC) - SAME_VISIT).isoformat(timespec="milliseconds")
    same = (_TRAIL.c.subject == subject, _TRAIL.c.actor == actor, _TRAIL.c.action == action, _TRAIL.c.at > since)
    with store.read() as connection:
        if detail in connection.scalars(select(_TRAIL.c.detail).where(*same)).all():
            return
    with store.write() as connection:
        audit.record(connection, actor, action, subject, **detail)
