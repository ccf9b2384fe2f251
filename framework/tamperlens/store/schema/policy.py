"""The tables of the institution's rules and calibration, and of the alarms that stand under them."""

from sqlalchemy import Column, ForeignKey, Index, Integer, String, Table

from tamperlens.store.schema.common import SafeText, created_at, metadata

# `kind` is "rules", whose `body` is TOML, or "calibration", whose `body` is JSON. The highest version is in force.
policies = Table(
    "policies",
    metadata,
    Column("kind", String(16), primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("body", SafeText, nullable=False),
    Column("actor", SafeText, nullable=False),
    created_at(),
)

# The cues whose findings make a job suspicious. `cue` is empty for findings that name none.
alarms = Table(
    "alarms",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("analyzer", String(64), primary_key=True),
    Column("cue", SafeText, primary_key=True),
    Index("ix_alarms_cue_job_id", "cue", "job_id"),
)
