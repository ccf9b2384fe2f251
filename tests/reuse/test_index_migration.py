import numpy as np
import pytest
from alembic import command
from sqlalchemy import create_engine, text

import tamperlens_migrations
from tamperlens import Fingerprint
from tamperlens.config import settings
from tamperlens.store.db.database import Store
from tamperlens.store.links import fingerprint_codes as coding
from tamperlens.store.links import fingerprints

CODES = np.random.default_rng(0).integers(0, 1 << 48, 20, np.uint64)
ACCOUNTS = (
    "INSERT INTO users VALUES ('rita', 'reviewer', 'x', 0), ('both', 'admin', 'x', 0)",
    "INSERT INTO removed_users VALUES ('rita', 1)",
    "INSERT INTO tokens VALUES ('a', 'root', 'admin', 'a', 0), ('b', 'both', 'submitter', 'b', 0)",
)
ONE_PICTURE = (
    "INSERT INTO cases (id, public_id, reference, owner, metadata, open_jobs, created_at) "
    "VALUES (:id, :name, '', :owner, '{}', 0, 0)",
    "INSERT INTO exhibits VALUES (:id, :name, :id, '', :name, 1, '', 0)",
    "INSERT INTO results VALUES (:name, :owner, '', 'a', '1', '', NULL, '{}', 0, '[]', '[]', 0)",
    "INSERT INTO fingerprints VALUES (:id, :id, 0, :space, 1, 0, :codes, :codes)",
)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_what_reviewers_and_admins_had_uploaded_joins_the_institutions_index(home, database, request, monkeypatch):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else f"sqlite:///{home}/tamperlens.db"
    monkeypatch.setenv("TAMPERLENS_DATABASE_URL", url)
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        command.upgrade(tamperlens_migrations.configured(connection), "0005")
        for statement in ACCOUNTS:
            connection.execute(text(statement))
        for id, owner in enumerate(["local", "rita (2)", "root", "rita", "both"], 1):
            space = fingerprints.space_of(owner, "a", "1")
            row = {"id": id, "name": str(id), "owner": owner, "space": space, "codes": coding.packed(CODES)}
            for statement in ONE_PICTURE:
                connection.execute(text(statement), row)
            for bucket, entry in zip(coding.bucket_ids(space, CODES), coding.entries_of(id, CODES), strict=True):
                connection.execute(
                    text("INSERT INTO fingerprint_buckets VALUES (:b, :e)"), {"b": bucket, "e": entry.tobytes()}
                )
    engine.dispose()

    with Store(settings.load()) as store, store.read() as connection:
        found = {
            scope: sorted(id for id, _ in fingerprints.nearest(connection, scope, 9, "a", "1", Fingerprint(CODES)))
            for scope in ("local", "root", "rita", "both")
        }
    assert found == {"local": [1, 2, 3], "root": [], "rita": [4], "both": [5]}
