"""The states in which revision 0005 could leave a family of two analyzers become whole versions."""

import json

import pytest
from alembic import command
from sqlalchemy import create_engine, text

import tamperlens_migrations
from tamperlens.config import settings
from tamperlens.store.db.database import Store
from tamperlens.store.models import families

# `same` was learnt from the first pages too, and the second enrolment took its row.
MODELS = [("first", "layout", "one", 10), ("same", "colour", "two", 10), ("second", "layout", "two", 20)]
PAGES = {"one": "good.png", "two": "forged.png"}
FIRST, SECOND = ({"first", "same"}, 1), ({"second", "same"}, 1)


def insert(connection, table, **row):
    connection.execute(text(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"), row)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize(
    ("active", "expected", "pages"),
    [
        ({"second", "same"}, [SECOND, FIRST], ["forged.png"]),
        ({"first", "same"}, [SECOND, FIRST], ["good.png"]),
        (set(), [SECOND, FIRST], ["forged.png"]),
        ({"first"}, [({"first"}, 1), SECOND, FIRST], ["good.png"]),
    ],
    ids=["the newest", "one brought back", "deactivated", "part of one"],
)
def test_each_version_gets_its_own_pages_and_all_its_models(
    database, active, expected, pages, request, home, monkeypatch
):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else f"sqlite:///{home}/old.db"
    monkeypatch.setenv("TAMPERLENS_DATABASE_URL", url)
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        command.upgrade(tamperlens_migrations.configured(connection), "0005")
        for name, analyzer, enrolment, made in MODELS:
            common = {"family": "shop", "enrolment": enrolment, "card": json.dumps({"analyzer": analyzer, "pages": 1})}
            insert(connection, "models", hash=name, analyzer=analyzer, active=name in active, created_at=made, **common)
        for enrolment, name in PAGES.items():
            insert(connection, "enrolled", family="shop", enrolment=enrolment, sha256=name, name=name)
    engine.dispose()

    with Store(settings.load()) as store, store.read() as connection:
        versions, state = families.versions(connection, "shop"), families.existing(connection, "shop")
    assert [({model["hash"] for model in version.models}, version.files) for version in versions] == expected
    assert {model["hash"] for version in versions if version.active for model in version.models} == active
    assert list(state.pages) == pages
