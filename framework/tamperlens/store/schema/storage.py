"""The tables that track files on their way into the file storage."""

from __future__ import annotations

from sqlalchemy import (
    Column,
    Double,
    ForeignKey,
    String,
    Table,
)

from tamperlens.store.schema.common import Hash, metadata

# One row. Its random id also marks the file storage, so that an unmounted or mistaken one is noticed.
installation = Table("installation", metadata, Column("id", String(32), primary_key=True))

# A group of files that some process is storing. It renews `alive_until` for as long as it lives.
deposits = Table(
    "deposits",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("collection", String(16), nullable=False),
    Column("alive_until", Double, nullable=False),
)

# Committed before the file's first byte is written, and deleted once a case or a model names the file.
deposited_files = Table(
    "deposited_files",
    metadata,
    Column("deposit_id", ForeignKey("deposits.id", ondelete="CASCADE"), primary_key=True),
    Column("sha256", Hash, primary_key=True),
)
