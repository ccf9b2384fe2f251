"""Adds parties, attachments, links between exhibits and stored extracts, and gives four columns plainer names."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    # Both databases carry a renamed column into its indexes and constraints, with no copy of the table.
    for table, old, new in (
        ("jobs", "lane", "next_step"),
        ("jobs", "singly", "isolated"),
        ("jobs", "latest", "is_current"),
        ("workers", "lanes", "step_names"),
    ):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")
    op.add_column("cases", sa.Column("party", sa.Text()))
    op.add_column("cases", sa.Column("cancelled", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("jobs", sa.Column("unreadable", sa.Boolean(), nullable=False, server_default=sa.false()))
    _mark_cancelled_cases_and_unreadable_files()
    op.create_table(
        "attachments",
        _reference("attachments", "exhibit_id", "exhibits.id"),
        _reference("attachments", "container_id", "exhibits.id"),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("exhibit_id", name="pk_attachments"),
    )
    op.create_table(
        "links",
        _reference("links", "result_key", "results.key", sa.String(64)),
        sa.Column("finding", sa.Integer(), nullable=False),
        _reference("links", "other_id", "exhibits.id"),
        sa.Column("relation", sa.String(16), nullable=False),
        sa.Column("places", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("result_key", "finding", name="pk_links"),
    )
    op.create_table(
        "extracts",
        _reference("extracts", "result_key", "results.key", sa.String(64)),
        sa.Column("extractor", sa.String(64), nullable=False),
        sa.Column("page", sa.Integer(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("result_key", "extractor", "page", "part", name="pk_extracts"),
    )
    op.create_index("ix_attachments_container_id", "attachments", ["container_id"])
    op.create_index("ix_links_other_id", "links", ["other_id"])
    _restore_displaced_screenings()


def _reference(table: str, column: str, target: str, kind: sa.types.TypeEngine = _ID) -> sa.Column:
    return sa.Column(
        column, kind, sa.ForeignKey(target, ondelete="CASCADE", name=f"fk_{table}_{column}"), nullable=False
    )


def _mark_cancelled_cases_and_unreadable_files() -> None:
    op.execute(
        "UPDATE cases SET cancelled = true WHERE open_jobs = 0 "
        "AND id IN (SELECT case_id FROM jobs WHERE is_current AND state = 'cancelled')"
    )
    # Only a refusal ends routing at its first attempt, apart from a step that no worker offered.
    op.execute(
        "UPDATE jobs SET unreadable = true WHERE state = 'failed' AND error NOT LIKE 'No worker offered%' "
        "AND id IN (SELECT job_id FROM steps WHERE name = 'routing' AND state = 'failed' AND attempts = 1)"
    )


def _restore_displaced_screenings() -> None:
    """A job that is open or cancelled no longer hides the exhibit's last finished screening."""
    connection = op.get_bind()
    displaced = connection.execute(
        sa.text(
            "SELECT newer.id AS newer, max(older.id) AS older, newer.case_id FROM jobs newer "
            "JOIN jobs older ON older.exhibit_id = newer.exhibit_id AND older.state = 'done' "
            "WHERE newer.is_current AND newer.state IN ('queued', 'running', 'cancelled') "
            "GROUP BY newer.id, newer.case_id"
        )
    ).all()
    for statement in (
        "UPDATE jobs SET is_current = false WHERE id = :newer",
        "UPDATE jobs SET is_current = true WHERE id = :older",
        "UPDATE cases SET verdict = 'suspicious' WHERE id = :case_id AND open_jobs = 0 "
        "AND EXISTS (SELECT 1 FROM jobs WHERE id = :older AND verdict = 'suspicious')",
    ):
        if displaced:
            connection.execute(sa.text(statement), [row._asdict() for row in displaced])
