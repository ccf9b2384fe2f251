"""The passwords of locked PDFs. One lies in its exhibit's row and nowhere else, so it is erased with the file."""

from __future__ import annotations

from collections.abc import Mapping

from sqlalchemy import Connection, exists, select

from tamperlens.api.errors import Missing, WrongCall
from tamperlens.store import audit
from tamperlens.store.db.database import serialise
from tamperlens.store.jobs import job_control
from tamperlens.store.links import containers
from tamperlens.store.results.reading import CURRENT
from tamperlens.store.schema.cases import attachments, cases, exhibits
from tamperlens.store.schema.common import storable
from tamperlens.store.schema.jobs import jobs

LENGTH = 1000
_WAS_READ = exists().where(jobs.c.exhibit_id == exhibits.c.id, CURRENT, jobs.c.kind.is_not(None))


def check(password: str | None) -> None:
    if password is not None and not (0 < len(password) <= LENGTH and storable(password) == password):
        raise WrongCall(f"A password needs from 1 to {LENGTH:,} characters of UTF-8 text.")


def of_exhibit(connection: Connection, exhibit_id: str) -> str | None:
    """The password of the exhibit with this public id. Hand it to a sandbox, and to nothing else."""
    return connection.scalar(select(exhibits.c.password).where(exhibits.c.public_id == exhibit_id))


def that_opened(connection: Connection, sha256: str) -> str | None:
    """The password with which some exhibit of these bytes was read. Use it only for pages that were screened."""
    query = select(exhibits.c.password).where(exhibits.c.sha256 == sha256, exhibits.c.password.is_not(None), _WAS_READ)
    return connection.scalar(query.limit(1))


def store(connection: Connection, passwords: Mapping[int, str | None]) -> set[int]:
    """Gives these exhibits and their attachments a password, and says which of them may now open.

    A file whose pages were read keeps what opened it, so that a password meant for another cannot lock it again.
    """
    changed: set[int] = set()
    for password in set(filter(None, passwords.values())):
        ids = [id for id, given in passwords.items() if given == password]
        chosen = select(exhibits.c.id).where(exhibits.c.id.in_(ids)).union(containers.ids_inside(ids))
        locked = exhibits.c.sha256.is_not(None), exhibits.c.password.is_distinct_from(password), ~_WAS_READ
        statement = (
            exhibits.update()
            .where(exhibits.c.id.in_(connection.scalars(chosen).all()), *locked)
            .values(password=password)
        )
        changed.update(connection.scalars(statement.returning(exhibits.c.id)))
    return changed


def unlock(connection: Connection, exhibit_id: str, actor: str, password: str) -> list[int]:
    """Gives a password to an exhibit, by its public id, and to its attachments. Gives the ids of the new jobs."""
    check(password)
    serialise(connection)
    query = select(exhibits.c.id, cases.c.public_id).join(cases).where(exhibits.c.public_id == exhibit_id)
    if (found := connection.execute(query).first()) is None:
        raise Missing("There is no such exhibit.")
    if changed := store(connection, {found.id: password}):
        audit.record(connection, actor, "exhibit.password_given", found.public_id, exhibit=exhibit_id)
    unpacked = select(attachments.c.container_id).where(attachments.c.container_id.in_(changed))
    return job_control.compare_again(connection, changed.difference(connection.scalars(unpacked)))
