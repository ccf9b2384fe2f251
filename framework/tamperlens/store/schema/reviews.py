"""The tables of reviewers' work."""

from __future__ import annotations

from typing import Any

from sqlalchemy import Boolean, Column, Double, ForeignKey, String, Table

from tamperlens.store.schema.common import Id, SafeText, created_at, metadata, partial_index


def _decision() -> list[Column[Any]]:
    """Only the newest review is `standing`, and only while the `verdict` and the hash of the `evidence` stay the same.

    `salt` keeps the audit trail's seal of a note from revealing it.
    """
    return [
        Column("standing", Boolean, nullable=False),
        Column("reviewer", SafeText, nullable=False),
        Column("decision", String(16), nullable=False),
        Column("note", SafeText, nullable=False),
        Column("salt", String(32), nullable=False),
        created_at(),
        Column("verdict", String(16)),
        Column("evidence", String(32)),
    ]


reviews = Table(
    "reviews",
    metadata,
    Column("id", Id, primary_key=True),
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, index=True),
    *_decision(),
    partial_index("ix_reviews_standing", "job_id", "decision", where="standing", unique=True),
)

case_reviews = Table(
    "case_reviews",
    metadata,
    Column("id", Id, primary_key=True),
    Column("case_id", ForeignKey("cases.id", ondelete="CASCADE"), nullable=False, index=True),
    *_decision(),
    partial_index("ix_case_reviews_standing", "case_id", where="standing", unique=True),
)

# The file that each reviewer is looking at.
open_exhibits = Table(
    "open_exhibits",
    metadata,
    Column("reviewer", SafeText, primary_key=True),
    Column("exhibit_id", ForeignKey("exhibits.id", ondelete="CASCADE"), nullable=False),
    Column("expires_at", Double, nullable=False),
)
