"""The exhibits that came out of an e-mail or a portfolio."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Connection, Select, func, select

from tamperlens.config.hashing import digest
from tamperlens.screening.judging.verdicts import Outcome
from tamperlens.store.db.database import insert
from tamperlens.store.schema.cases import LOCAL, attachments, cases, exhibits
from tamperlens.store.schema.common import storable
from tamperlens.store.schema.jobs import jobs


@dataclass(frozen=True)
class Container:
    """An exhibit that is being unpacked, and the outermost file that it came in, which may be itself.

    Attributes:
        depth: How many containers lie around it.
        known: The file key of each attachment that it has already, by name and hash.
        files, size: The count and the bytes of all that has come out of the outermost file.
    """

    id: int
    name: str
    password: str | None = field(repr=False)
    depth: int
    known: dict[tuple[str, str | None], str]
    uploaded: bool
    outermost_size: int
    files: int
    size: int

    def has(self, name: str, sha256: str | None) -> bool:
        return (storable(name), sha256) in self.known

    def file_key(self, name: str, sha256: str | None) -> str:
        """Two containers of one name may hold the same file, and each needs an exhibit of its own for it."""
        return self.known.get((storable(name), sha256)) or digest(self.id, name, sha256)[:32]


def describe(connection: Connection, exhibit_id: int) -> Container | None:
    around = [exhibit_id]
    while parent := connection.scalar(select(attachments.c.container_id).where(attachments.c.exhibit_id == around[-1])):
        around.append(parent)
    query = select(*exhibits.c["id", "name", "password", "size"], cases.c.owner).join(cases)
    rows = {row.id: row for row in connection.execute(query.where(exhibits.c.id.in_(around)))}
    if (own := rows.get(exhibit_id)) is None or around[-1] not in rows:
        return None
    children = select(*exhibits.c["name", "sha256", "file_key"]).where(exhibits.c.id.in_(_children(exhibit_id)))
    known = {(name, sha256): file_key for name, sha256, file_key in connection.execute(children)}
    files, size = connection.execute(select(func.count(), func.sum(exhibits.c.size)).where(inside([around[-1]]))).one()
    outermost = own.owner != LOCAL, rows[around[-1]].size, files, int(size or 0)
    return Container(exhibit_id, own.name, own.password, len(around) - 1, known, *outermost)


def inside(container_ids: Collection[int]) -> ColumnElement[bool]:
    """Selects the exhibits that came out of these, at any depth."""
    return exhibits.c.id.in_(ids_inside(container_ids))


def ids_inside(container_ids: Collection[int]) -> Select[int]:
    found = select(attachments.c.exhibit_id).where(attachments.c.container_id.in_(container_ids)).cte(recursive=True)
    deeper = select(attachments.c.exhibit_id).join(found, attachments.c.container_id == found.c.exhibit_id)
    return select(found.union_all(deeper))


def _children(container_id: int) -> Select[int]:
    return select(attachments.c.exhibit_id).where(attachments.c.container_id == container_id)


def attach(connection: Connection, container_id: int, job_ids: Collection[int], depth: int) -> None:
    """Records that the exhibits of these jobs came out of a container."""
    found = connection.scalars(select(jobs.c.exhibit_id).where(jobs.c.id.in_(job_ids))).all()
    rows = [{"exhibit_id": id, "container_id": container_id, "depth": depth} for id in found]
    connection.execute(insert(connection, attachments).on_conflict_do_nothing(), rows)


def outcomes(connection: Connection, container_ids: Collection[int]) -> dict[int, dict[int, Outcome]]:
    """The outcome of each attachment of these exhibits, by the container and then by its own id. Most have none."""
    query = (
        select(attachments.c.container_id, *exhibits.c["id", "name"], *jobs.c["verdict", "score", "rarity"])
        .join_from(attachments, exhibits, attachments.c.exhibit_id == exhibits.c.id)
        .join(jobs)
        .where(attachments.c.container_id.in_(container_ids), jobs.c.is_current)
        .order_by(exhibits.c.id)
    )
    found: dict[int, dict[int, Outcome]] = defaultdict(dict)
    for row in connection.execute(query):
        found[row.container_id][row.id] = Outcome(row.name.rpartition("/")[2], row.verdict, row.score, row.rarity)
    return found
