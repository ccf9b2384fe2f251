"""The tables of screening. Times are seconds since 1970 by the database's clock, which all machines share."""

from __future__ import annotations

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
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


# `public_id` is random, so that an id tells nothing of other submitters' cases. A case is `cancelled` when it
# ended with some file's newest job cancelled.
cases = Table(
    "cases",
    metadata,
    Column("id", Id, primary_key=True),
    Column("public_id", String(32), nullable=False, unique=True),
    Column("reference", SafeText, nullable=False, index=True),
    Column("owner", SafeText, nullable=False),
    Column("metadata", JSON, nullable=False),
    Column("idempotency_key", SafeText),
    Column("request_hash", Hash),
    Column("open_jobs", Integer, nullable=False, default=0),
    Column("verdict", String(16)),
    created_at(),
    Column("finished_at", Double),
    Column("party", SafeText),
    Column("cancelled", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("owner", "idempotency_key"),
    CheckConstraint("open_jobs >= 0", name="open_jobs"),
    Index("ix_cases_owner_id", "owner", "id"),
    partial_index("ix_cases_open", "owner", where="open_jobs > 0"),
    sqlite_autoincrement=True,
)

# `fingerprint` hashes the name and the content, so a file sent to its case again is known. A file that could not
# even be stored has no `sha256`.
exhibits = Table(
    "exhibits",
    metadata,
    Column("id", Id, primary_key=True),
    Column("public_id", String(32), nullable=False, unique=True),
    Column("case_id", ForeignKey("cases.id", ondelete="CASCADE"), nullable=False),
    Column("name", SafeText, nullable=False),
    Column("sha256", Hash, index=True),
    Column("size", BigInteger),
    Column("fingerprint", String(32), nullable=False),
    created_at(),
    UniqueConstraint("case_id", "fingerprint"),
    sqlite_autoincrement=True,
)

# The e-mail or portfolio that an exhibit came out of. `depth` counts the containers around it.
attachments = Table(
    "attachments",
    metadata,
    Column("exhibit_id", ForeignKey("exhibits.id", ondelete="CASCADE"), primary_key=True),
    Column("container_id", ForeignKey("exhibits.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("depth", Integer, nullable=False),
)

# What was asked for, shared by all the jobs of one submission. See `Plan`.
plans = Table("plans", metadata, Column("id", String(32), primary_key=True), Column("plan", JSON, nullable=False))

# `rank` is a job's score, or -1 without one. Screening an exhibit again adds a job; the one whose outcome stands for
# the exhibit `is_current`. An `isolated` job runs one step at a time, after a crash.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("exhibit_id", ForeignKey("exhibits.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("case_id", ForeignKey("cases.id", ondelete="CASCADE"), nullable=False),
    Column("plan_id", ForeignKey("plans.id"), nullable=False),
    Column("is_current", Boolean, nullable=False, default=True),
    Column("state", String(16), nullable=False),
    Column("priority", Integer, nullable=False),
    Column("next_step", String(64)),
    Column("ready_at", Double, nullable=False, default=now()),
    Column("isolated", Boolean, nullable=False, default=False),
    Column("lease", String(32)),
    Column("lease_until", Double),
    Column("worker", SafeText),
    Column("kind", SafeText),
    Column("family", SafeText),
    Column("verdict", String(16)),
    Column("score", Double),
    Column("rank", Double, nullable=False, default=-1),
    Column("error", SafeText),
    created_at(),
    Column("finished_at", Double),
    Column("unreadable", Boolean, nullable=False, server_default=false()),
    CheckConstraint("state IN ('queued', 'running', 'done', 'failed', 'cancelled')", name="state"),
    CheckConstraint("(state = 'running') = (lease IS NOT NULL)", name="leased_while_running"),
    CheckConstraint("(state IN ('queued', 'running')) = (next_step IS NOT NULL)", name="lane_while_open"),
    CheckConstraint("state IN ('queued', 'running') OR (verdict IS NULL) <> (error IS NULL)", name="one_outcome"),
    Index("ix_jobs_case_rank", "case_id", "rank", "id"),
    partial_index("ix_jobs_latest", "exhibit_id", where="is_current", unique=True),
    partial_index("ix_jobs_queued", "next_step", "priority", "id", where="state = 'queued'"),
    partial_index("ix_jobs_running", "lease_until", where="state = 'running'"),
    # It also holds what the worklist filters by, so that a filter which little fits reads no rows.
    partial_index("ix_jobs_rank", "rank", "id", "verdict", "state", "kind", "family", "is_current", where="is_current"),
    partial_index("ix_jobs_finished", "finished_at", where="finished_at IS NOT NULL"),
    sqlite_autoincrement=True,
)

# `key` hashes all that decides a result. `pages` lists each picture's score and model, or for routing its kind.
results = Table(
    "results",
    metadata,
    Column("key", Hash, primary_key=True),
    Column("owner", SafeText, nullable=False),
    Column("sha256", Hash, nullable=False, index=True),
    Column("analyzer", String(64), nullable=False),
    Column("version", SafeText, nullable=False),
    Column("decoder", SafeText, nullable=False),
    Column("model", SafeText),
    Column("settings", JSON, nullable=False),
    Column("score", Double),
    Column("pages", JSON, nullable=False),
    Column("findings", JSON, nullable=False),
    created_at(),
)

steps = Table(
    "steps",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("name", String(64), primary_key=True),
    Column("deciding", Boolean, nullable=False),
    Column("judges_pixels", Boolean, nullable=False),
    Column("kinds", JSON, nullable=False),
    Column("state", String(16), nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("error", SafeText),
    Column("result_key", ForeignKey("results.key"), index=True),
    CheckConstraint("state IN ('queued', 'done', 'failed')", name="state"),
    CheckConstraint("(state = 'done') = (result_key IS NOT NULL)", name="result_when_done"),
    partial_index("ix_steps_failed", "job_id", where="state = 'failed'"),
)


def _picture_key() -> list[Column[Any]]:
    return [
        Column("result_key", ForeignKey("results.key", ondelete="CASCADE"), primary_key=True),
        Column("page", Integer, primary_key=True),
        Column("part", Integer, primary_key=True),
    ]


# `png` is stretched over `box`. A result's own map has the empty `name`, and its views have theirs.
maps = Table(
    "maps",
    metadata,
    *_picture_key(),
    Column("name", SafeText, primary_key=True),
    Column("box", JSON, nullable=False),
    Column("png", LargeBinary, nullable=False),
)

# `vector` is little-endian float64.
features = Table("features", metadata, *_picture_key(), Column("vector", LargeBinary, nullable=False))

# What extractors computed, as compressed JSON. `extractor` hashes their versions and the decoders'. A row belongs
# to a routing result of its file, and is erased with it.
extracts = Table(
    "extracts",
    metadata,
    Column("result_key", ForeignKey("results.key", ondelete="CASCADE"), primary_key=True),
    Column("extractor", String(64), primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

# Ties a result's finding, by its index, to an earlier exhibit. All that is known of the other exhibit is in this row,
# so erasing it leaves nothing behind. `places` holds each side's page, box and transform onto the other.
links = Table(
    "links",
    metadata,
    Column("result_key", ForeignKey("results.key", ondelete="CASCADE"), primary_key=True),
    Column("finding", Integer, primary_key=True),
    Column("other_id", ForeignKey("exhibits.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("relation", String(16), nullable=False),
    Column("places", JSON, nullable=False),
)

# `family` is empty for a model of no family. `hash` and `personal` name files; models of one `enrolment` were
# learnt from the same pages.
models = Table(
    "models",
    metadata,
    Column("id", Id, primary_key=True),
    Column("hash", Hash, nullable=False, unique=True),
    Column("analyzer", String(64), nullable=False),
    Column("family", SafeText, nullable=False),
    Column("personal", Hash),
    Column("enrolment", Hash),
    Column("card", JSON, nullable=False),
    Column("active", Boolean, nullable=False),
    created_at(),
    partial_index("ix_models_active", "analyzer", "family", where="active", unique=True),
)

enrolled = Table(
    "enrolled",
    metadata,
    Column("family", SafeText, primary_key=True),
    Column("enrolment", Hash, primary_key=True),
    Column("sha256", Hash, primary_key=True, index=True),
    Column("name", SafeText, nullable=False),
)

# `offers` lists the worker's analyzers, and `step_names` the steps that it takes.
workers = Table(
    "workers",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("concurrency", Integer, nullable=False),
    Column("offers", JSON, nullable=False),
    Column("step_names", JSON, nullable=False),
    Column("stopped", Boolean, nullable=False),
    Column("seen_at", Double, nullable=False),
)

# Append-only: the migration adds triggers that refuse any update or deletion.
audit = Table(
    "audit",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("at", String(32), nullable=False),
    Column("actor", SafeText, nullable=False),
    Column("action", String(64), nullable=False),
    Column("subject", SafeText, nullable=False, index=True),
    Column("detail", JSON, nullable=False),
    Column("hash", Hash, nullable=False),
)
