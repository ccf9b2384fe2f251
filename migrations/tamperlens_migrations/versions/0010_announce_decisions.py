"""Lets webhooks hear of decisions. Those that exist do not, since their receivers expect one kind of message."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("webhooks", sa.Column("decisions", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("outbox", sa.Column("decision", sa.JSON()))
