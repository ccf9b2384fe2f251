"""Column types and helpers. Times are seconds since 1970 by the database's clock, which all machines share."""

from __future__ import annotations

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Index,
    Integer,
    MetaData,
    String,
    Text,
    TypeDecorator,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

Id = BigInteger().with_variant(Integer, "sqlite")

Hash = String(64)


def storable(words: str) -> str:
    """Spells out what no database takes: NUL, and the undecodable bytes of a file name."""
    return words.replace("\0", "\\x00").encode(errors="backslashreplace").decode()


class SafeText(TypeDecorator[str]):
    """Text from users, files or plugins."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return value and storable(value)


class now(FunctionElement[float]):
    """The database's clock."""

    type = Double()
    inherit_cache = True


@compiles(now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    """A query uses this only if it repeats `where` literally, not with a bound parameter."""
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


def created_at() -> Column[float]:
    return Column("created_at", Double, nullable=False, default=now())
