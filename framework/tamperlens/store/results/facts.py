"""Reads the facts of exhibits' current screenings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, cast

from sqlalchemy import Connection, Row, null, select

from tamperlens.api.records import FactRecord
from tamperlens.config.facts_step import FACTS_STEP
from tamperlens.screening.facts import StoredFacts
from tamperlens.store.db.database import Store, chunks
from tamperlens.store.results.reading import CURRENT, Condition
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs, steps
from tamperlens.store.schema.results import facts

_FILES_AT_ONCE = 50
_READ = (
    select(jobs.c.id)
    .join_from(jobs, steps, (steps.c.job_id == jobs.c.id) & (steps.c.name == FACTS_STEP))
    .join(facts, facts.c.result_key == steps.c.result_key)
)
_FACTS = (
    _READ.add_columns(*exhibits.c["public_id", "name"], cases.c.reference, *facts.c["packed", "frames"])
    .join(exhibits, exhibits.c.id == jobs.c.exhibit_id)
    .join(cases, cases.c.id == jobs.c.case_id)
    .order_by(jobs.c.exhibit_id)
)


def records(store: Store, *where: Condition) -> Iterator[FactRecord]:
    """The facts of the chosen jobs' files, in the order in which those came."""
    with store.read() as connection:
        ids = connection.scalars(_READ.where(CURRENT, *where).order_by(jobs.c.exhibit_id)).all()
    for some in chunks(ids, _FILES_AT_ONCE):
        with store.read() as connection:
            rows = connection.execute(_FACTS.where(jobs.c.id.in_(some))).all()
        yield from (record for row in rows for record in _records(row))


def texts(
    connection: Connection, job_ids: Sequence[int], transactions: bool = False
) -> dict[int, dict[str, list[str]]]:
    """By job, the values of each fact as text. It is quick, unless the transactions' descriptions are wanted too."""
    query, found = _READ.add_columns(facts.c.texts, facts.c.packed if transactions else null()), {}
    for some in chunks(job_ids):
        for id, said, packed in connection.execute(query.where(jobs.c.id.in_(some))):
            entries = StoredFacts(packed, "").read().all("transaction") if packed else []
            described = [str(cast(dict, entry.value)["description"]) for entry in entries]
            found[id] = said | {"transaction": described} if described else said
    return found


def _records(row: Row[Any]) -> Iterator[FactRecord]:
    for fact, box in StoredFacts(row.packed, row.frames).placed():
        yield FactRecord(row.public_id, row.name, row.reference, fact.name, fact.value, fact.page, box)
