"""The audit trail. Each entry's hash covers the one before it, so a change anywhere breaks the chain.

Entries hold ids, counts and hashes, and nothing that a case said, so they outlive its erasure.
"""

from __future__ import annotations

import getpass
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, select

from tamperlens.store.db.database import serialise
from tamperlens.store.schema.audit import audit
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.common import storable

GENESIS = "0" * 64


def operator() -> str:
    """The name under which the audit trail records the user who runs this command."""
    try:
        return f"cli:{getpass.getuser()}"
    except (KeyError, OSError):  # A container's user may have no name.
        return f"cli:{os.getuid()}"


def seal(previous: str, entry: Mapping[Any, Any]) -> str:
    """The hash of an entry that follows the hash `previous`."""
    covered = [previous, *(entry[name] for name in ("id", "at", "actor", "action", "subject", "detail"))]
    return hashlib.sha256(json.dumps(covered, sort_keys=True).encode()).hexdigest()


def head(connection: Connection) -> tuple[int, str]:
    """The number and hash of the last entry."""
    last = connection.execute(select(audit.c.id, audit.c.hash).order_by(audit.c.id.desc()).limit(1)).first()
    return (last.id, last.hash) if last else (0, GENESIS)


def hash_of(connection: Connection, number: int) -> str | None:
    """The hash of an entry, or None if the trail has none of that number."""
    return connection.scalar(select(audit.c.hash).where(audit.c.id == number)) if number else GENESIS


def record(connection: Connection, actor: str, action: str, subject: str, /, **detail: Any) -> None:
    """Appends an entry, in the transaction that does the thing."""
    record_many(connection, actor, action, [(subject, detail)])


def record_files(connection: Connection, actor: str, action: str, hashes: Mapping[int, list[str | None]]) -> None:
    """Appends an entry for each case, by its id, with the hashes of the files concerned."""
    named = connection.execute(select(cases.c.id, cases.c.public_id).where(cases.c.id.in_(hashes)))
    record_many(connection, actor, action, [(case.public_id, {"files": hashes[case.id]}) for case in named])


def record_many(connection: Connection, actor: str, action: str, subjects: Sequence[tuple[str, Any]]) -> None:
    """Appends an entry for each subject and its detail."""
    serialise(connection)
    number, previous = head(connection)
    common = {"at": datetime.now(UTC).isoformat(timespec="milliseconds"), "actor": storable(actor), "action": action}
    entries = []
    for offset, (subject, detail) in enumerate(subjects, 1):
        entry = {**common, "id": number + offset, "subject": storable(subject), "detail": detail}
        previous = seal(previous, entry)
        entries.append({**entry, "hash": previous})
    if entries:
        connection.execute(audit.insert(), entries)
