"""The tables of reviewers' work."""

from __future__ import annotations

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    String,
    Table,
)

from tamperlens.store.schema.common import Id, SafeText, created_at, metadata, partial_index

# Only a job's newest review is `standing`. `salt` keeps the audit trail's seal of a note from revealing it.
reviews = Table(
    "reviews",
    metadata,
    Column("id", Id, primary_key=True),
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("standing", Boolean, nullable=False),
    Column("reviewer", SafeText, nullable=False),
    Column("decision", String(16), nullable=False),
    Column("note", SafeText, nullable=False),
    Column("salt", String(32), nullable=False),
    created_at(),
    partial_index("ix_reviews_standing", "job_id", "decision", where="standing", unique=True),
)

# The file that each reviewer is looking at.
open_exhibits = Table(
    "open_exhibits",
    metadata,
    Column("reviewer", SafeText, primary_key=True),
    Column("exhibit_id", ForeignKey("exhibits.id", ondelete="CASCADE"), nullable=False),
    Column("expires_at", Double, nullable=False),
)
