"""The tables that tie the file storage to this database, and track files on their way into it."""

from __future__ import annotations

from sqlalchemy import Column, Double, ForeignKey, String, Table

from tamperlens.store.schema.common import Hash, metadata

# One row. Its random id is part of the file storage's mark.
installation = Table("installation", metadata, Column("id", String(32), primary_key=True))

# Files that were in the storage when this database became its owner, and that it did not name.
inherited_files = Table(
    "inherited_files",
    metadata,
    Column("collection", String(16), primary_key=True),
    Column("sha256", Hash, primary_key=True),
)

# A group of files that some process is storing. It renews `alive_until` for as long as it lives.
writes = Table(
    "pending_writes",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("collection", String(16), nullable=False),
    Column("alive_until", Double, nullable=False),
)

# Committed before the file's first byte is written, and deleted once a case or a model names the file.
pending_files = Table(
    "pending_files",
    metadata,
    Column("write_id", ForeignKey("pending_writes.id", ondelete="CASCADE"), primary_key=True),
    Column("sha256", Hash, primary_key=True),
)
