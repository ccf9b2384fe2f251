"""The tables of model versions and enrolled pages."""

from __future__ import annotations

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    String,
    Table,
)

from tamperlens.store.schema.common import Hash, Id, SafeText, created_at, metadata, partial_index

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
