"""Adds declared facts, passwords and decisions on cases, and compares the institution's own uploads as one."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_BUCKET_BITS, _SPACE_BITS = 20, 43
_AT_ONCE = 5000
# Cases do not say in which role they were sent. A name counts as the institution's if it is no submitter's today.
_STAFF = """
    SELECT CASE WHEN removals IS NULL THEN accounts.name ELSE accounts.name || ' (' || (removals + 1) || ')' END
    FROM (SELECT name, role FROM users UNION SELECT name, role FROM tokens) AS accounts
    LEFT JOIN removed_users ON removed_users.name = accounts.name
    GROUP BY accounts.name, removals HAVING max(role) <> 'submitter'
"""


def upgrade() -> None:
    op.add_column("cases", sa.Column("declared", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("cases", sa.Column("in_house", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("exhibits", sa.Column("password", sa.Text()))
    op.add_column("fingerprints", sa.Column("stand_in", _ID))
    _partial_index("ix_fingerprints_stand_in", "fingerprints", "stand_in", "stand_in IS NOT NULL")
    op.add_column("reviews", sa.Column("verdict", sa.String(16)))
    op.add_column("reviews", sa.Column("evidence", sa.String(32)))
    op.execute("UPDATE reviews SET verdict = (SELECT verdict FROM jobs WHERE jobs.id = reviews.job_id)")
    case = sa.ForeignKey("cases.id", ondelete="CASCADE", name="fk_case_reviews_case_id")
    op.create_table(
        "case_reviews",
        sa.Column("id", _ID, nullable=False),
        sa.Column("case_id", _ID, case, nullable=False),
        sa.Column("standing", sa.Boolean(), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("decision", sa.String(16), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("salt", sa.String(32), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("verdict", sa.String(16)),
        sa.Column("evidence", sa.String(32)),
        sa.PrimaryKeyConstraint("id", name="pk_case_reviews"),
    )
    op.create_index("ix_case_reviews_case_id", "case_reviews", ["case_id"])
    _partial_index("ix_case_reviews_standing", "case_reviews", "case_id", "standing", unique=True)
    op.execute(f"UPDATE cases SET in_house = true WHERE owner IN ({_STAFF})")
    _merge_indexes(op.get_bind())


def _partial_index(name: str, table: str, column: str, where: str, unique: bool = False) -> None:
    op.create_index(name, table, [column], unique=unique, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def _merge_indexes(connection: sa.Connection) -> None:
    """Moves each reviewer's and admin's fingerprints into the command line's space."""
    made_by = (
        "SELECT DISTINCT owner, analyzer, version FROM results WHERE owner IN (SELECT owner FROM cases WHERE in_house)"
    )
    for owner, analyzer, version in connection.execute(sa.text(made_by)).all():
        old, new = _space(owner, analyzer, version), _space("local", analyzer, version)
        connection.execute(sa.text("UPDATE fingerprints SET space = :new WHERE space = :old"), {"old": old, "new": new})
        span = {"first": old << _BUCKET_BITS, "last": (old + 1 << _BUCKET_BITS) - 1}
        held = f"SELECT id FROM fingerprint_buckets WHERE id BETWEEN :first AND :last LIMIT {_AT_ONCE}"
        take = sa.text(f"DELETE FROM fingerprint_buckets WHERE id IN ({held}) RETURNING id, entries")
        blob = sa.LargeBinary().compile(connection.dialect)
        put = sa.text(
            "INSERT INTO fingerprint_buckets (id, entries) VALUES (:id, :entries) ON CONFLICT (id) "
            f"DO UPDATE SET entries = CAST(fingerprint_buckets.entries || excluded.entries AS {blob})"
        )
        while taken := connection.execute(take, span).all():
            moved = [{"id": id + (new - old << _BUCKET_BITS), "entries": entries} for id, entries in taken]
            connection.execute(put, moved)


def _space(*names: str) -> int:
    return int(hashlib.sha256(json.dumps(names).encode()).hexdigest()[:15], 16) % (1 << _SPACE_BITS)
