"""The tables of accounts, reviews, previews and webhooks."""

from sqlalchemy import Boolean, CheckConstraint, Column, Double, ForeignKey, Integer, LargeBinary, String, Table

from tamperlens.api.errors import WrongCall
from tamperlens.store.schema import Hash, Id, SafeText, created_at, metadata, now, partial_index


class Missing(WrongCall):
    """The thing asked for does not exist, or belongs to somebody else."""


class Conflict(WrongCall):
    """The request was made for a state of things that has changed since."""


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

# A cache, kept apart by `owner` so that a quick answer does not tell one submitter of another's file.
previews = Table(
    "previews",
    metadata,
    Column("sha256", Hash, primary_key=True),
    Column("owner", SafeText, primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("side", Integer, primary_key=True),
    Column("created_at", Double, nullable=False, default=now(), index=True),
    Column("jpeg", LargeBinary, nullable=False),
    Column("cutout", String(32), primary_key=True, server_default=""),
)

# With an `owner`, a webhook hears only of that submitter's cases.
webhooks = Table(
    "webhooks",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("url", SafeText, nullable=False),
    Column("secret", SafeText, nullable=False),
    Column("owner", SafeText),
    created_at(),
)

# What a webhook or a plugin has yet to be told. `due_at` is null once the attempts are spent.
outbox = Table(
    "outbox",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("case_id", ForeignKey("cases.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("webhook_id", ForeignKey("webhooks.id", ondelete="CASCADE")),
    Column("plugin", SafeText),
    Column("attempts", Integer, nullable=False, default=0),
    Column("error", SafeText),
    Column("due_at", Double, default=now(), index=True),
    CheckConstraint("(webhook_id IS NULL) <> (plugin IS NULL)", name="one_listener"),
)
