"""Which workers there are, and what they offer."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, Text, cast, select

from tamperlens.config.plans import AnalyzerSpec
from tamperlens.store.db.database import insert
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import workers

# So long after its last worker was seen, an analyzer is still required of new jobs, so a restart skips nothing.
REMEMBERED_SECONDS = 24 * 3600
_LATELY = workers.c.seen_at >= now() - REMEMBERED_SECONDS
_OFFERS = select(cast(workers.c.offers, Text)).where(_LATELY).distinct()


@dataclass(frozen=True)
class Presence:
    id: str
    concurrency: int
    step_names: Sequence[str]
    stopped: bool
    silent_seconds: float


def sign_in(
    connection: Connection,
    id: str,
    concurrency: int,
    offers: Sequence[AnalyzerSpec],
    step_names: Collection[str],
    stopped: bool,
) -> None:
    row = {
        "concurrency": concurrency,
        "offers": offers,
        "step_names": list(step_names),
        "stopped": stopped,
        "seen_at": now(),
    }
    statement = insert(connection, workers).values(id=id, **row)
    connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=row))


def offered(connection: Connection) -> list[AnalyzerSpec]:
    """The analyzers of every worker seen lately."""
    return [AnalyzerSpec(*fields) for offers in sorted(connection.scalars(_OFFERS)) for fields in json.loads(offers)]


def forget_old(connection: Connection) -> None:
    connection.execute(workers.delete().where(~_LATELY))


def remembered(connection: Connection) -> list[Presence]:
    """Every worker seen lately, the longest silent first."""
    query = select(workers, (now() - workers.c.seen_at).label("silent")).order_by(workers.c.seen_at)
    rows = connection.execute(query.where(_LATELY))
    return [Presence(r.id, r.concurrency, r.step_names, r.stopped, r.silent) for r in rows]
