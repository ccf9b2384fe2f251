"""The tables of accounts and their webhooks."""

from __future__ import annotations

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Integer,
    String,
    Table,
    false,
)

from tamperlens.store.schema.common import Hash, Id, SafeText, created_at, metadata

users = Table(
    "users",
    metadata,
    Column("name", SafeText, primary_key=True),
    Column("role", String(16), nullable=False),
    Column("password_hash", SafeText, nullable=False),
    created_at(),
)

# How often a user of each name was removed. The next account of that name gets a new owner, and none of their cases.
removed_users = Table(
    "removed_users",
    metadata,
    Column("name", SafeText, primary_key=True),
    Column("removals", Integer, nullable=False),
)

# Tokens of one `name` own the same cases, so that a token can be replaced. A revoked token's row is deleted.
tokens = Table(
    "tokens",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("name", SafeText, nullable=False),
    Column("role", String(16), nullable=False),
    Column("hash", Hash, nullable=False, unique=True),
    created_at(),
)

# A browser's session ends with the user or the token that began it.
sessions = Table(
    "sessions",
    metadata,
    Column("hash", Hash, primary_key=True),
    Column("user_name", ForeignKey("users.name", ondelete="CASCADE")),
    Column("token_id", ForeignKey("tokens.id", ondelete="CASCADE")),
    Column("expires_at", Double, nullable=False),
    CheckConstraint("(user_name IS NULL) <> (token_id IS NULL)", name="one_origin"),
)

# Attempts that have not succeeded. The name is hashed, since people type passwords into the wrong field.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name_hash", Hash, nullable=False),
    Column("address", SafeText, nullable=False),
    created_at(),
)

# With an `owner`, a webhook hears only of that submitter's cases. Without `decisions`, only that they finish.
webhooks = Table(
    "webhooks",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("url", SafeText, nullable=False),
    Column("secret", SafeText, nullable=False),
    Column("owner", SafeText),
    created_at(),
    Column("decisions", Boolean, nullable=False, server_default=false()),
)
