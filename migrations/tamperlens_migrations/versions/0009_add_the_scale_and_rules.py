"""Adds rarities, rules and calibrations, and lists the cues behind each suspicious verdict."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_AT_ONCE = 2000


def upgrade() -> None:
    op.add_column("jobs", sa.Column("rarity", sa.BigInteger()))
    op.add_column("jobs", sa.Column("ruling", sa.JSON()))
    op.add_column("case_findings", sa.Column("rule", sa.Text()))
    op.add_column("case_findings", sa.Column("then", sa.String(8)))
    op.create_table(
        "policies",
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "version", name="pk_policies"),
    )
    alarms = op.create_table(
        "alarms",
        sa.Column("job_id", _ID, sa.ForeignKey("jobs.id", ondelete="CASCADE", name="fk_alarms_job_id"), nullable=False),
        sa.Column("analyzer", sa.String(64), nullable=False),
        sa.Column("cue", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "analyzer", "cue", name="pk_alarms"),
    )
    op.create_index("ix_alarms_cue_job_id", "alarms", ["cue", "job_id"])
    _list_alarms(op.get_bind(), alarms)


def _list_alarms(connection: sa.Connection, alarms: sa.Table) -> None:
    some_jobs = sa.text(f"SELECT id FROM jobs WHERE verdict = 'suspicious' AND id > :last ORDER BY id LIMIT {_AT_ONCE}")
    flagged = sa.text(
        "SELECT job_id, name, findings FROM steps JOIN results ON results.key = steps.result_key "
        "WHERE job_id IN :ids AND deciding AND score >= 0.5"
    ).bindparams(sa.bindparam("ids", expanding=True))
    ids = [0]
    while ids := list(connection.scalars(some_jobs, {"last": ids[-1]})):
        rows = [
            {"job_id": job, "analyzer": analyzer, "cue": cue}
            for job, analyzer, findings in connection.execute(flagged.columns(findings=sa.JSON), {"ids": ids})
            for cue in {finding["cue"] or "" for finding in findings if not finding["note"]} or {""}
        ]
        if rows:
            connection.execute(alarms.insert(), rows)
