"""Adds the index of fingerprints."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    exhibit = sa.ForeignKey("exhibits.id", ondelete="CASCADE", name="fk_fingerprints_exhibit_id")
    op.create_table(
        "fingerprints",
        sa.Column("id", _ID, nullable=False),
        sa.Column("exhibit_id", _ID, exhibit, nullable=False),
        sa.Column("analyzer", sa.BigInteger(), nullable=False),
        sa.Column("space", sa.BigInteger(), nullable=False),
        sa.Column("page", sa.Integer(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("codes", sa.LargeBinary(), nullable=False),
        sa.Column("details", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_fingerprints"),
        sa.UniqueConstraint(
            "exhibit_id", "analyzer", "page", "part", name="uq_fingerprints_exhibit_id_analyzer_page_part"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_fingerprints_space_exhibit_id", "fingerprints", ["space", "exhibit_id"])
    op.create_table(
        "fingerprint_buckets",
        sa.Column("id", _ID, autoincrement=False, nullable=False),
        sa.Column("entries", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_fingerprint_buckets"),
    )
