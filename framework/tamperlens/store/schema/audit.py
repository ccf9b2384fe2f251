"""The table of the audit trail."""

from __future__ import annotations

from sqlalchemy import (
    JSON,
    Column,
    String,
    Table,
)

from tamperlens.store.schema.common import Hash, Id, SafeText, metadata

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
