"""The tables of models, and of families' versions with their enrolled pages."""

from __future__ import annotations

from sqlalchemy import JSON, Boolean, Column, ForeignKeyConstraint, Integer, String, Table, UniqueConstraint

from tamperlens.store.schema.common import Hash, Id, SafeText, created_at, metadata, partial_index

# A version is some pages and the models learnt from them. A change starts from the one that `is_current`, whose models
# are all active unless the family is deactivated.
family_versions = Table(
    "family_versions",
    metadata,
    Column("family", SafeText, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("is_current", Boolean, nullable=False),
    created_at(),
    partial_index("ix_family_versions_current", "family", where="is_current", unique=True),
)


def _of_a_version() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["family", "version"], ["family_versions.family", "family_versions.number"])


# `hash` and `personal` name files. A model of no family has an empty `family` and no `version`. One that several
# versions share has a row for each.
models = Table(
    "models",
    metadata,
    Column("id", Id, primary_key=True),
    Column("hash", Hash, nullable=False, index=True),
    Column("analyzer", String(64), nullable=False),
    Column("family", SafeText, nullable=False),
    Column("version", Integer),
    Column("personal", Hash),
    Column("card", JSON, nullable=False),
    Column("active", Boolean, nullable=False),
    created_at(),
    _of_a_version(),
    UniqueConstraint("family", "version", "analyzer"),
    partial_index("ix_models_active", "analyzer", "family", where="active", unique=True),
)

enrolled = Table(
    "enrolled",
    metadata,
    Column("family", SafeText, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("sha256", Hash, primary_key=True, index=True),
    Column("name", SafeText, nullable=False),
    _of_a_version(),
)
