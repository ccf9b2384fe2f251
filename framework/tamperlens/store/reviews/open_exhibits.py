"""Which reviewer has which file open, so that two who work through one list are given different files."""

from __future__ import annotations

from sqlalchemy import ColumnElement, Connection, select

from tamperlens.store.db.database import Store, serialise
from tamperlens.store.schema.cases import exhibits
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.reviews import open_exhibits

# An open page renews its claim every few seconds.
CLAIM_SECONDS = 60

_LIVE = open_exhibits.c.expires_at > now()


def claim(store: Store, exhibit: str, reviewer: str) -> str | None:
    """Moves a reviewer's claim to this exhibit. If a colleague has it open, gives that colleague's name instead."""
    with store.write() as connection:
        serialise(connection)
        connection.execute(open_exhibits.delete().where((open_exhibits.c.reviewer == reviewer) | ~_LIVE))
        if colleague := by_colleagues(connection, reviewer).get(exhibit):
            return colleague
        if exhibit_id := connection.scalar(select(exhibits.c.id).where(exhibits.c.public_id == exhibit)):
            row = {"reviewer": reviewer, "exhibit_id": exhibit_id, "expires_at": now() + CLAIM_SECONDS}
            connection.execute(open_exhibits.insert().values(row))
    return None


def release(store: Store, reviewer: str) -> None:
    with store.write() as connection:
        connection.execute(open_exhibits.delete().where(open_exhibits.c.reviewer == reviewer))


def by_colleagues(connection: Connection, reviewer: str) -> dict[str, str]:
    """The other reviewers who have a file open, by the exhibit's public id."""
    query = select(exhibits.c.public_id, open_exhibits.c.reviewer).join_from(open_exhibits, exhibits)
    return dict(connection.execute(query.where(_LIVE, open_exhibits.c.reviewer != reviewer)).all())


def free_for(reviewer: str) -> ColumnElement[bool]:
    """Selects the jobs of exhibits that no other reviewer has open."""
    return jobs.c.exhibit_id.not_in(
        select(open_exhibits.c.exhibit_id).where(_LIVE, open_exhibits.c.reviewer != reviewer)
    )
