"""The exhibits that came out of an e-mail or a portfolio."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, select

from tamperlens.api.result import Verdict
from tamperlens.store.db.database import insert
from tamperlens.store.schema.cases import attachments, exhibits
from tamperlens.store.schema.jobs import jobs


def describe(connection: Connection, exhibit_id: int) -> Row[Any, Any] | None:
    """An exhibit's `name`, and the `depth` of containers around it, which is None for a file that came alone."""
    joined = exhibits.outerjoin(attachments, attachments.c.exhibit_id == exhibits.c.id)
    query = select(exhibits.c.name, attachments.c.depth).select_from(joined).where(exhibits.c.id == exhibit_id)
    return connection.execute(query).first()


def attach(connection: Connection, container_id: int, job_ids: Collection[int], depth: int) -> None:
    """Records that the exhibits of these jobs came out of a container."""
    found = connection.scalars(select(jobs.c.exhibit_id).where(jobs.c.id.in_(job_ids))).all()
    rows = [{"exhibit_id": id, "container_id": container_id, "depth": depth} for id in found]
    connection.execute(insert(connection, attachments).on_conflict_do_nothing(), rows)


def outcomes(
    connection: Connection, container_ids: Collection[int]
) -> dict[int, list[tuple[str, Verdict | None, float | None]]]:
    """The name, verdict and score of each attachment of these exhibits. Most have none."""
    query = (
        select(attachments.c.container_id, exhibits.c.name, jobs.c.verdict, jobs.c.score)
        .join_from(attachments, exhibits, attachments.c.exhibit_id == exhibits.c.id)
        .join(jobs)
        .where(attachments.c.container_id.in_(container_ids), jobs.c.is_current)
        .order_by(exhibits.c.id)
    )
    found = defaultdict(list)
    for row in connection.execute(query):
        found[row.container_id].append((row.name.rpartition("/")[2], row.verdict, row.score))
    return found
