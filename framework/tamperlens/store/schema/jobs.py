"""The tables of the queue."""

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
    false,
)

from tamperlens.store.schema.common import Id, SafeText, created_at, metadata, now, partial_index

# What was asked for, shared by all the jobs of one submission. See `Plan`.
plans = Table("plans", metadata, Column("id", String(32), primary_key=True), Column("plan", JSON, nullable=False))

# `rank` is a job's score, or -1 without one. Screening an exhibit again adds a job; the one whose outcome stands for
# the exhibit `is_current`. An `isolated` job runs one step at a time, after a crash. A job with no exhibit runs a
# case's analyzers. It is never current, and its row stays only while it is open, failed or cancelled.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("exhibit_id", ForeignKey("exhibits.id", ondelete="CASCADE"), index=True),
    Column("case_id", ForeignKey("cases.id", ondelete="CASCADE"), nullable=False),
    Column("plan_id", ForeignKey("plans.id"), nullable=False),
    Column("is_current", Boolean, nullable=False, default=True),
    Column("state", String(16), nullable=False),
    Column("priority", Integer, nullable=False),
    Column("next_step", String(64)),
    Column("ready_at", Double, nullable=False, default=now()),
    Column("isolated", Boolean, nullable=False, default=False),
    Column("lease", String(32)),
    Column("lease_until", Double),
    Column("worker", SafeText),
    Column("kind", SafeText),
    Column("family", SafeText),
    Column("verdict", String(16)),
    Column("score", Double),
    Column("rank", Double, nullable=False, default=-1),
    Column("error", SafeText),
    created_at(),
    Column("finished_at", Double),
    Column("unreadable", Boolean, nullable=False, server_default=false()),
    Column("rarity", BigInteger),
    Column("ruling", JSON(none_as_null=True)),
    CheckConstraint("state IN ('queued', 'running', 'done', 'failed', 'cancelled')", name="state"),
    CheckConstraint("(state = 'running') = (lease IS NOT NULL)", name="leased_while_running"),
    CheckConstraint("(state IN ('queued', 'running')) = (next_step IS NOT NULL)", name="lane_while_open"),
    CheckConstraint("state IN ('queued', 'running') OR (verdict IS NULL) <> (error IS NULL)", name="one_outcome"),
    Index("ix_jobs_case_rank", "case_id", "rank", "id"),
    partial_index("ix_jobs_latest", "exhibit_id", where="is_current", unique=True),
    partial_index("ix_jobs_case_step", "case_id", where="exhibit_id IS NULL", unique=True),
    partial_index("ix_jobs_queued", "next_step", "priority", "id", where="state = 'queued'"),
    partial_index("ix_jobs_running", "lease_until", where="state = 'running'"),
    # It also holds what the worklist filters by, so that a filter which little fits reads no rows.
    partial_index("ix_jobs_rank", "rank", "id", "verdict", "state", "kind", "family", "is_current", where="is_current"),
    partial_index("ix_jobs_finished", "finished_at", where="finished_at IS NOT NULL"),
    sqlite_autoincrement=True,
)

steps = Table(
    "steps",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("name", String(64), primary_key=True),
    Column("deciding", Boolean, nullable=False),
    Column("clears_pages", Boolean, nullable=False),
    Column("kinds", JSON, nullable=False),
    Column("state", String(16), nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("error", SafeText),
    Column("result_key", ForeignKey("results.key"), index=True),
    CheckConstraint("state IN ('queued', 'done', 'failed')", name="state"),
    CheckConstraint("(state = 'done') = (result_key IS NOT NULL)", name="result_when_done"),
    partial_index("ix_steps_failed", "job_id", where="state = 'failed'"),
)

# `offers` lists the worker's analyzers, and `step_names` the steps that it takes.
workers = Table(
    "workers",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("concurrency", Integer, nullable=False),
    Column("offers", JSON, nullable=False),
    Column("step_names", JSON, nullable=False),
    Column("stopped", Boolean, nullable=False),
    Column("seen_at", Double, nullable=False),
)

# What a webhook or a plugin has yet to be told: of a `decision`, or else that the case has finished. `due_at` is null
# once the attempts are spent.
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
    Column("decision", JSON(none_as_null=True)),
    CheckConstraint("(webhook_id IS NULL) <> (plugin IS NULL)", name="one_listener"),
)
