"""Each version of the rules and of the calibration."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from sqlalchemy import Connection, func, select

from tamperlens.screening.judging import rules
from tamperlens.screening.judging.policy import Calibration, Policy
from tamperlens.store import audit
from tamperlens.store.db.database import serialise
from tamperlens.store.schema.policy import policies

Kind = Literal["rules", "calibration"]
KINDS: tuple[Kind, ...] = ("rules", "calibration")

_newer = policies.alias("newer")
_LATEST = select(*policies.c["kind", "body"]).where(
    policies.c.version == select(func.max(_newer.c.version)).where(_newer.c.kind == policies.c.kind).scalar_subquery()
)


@dataclass(frozen=True)
class Version:
    """`body` is empty where the rules or the calibration were taken away."""

    version: int
    body: str
    actor: str
    created_at: float


def in_force(connection: Connection) -> Policy:
    """In a transaction, no new version takes effect before that ends, so `rejudging` meets all that it wrote."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock_shared(hashtext('tamperlens policy'))")
    bodies = {row.kind: row.body for row in connection.execute(_LATEST)}
    return _policy(bodies.get("rules", ""), bodies.get("calibration", ""))


def history(connection: Connection, kind: Kind) -> list[Version]:
    """The newest first."""
    query = select(*policies.c["version", "body", "actor", "created_at"]).where(policies.c.kind == kind)
    return [Version(*row) for row in connection.execute(query.order_by(policies.c.version.desc()))]


def add(connection: Connection, kind: Kind, body: str, actor: str) -> int:
    """Puts a version in force, unless it is so already, and gives its number."""
    serialise(connection)
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('tamperlens policy'))")
    last = next(iter(history(connection, kind)), None)
    if last and last.body == body:
        return last.version
    version = last.version + 1 if last else 1
    connection.execute(policies.insert().values(kind=kind, version=version, body=body, actor=actor))
    sha256 = hashlib.sha256(body.encode(errors="backslashreplace")).hexdigest()
    audit.record(connection, actor, f"{kind}.applied", kind, version=version, sha256=sha256)
    return version


@lru_cache(maxsize=4)
def _policy(rules_text: str, calibration: str) -> Policy:
    return Policy(rules.parse(rules_text), Calibration(**json.loads(calibration)) if calibration else None)
