"""Adds facts, jobs that judge a whole case, and the findings and index of those."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.execute("ALTER TABLE steps RENAME COLUMN judges_pixels TO clears_pages")
    _allow_jobs_without_an_exhibit()
    op.add_column("cases", sa.Column("score", sa.Double()))
    op.add_column("cases", sa.Column("unchecked", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("cases", sa.Column("stale", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute(
        "UPDATE cases SET score = (SELECT max(score) FROM jobs WHERE case_id = cases.id AND is_current) "
        "WHERE open_jobs = 0"
    )
    op.create_index("ix_cases_verdict_id", "cases", ["verdict", "id"])
    op.create_table(
        "facts",
        _reference("facts", "result_key", "results.key", sa.String(64)),
        sa.Column("texts", sa.JSON(), nullable=False),
        sa.Column("frames", sa.Text(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("result_key", name="pk_facts"),
    )
    op.create_table(
        "case_results",
        _reference("case_results", "case_id", "cases.id"),
        sa.Column("analyzer", sa.String(64), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("deciding", sa.Boolean(), nullable=False),
        sa.Column("unchecked", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("case_id", "analyzer", name="pk_case_results"),
    )
    op.create_table(
        "case_findings",
        sa.Column("id", _ID, nullable=False),
        _reference("case_findings", "case_id", "cases.id"),
        sa.Column("analyzer", sa.String(64), nullable=False),
        sa.Column("cue", sa.Text()),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("agrees", sa.Boolean(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("values", sa.JSON(), nullable=False),
        sa.Column("ask", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_case_findings"),
    )
    op.create_table(
        "case_places",
        _reference("case_places", "finding_id", "case_findings.id"),
        sa.Column("position", sa.Integer(), nullable=False),
        _reference("case_places", "exhibit_id", "exhibits.id", ondelete=None),
        sa.Column("page", sa.Integer(), nullable=False),
        sa.Column("box", sa.JSON()),
        sa.PrimaryKeyConstraint("finding_id", "position", name="pk_case_places"),
    )
    op.create_table(
        "case_keys",
        sa.Column("key", sa.BigInteger(), nullable=False),
        sa.Column("case_id", sa.BigInteger(), nullable=False),
        _reference("case_keys", "exhibit_id", "exhibits.id"),
        sa.Column("analyzer", sa.BigInteger(), nullable=False),
        sa.Column("party", sa.BigInteger(), nullable=False),
        sa.Column("followed_up", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("key", "case_id", "exhibit_id", name="pk_case_keys"),
        sqlite_with_rowid=False,
    )
    for table, column in (("case_findings", "case_id"), ("case_places", "exhibit_id"), ("case_keys", "exhibit_id")):
        op.create_index(f"ix_{table}_{column}", table, [column])


def _reference(
    table: str, column: str, target: str, kind: sa.types.TypeEngine = _ID, ondelete: str | None = "CASCADE"
) -> sa.Column:
    return sa.Column(
        column, kind, sa.ForeignKey(target, ondelete=ondelete, name=f"fk_{table}_{column}"), nullable=False
    )


def _allow_jobs_without_an_exhibit() -> None:
    """SQLite copies the table, and would then give the ids of erased jobs to new ones."""
    connection = op.get_bind()
    copied = connection.dialect.name == "sqlite"
    last_id = copied and connection.scalar(sa.text("SELECT seq FROM sqlite_sequence WHERE name = 'jobs'"))
    with op.batch_alter_table("jobs", table_kwargs={"sqlite_autoincrement": True}) as jobs:
        jobs.alter_column("exhibit_id", existing_type=_ID, nullable=True)
    if last_id:
        op.execute("DELETE FROM sqlite_sequence WHERE name = 'jobs'")
        op.execute(f"INSERT INTO sqlite_sequence (name, seq) VALUES ('jobs', {int(last_id)})")
    where = sa.text("exhibit_id IS NULL")
    op.create_index("ix_jobs_case_step", "jobs", ["case_id"], unique=True, sqlite_where=where, postgresql_where=where)
