"""What the comparing step reads about exhibits, and the links that it leaves between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from tamperlens.api.comparison import Relation
from tamperlens.screening.outcomes import Rows
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs, steps
from tamperlens.store.schema.links import links
from tamperlens.store.schema.results import results

_OTHER = select(exhibits.c.public_id, cases.c.reference, exhibits.c.name, links.c.relation, links.c.places)
# The earlier exhibit shows this many of the later ones. A form that everyone sends could have thousands.
MOST_LATER_LINKS = 100

LINKS_IN_FORCE = (
    select(jobs.c.exhibit_id)
    .join_from(links, steps, links.c.result_key == steps.c.result_key)
    .join(jobs)
    .where(jobs.c.is_current)
    .correlate(None)
)
"""The id of each exhibit whose current screening has a link. Its other end is `links.c.other_id`."""


@dataclass(frozen=True)
class StoredLink:
    """A link as one of its two exhibits sees it. `places` is as the later exhibit's finding gave it."""

    id: str
    case: str
    file: str
    relation: Relation
    places: dict[str, Any]


def facts_beside(connection: Connection, exhibit_id: int, other_ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """The fields of a `Neighbour` for each other exhibit, apart from its picture."""
    query = select(*exhibits.c["id", "public_id", "sha256", "case_id", "password"], cases.c.party).join(cases)
    rows = {row.id: row for row in connection.execute(query.where(exhibits.c.id.in_({exhibit_id, *other_ids})))}
    if (own := rows.pop(exhibit_id, None)) is None:
        return {}
    return {
        id: {"exhibit_id": id, "public_id": row.public_id, "sha256": row.sha256, "password": row.password}
        | {"same_case": row.case_id == own.case_id, "same_party": own.party and row.party and row.party == own.party}
        for id, row in rows.items()
    }


def has_compared(connection: Connection, exhibit_id: int, analyzer: str, version: str) -> bool:
    """Whether this version of a comparing analyzer has finished a step on the exhibit."""
    query = select(jobs.c.id).select_from(jobs.join(steps).join(results)).where(jobs.c.exhibit_id == exhibit_id)
    return connection.scalar(query.where(steps.c.name == analyzer, results.c.version == version).limit(1)) is not None


def add_links(connection: Connection, rows: Rows) -> None:
    """Stores links, leaving out those to exhibits that were erased meanwhile."""
    wanted = select(exhibits.c.id).where(exhibits.c.id.in_({row["other_id"] for row in rows}))
    present = set(connection.scalars(wanted.with_for_update(read=True, key_share=True)))
    if kept := [row for row in rows if row["other_id"] in present]:
        connection.execute(links.insert(), kept)


def not_linked_to(connection: Connection, exhibit_id: int, later_ids: Collection[int]) -> set[int]:
    """Those of these later exhibits whose current screening has no link to this one."""
    return set(later_ids) - set(connection.scalars(LINKS_IN_FORCE.where(links.c.other_id == exhibit_id)))


def links_to_earlier(connection: Connection, result_keys: Sequence[str]) -> dict[tuple[str, int], StoredLink]:
    """The links of these results, by the result's key and the finding's index."""
    query = _OTHER.add_columns(links.c.result_key, links.c.finding).join_from(links, exhibits).join(cases)
    rows = connection.execute(query.where(links.c.result_key.in_(result_keys)))
    return {(row.result_key, row.finding): StoredLink(*row[:-2]) for row in rows}


def links_from_later(connection: Connection, exhibit_ids: Sequence[int]) -> dict[int, list[tuple[str, StoredLink]]]:
    """The links that later exhibits have to these, each with its analyzer."""
    query = (
        _OTHER.add_columns(steps.c.name.label("analyzer"), links.c.other_id)
        .join_from(links, steps, links.c.result_key == steps.c.result_key)
        .join(jobs)
        .join(exhibits, exhibits.c.id == jobs.c.exhibit_id)
        .join(cases, cases.c.id == exhibits.c.case_id)
        .where(jobs.c.is_current, links.c.other_id.in_(exhibit_ids))
        .order_by(exhibits.c.id, links.c.finding)
    )
    found: dict[int, list[tuple[str, StoredLink]]] = defaultdict(list)
    for row in connection.execute(query):
        if len(found[row.other_id]) < MOST_LATER_LINKS:
            found[row.other_id].append((row.analyzer, StoredLink(*row[:-2])))
    return found
