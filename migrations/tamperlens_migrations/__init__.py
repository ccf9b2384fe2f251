"""The database's Alembic revisions. `python -m tamperlens_migrations MESSAGE` drafts the next one."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from alembic.config import Config
    from sqlalchemy import Connection

HEAD = max(path.name[:4] for path in Path(__file__).with_name("versions").glob("[0-9]*.py"))
"""The newest revision. Knowing it spares every command the import of Alembic."""


def configured(connection: Connection | None = None) -> Config:
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    """Brings the database up to date, in the caller's transaction and under the caller's lock."""
    from alembic import command

    command.upgrade(configured(connection), "head")
