"""Remembers removed users and who has a file open, and lets the preview cache hold parts of a page."""

from collections import Counter

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "open_exhibits",
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("exhibit_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["exhibit_id"], ["exhibits.id"], name="fk_open_exhibits_exhibit_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("reviewer", name="pk_open_exhibits"),
    )
    _add_cutouts_to_previews()
    _remember_removed_users()


def _add_cutouts_to_previews() -> None:
    with op.batch_alter_table("previews") as previews:
        previews.add_column(sa.Column("cutout", sa.String(32), nullable=False, server_default=""))
        previews.drop_constraint("pk_previews", type_="primary")
        previews.create_primary_key("pk_previews", ["sha256", "owner", "page", "side", "cutout"])


def _remember_removed_users() -> None:
    """Takes them from the audit trail. A name that is in use again keeps the cases that it has."""
    table = op.create_table(
        "removed_users",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("removals", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_removed_users"),
    )
    removed = sa.text(
        "SELECT subject FROM audit WHERE action = 'user.removed' "
        "AND subject NOT IN (SELECT name FROM users UNION SELECT name FROM tokens)"
    )
    counts = Counter(op.get_bind().scalars(removed))
    op.bulk_insert(table, [{"name": name, "removals": count} for name, count in counts.items()])
