"""The tables of cases and their exhibits."""

from __future__ import annotations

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
    String,
    Table,
    UniqueConstraint,
    false,
)

from tamperlens.store.schema.common import Hash, Id, SafeText, created_at, metadata, partial_index

LOCAL = "local"
"""The owner of cases that came from the command line or from Python."""

REFERENCE_LENGTH = 500
"""Of a case's reference or party. PostgreSQL indexes at most 2,704 bytes."""

# `public_id` is random, so that an id tells nothing of other submitters' cases. A case is `cancelled` when it
# ended with some file's newest job cancelled, and `in_house` when a reviewer or an admin opened it. `declared` is what
# the claim or application says. It is `stale` when that or its files have changed since its step was last queued.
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
    Column("declared", JSON, nullable=False, server_default="{}"),
    Column("in_house", Boolean, nullable=False, server_default=false()),
    Column("score", Double),
    Column("unchecked", JSON, nullable=False, server_default="[]"),
    Column("stale", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("owner", "idempotency_key"),
    CheckConstraint("open_jobs >= 0", name="open_jobs"),
    Index("ix_cases_owner_id", "owner", "id"),
    Index("ix_cases_verdict_id", "verdict", "id"),
    partial_index("ix_cases_open", "owner", where="open_jobs > 0"),
    sqlite_autoincrement=True,
)

# `file_key` hashes the name and the content, so a file sent to its case again is known. A file that could not
# even be stored has no `sha256`. `password` opens a locked PDF, and must reach no record, log or message.
exhibits = Table(
    "exhibits",
    metadata,
    Column("id", Id, primary_key=True),
    Column("public_id", String(32), nullable=False, unique=True),
    Column("case_id", ForeignKey("cases.id", ondelete="CASCADE"), nullable=False),
    Column("name", SafeText, nullable=False),
    Column("sha256", Hash, index=True),
    Column("size", BigInteger),
    Column("fingerprint", String(32), nullable=False, key="file_key"),
    created_at(),
    Column("password", SafeText),
    UniqueConstraint("case_id", "file_key"),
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

# `location` hashes the case and the place that an exhibit was read from, however its path was spelled. `watch` adds
# the hashes by which it knows a file that was renamed (`arrival`), and one that has grown (`place`).
origins = Table(
    "origins",
    metadata,
    Column("exhibit_id", ForeignKey("exhibits.id", ondelete="CASCADE"), primary_key=True),
    Column("location", String(32), nullable=False, index=True),
    Column("arrival", String(32)),
    Column("place", String(32)),
    partial_index("ix_origins_arrival", "arrival", where="arrival IS NOT NULL"),
    partial_index("ix_origins_place", "place", where="place IS NOT NULL"),
)

# Hashes of what `watch` has taken. They outlive a case, so that a restart cannot undo its erasure.
watched = Table("watched", metadata, Column("hash", String(32), primary_key=True))
