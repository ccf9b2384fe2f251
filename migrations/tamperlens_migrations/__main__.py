"""Drafts a revision from the difference between the tables in the code and the revisions so far."""

import sys
from typing import Any, Literal

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import TypeDecorator, create_engine

from tamperlens.store.schema.common import metadata
from tamperlens_migrations import configured, upgrade


def _plain_type(kind: str, item: Any, _: object) -> str | Literal[False]:
    """A revision must not import the code's own types, which will change."""
    return f"sa.{item.impl_instance!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


if __name__ == "__main__":
    with create_engine("sqlite://").begin() as connection:
        upgrade(connection)
        config = configured(connection)
        config.attributes["drafting"] = {"target_metadata": metadata, "render_item": _plain_type}
        number = int(ScriptDirectory.from_config(config).get_current_head() or 0) + 1
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
