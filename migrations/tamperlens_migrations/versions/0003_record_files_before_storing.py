"""Records files before they are stored, where each exhibit came from, and what `watch` has taken."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    installation = op.create_table(
        "installation",
        sa.Column("id", sa.String(32), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_installation"),
    )
    op.bulk_insert(installation, [{"id": uuid.uuid4().hex}])
    op.create_table(
        "deposits",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("collection", sa.String(16), nullable=False),
        sa.Column("alive_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_deposits"),
    )
    op.create_table(
        "deposited_files",
        sa.Column("deposit_id", sa.String(32), nullable=False),
        sa.Column("sha256", sa.String(64), nullable=False),
        sa.ForeignKeyConstraint(["deposit_id"], ["deposits.id"], "fk_deposited_files_deposit_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("deposit_id", "sha256", name="pk_deposited_files"),
    )
    op.create_table(
        "origins",
        sa.Column("exhibit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("location", sa.String(32), nullable=False),
        sa.Column("arrival", sa.String(32)),
        sa.Column("place", sa.String(32)),
        sa.ForeignKeyConstraint(["exhibit_id"], ["exhibits.id"], "fk_origins_exhibit_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("exhibit_id", name="pk_origins"),
    )
    op.create_index("ix_origins_location", "origins", ["location"])
    for column in ("arrival", "place"):
        where = sa.text(f"{column} IS NOT NULL")
        op.create_index(f"ix_origins_{column}", "origins", [column], sqlite_where=where, postgresql_where=where)
    op.create_table(
        "watched", sa.Column("hash", sa.String(32), nullable=False), sa.PrimaryKeyConstraint("hash", name="pk_watched")
    )
