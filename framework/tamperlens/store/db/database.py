"""Opens SQLite or PostgreSQL, and hands out transactions."""

from __future__ import annotations

import fcntl
import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    Row,
    Select,
    Table,
    create_engine,
    event,
    inspect,
    make_url,
    text,
)
from sqlalchemy.exc import ArgumentError, OperationalError

import tamperlens_migrations
from tamperlens.api.errors import TamperlensError, WrongCall
from tamperlens.config.hashing import digest
from tamperlens.config.settings import Settings
from tamperlens.filestore import privacy
from tamperlens.filestore.files import Files, Folder
from tamperlens.store.db import sqlite_locks

log = logging.getLogger(__name__)

Unavailable = OperationalError
"""What is raised when the database is down, full or locked. The same call may succeed later."""

DATABASE_FILE = "tamperlens.db"

_PAGE_ROWS = 500
_OLDEST_SQLITE = (3, 35)  # the first with RETURNING
_POSTGRESQL = {
    # A worker that is cut off must not wait on a dead connection for longer than a lease.
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
# A frozen worker must not keep its locks. This is set for each transaction, since PgBouncer refuses it as an option
# of the connection, and would hand a session's setting to other clients.
_END_IF_FROZEN = "SET LOCAL idle_in_transaction_session_timeout = '60s'"
_CLUSTER = "SELECT system_identifier FROM pg_control_system()"
_MAY_READ_CLUSTER = "SELECT has_function_privilege('pg_control_system()', 'execute')"
# PostgreSQL's answers to a connection that waiting would not mend. Such errors carry no code.
_REFUSALS = ("authentication failed", "no password supplied", "pg_hba.conf", "does not exist")
_RETRY_SECONDS = 2

T = TypeVar("T")


class Store:
    """The database and the files of one installation. Opening it migrates the database."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        privacy.make_folder(settings.home)
        root = (settings.files_url or str(settings.home / "files")).removeprefix("file://").rstrip("/")
        self.storage = Folder(root)
        self.exhibits, self.models = Files(f"{root}/exhibits"), Files(f"{root}/models")
        self.collections = (self.exhibits, self.models)
        if not self.storage.remote:
            for files in self.collections:
                privacy.restrict(Path(files.root))
        self.engine = _engine(settings)
        self._migrate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection whose statements each see what is committed, and which holds no lock between them."""
        with self.engine.connect() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT") if self.shared else connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction. Keep it short: on SQLite every other writer waits for it."""
        with self.engine.begin() as connection:
            if self.shared:
                connection.exec_driver_sql(_END_IF_FROZEN)
            else:
                sqlite_locks.begin_writing(connection)
            yield connection

    @property
    def shared(self) -> bool:
        """Whether this is PostgreSQL, which several machines can use."""
        return self.engine.dialect.name == "postgresql"

    @property
    def description(self) -> str:
        """The database, as a message names it."""
        url = self.engine.url
        return f"{url.database} on {url.host or 'this machine'}" if self.shared else str(url.database)

    @cached_property
    def location(self) -> str:
        """A hash of where the database is, which differs for a copy of it, but not by the way that it is reached."""
        if self.shared:
            with self.read() as connection:
                cluster = connection.scalar(text(_MAY_READ_CLUSTER)) and connection.scalar(text(_CLUSTER))
                return digest([cluster, connection.scalar(text("SELECT current_database()"))])[:12]
        file, storage = Path(str(self.engine.url.database)).resolve(), Path(self.storage.root).resolve()
        # A data folder that holds both can be moved or copied whole.
        together = not self.storage.remote and storage.is_relative_to(file.parent)
        return digest(os.path.relpath(file, storage) if together else str(file))[:12]

    def _migrate(self) -> None:
        with self.read() as connection:
            found = revision(connection)
        if found == tamperlens_migrations.HEAD:
            return
        if found is not None and found > tamperlens_migrations.HEAD:
            raise TamperlensError(f"The database (revision {found}) is from a newer Tamperlens. Upgrade this one.")
        if self.shared:
            with self.write() as connection:
                serialise(connection)
                tamperlens_migrations.upgrade(connection)
            return
        # SQLite does not wait for a lock when it changes the journal mode, so processes queue on a file.
        with open(f"{self.engine.url.database}.lock", "w") as lock, self.engine.connect() as connection:  # noqa: PTH123
            fcntl.flock(lock, fcntl.LOCK_EX)
            connection.detach()
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # With foreign keys on, Alembic's copying of a table would delete its children.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            sqlite_locks.begin_writing(connection)
            tamperlens_migrations.upgrade(connection)
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise TamperlensError("A migration broke a foreign key, and was undone.")
            connection.commit()


def wait_for_store(settings: Settings) -> Store:
    """Opens the store, and waits for as long as PostgreSQL is down. A wrong name or password is raised at once."""
    last_cause = None
    while True:
        try:
            return Store(settings)
        except Unavailable as error:
            cause = " ".join(str(error.orig).split())
            if isinstance(error.orig, sqlite3.Error) or any(refusal in cause for refusal in _REFUSALS):
                raise
        if cause != last_cause:
            log.warning("Waiting for the database: %s", last_cause := cause)
        time.sleep(_RETRY_SECONDS)


def chunks(values: Iterable[T], size: int = _PAGE_ROWS) -> Iterator[list[T]]:
    """Splits values into lists that are short enough to be one query's parameters."""
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def pages(store: Store, query: Select[Any], key: ColumnElement[Any]) -> Iterator[Sequence[Row[Any]]]:
    """Pages through a query whose first column is `key`, holding no lock between pages."""
    page = query = query.order_by(key).limit(_PAGE_ROWS)
    while True:
        with store.read() as connection:
            rows = connection.execute(page).all()
        if not rows:
            return
        yield rows
        page = query.where(key > rows[-1][0])


def revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))


def serialise(connection: Connection) -> None:
    """Waits for every other transaction that called this. Call it before locking any row.

    It orders the audit trail, and keeps an erasure from deleting a file that a pending write is recording.
    """
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('tamperlens'))")


def insert(connection: Connection, table: Table) -> Any:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "postgresql":
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)
    from sqlalchemy.dialects import sqlite

    return sqlite.insert(table)


def _engine(settings: Settings) -> Engine:
    try:
        url = make_url(settings.database_url or URL.create("sqlite", database=str(settings.home / DATABASE_FILE)))
    except (ArgumentError, ValueError):
        raise WrongCall("TAMPERLENS_DATABASE_URL is not a URL such as postgresql://user@host/name.") from None
    common: dict[str, Any] = {
        "json_serializer": partial(json.dumps, separators=(",", ":")),
        "hide_parameters": True,
        "max_overflow": 40,
    }
    if url.get_backend_name() in ("postgresql", "postgres"):
        url = url.set(drivername="postgresql+psycopg")
        defaults = {name: value for name, value in _POSTGRESQL.items() if name not in url.query}
        try:
            # Behind a pooler, the next transaction may get a server that never prepared the statement.
            return create_engine(
                url, connect_args={**defaults, "prepare_threshold": None}, pool_pre_ping=True, **common
            )
        except ImportError:
            raise TamperlensError("PostgreSQL needs the `postgres` or `all` extra of Tamperlens.") from None
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise WrongCall("TAMPERLENS_DATABASE_URL must name a PostgreSQL database or an SQLite file.")
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise TamperlensError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Tamperlens needs 3.35 or later. "
            "Use a newer Python (`uv python install` brings its own SQLite), or PostgreSQL."
        )
    with suppress(FileExistsError):
        privacy.create(Path(str(url.database))).close()
    for suffix in ("", "-wal", "-shm"):  # SQLite gives the other two the database's mode when it makes them.
        privacy.restrict(Path(f"{url.database}{suffix}"))
    engine = create_engine(url, connect_args={"timeout": sqlite_locks.BUSY_SECONDS, "isolation_level": None}, **common)

    @event.listens_for(engine, "connect")
    def _set_up(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")

    return engine
