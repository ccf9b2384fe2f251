"""Copies the database to and from one SQLite file, which is the form of a backup for either kind of database."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, URL, Connection, NullPool, Table, TableClause, column, create_engine, func, select, table

import tamperlens_migrations
from tamperlens.api.errors import TamperlensError, WrongCall
from tamperlens.filestore import privacy
from tamperlens.store import audit
from tamperlens.store.db.database import Store
from tamperlens.store.files import references
from tamperlens.store.schema.common import metadata
from tamperlens.store.schema.jobs import workers
from tamperlens.store.schema.storage import inherited_files, installation, pending_files, writes

# These describe running processes and the file storage, which a restored installation has of its own.
_NOT_COPIED = {installation, inherited_files, writes, pending_files, workers}
_COPIED = [each for each in metadata.sorted_tables if each not in _NOT_COPIED]
# A row may hold a map or a preview of several megabytes.
_ROWS_AT_ONCE = 200


def take(store: Store, path: Path) -> None:
    """Writes the database as of one moment into a new file. Writers go on meanwhile."""
    privacy.create(path).close()
    if not store.shared:
        # SQLite's own `.backup` starts again at every write, and so never ends beside a worker.
        with store.read() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))
        return
    with _opened(path) as target, store.engine.connect() as source:
        target.exec_driver_sql("PRAGMA journal_mode = OFF")
        tamperlens_migrations.upgrade(target)
        _copy_rows(source.execution_options(isolation_level="REPEATABLE READ"), target)


def load(snapshot: Store, connection: Connection) -> None:
    """Copies a snapshot's rows, with their ids, into an empty database."""
    check_empty(connection)
    with snapshot.read() as source:
        _copy_rows(source, connection)
    if connection.dialect.name == "postgresql":
        for each in _COPIED:
            if (key := each.autoincrement_column) is not None:
                connection.execute(select(func.setval(func.pg_get_serial_sequence(each.name, key.name), func.max(key))))


def check_empty(connection: Connection) -> None:
    if used := [each.name for each in _COPIED if connection.execute(select(1).select_from(each).limit(1)).first()]:
        raise WrongCall(
            f"This installation is not empty (it has rows in {', '.join(used[:3])}), so nothing was restored. "
            "Name a new data folder or database."
        )


def check_whole(path: Path) -> None:
    """Raises `TamperlensError` if a snapshot's file is damaged."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            (finding,) = connection.execute("PRAGMA quick_check(1)").fetchone()
            connection.execute("SELECT version_num FROM alembic_version")
    except sqlite3.DatabaseError as error:
        finding = str(error)
    if finding != "ok":
        raise TamperlensError(f"The backup's database is damaged ({finding}). Use another folder.")


def named_files(path: Path) -> dict[str, set[str]]:
    """The hashes of the files that a snapshot names, by collection."""
    with _opened(path) as connection:
        return {
            collection: {sha256 for naming in columns for sha256 in connection.scalars(select(naming)) if sha256}
            for collection, columns in references.NAMING_COLUMNS.items()
        }


def continues(store: Store, path: Path) -> bool:
    """Whether this installation's audit trail holds all of a snapshot's, so that a new one would lose nothing."""
    with _opened(path) as connection:
        number, last_hash = audit.head(connection)
    with store.read() as connection:
        return audit.hash_of(connection, number) == last_hash


@contextmanager
def _opened(path: Path) -> Iterator[Connection]:
    engine = create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool, hide_parameters=True)
    with engine.begin() as connection:
        yield connection


def _copy_rows(source: Connection, target: Connection) -> None:
    for each in _COPIED:
        plain = _without_defaults(each)
        query = select(plain).execution_options(yield_per=_ROWS_AT_ONCE)
        if any(key.references(each) for key in each.foreign_keys):  # A row must follow the older one that it refers to.
            query = query.order_by(*(plain.c[key.name] for key in each.primary_key))
        for rows in source.execute(query).mappings().partitions():
            target.execute(plain.insert(), [dict(row) for row in rows])


def _without_defaults(original: Table) -> TableClause:
    """The table as one into which a row goes exactly as it was read: a NULL does not become JSON's null."""
    types: dict[str, Any] = {
        c.name: JSON(none_as_null=bool(c.nullable)) if isinstance(c.type, JSON) else c.type for c in original.columns
    }
    return table(original.name, *(column(name, kind) for name, kind in types.items()))
