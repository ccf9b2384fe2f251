from alembic import command
from sqlalchemy import create_engine, text

import tamperlens_migrations
from tamperlens.config import settings
from tamperlens.store.accounts import users
from tamperlens.store.db.database import Store
from tamperlens.store.results import preview_cache

RELEASED_ROWS = (
    "INSERT INTO users VALUES ('rita', 'admin', 'x', 0), ('Rita', 'reviewer', 'y', 0), ('back', 'reviewer', 'z', 0)",
    "INSERT INTO audit VALUES (1, '', '', 'user.removed', 'gone', '{}', '')",
    "INSERT INTO audit VALUES (2, '', '', 'user.removed', 'back', '{}', '')",
    "INSERT INTO previews VALUES ('abc', 'rita', 1, 192, 0, x'ff')",
)


def test_released_users_and_previews_come_through_and_removed_users_are_remembered(home):
    engine = create_engine(f"sqlite:///{home}/tamperlens.db")
    with engine.begin() as connection:
        command.upgrade(tamperlens_migrations.configured(connection), "0001")
        for statement in RELEASED_ROWS:
            connection.execute(text(statement))
    engine.dispose()
    with Store(settings.load()) as store, store.read() as connection:
        assert [user.owner for user in users.list_users(connection)] == ["Rita", "back", "rita"]
        assert users.owner_of(connection, "gone") == "gone (2)"
        assert preview_cache.get(store, preview_cache.Key("rita", "abc", 1, 192)) == b"\xff"
