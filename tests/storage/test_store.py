import io
import subprocess

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from moto.server import ThreadedMotoServer
from sqlalchemy import CheckConstraint, inspect, text
from sqlalchemy.exc import DBAPIError

import tamperlens_migrations
from tamperlens import TamperlensError, WrongCall
from tamperlens.config import settings
from tamperlens.store.all_tables import metadata
from tamperlens.store.database import Store
from tamperlens.store.files import Files
from tamperlens.store.schema import audit, jobs
from tests.pictures import COMMAND, json_lines, picture, run, submit
from tests.servers import free_port


def test_the_migrated_schema_is_the_one_in_the_code(store):
    with store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        # Alembic compares neither CHECK constraints nor whether an index is partial.
        seen = inspect(connection)
        for name, table in metadata.tables.items():
            checks = {str(c.name) for c in table.constraints if isinstance(c, CheckConstraint)}
            assert {check["name"] for check in seen.get_check_constraints(name)} == checks
            where = f"{connection.dialect.name}_where"
            partial = {index["name"] for index in seen.get_indexes(name) if where in index.get("dialect_options", {})}
            assert partial == {index.name for index in table.indexes if index.dialect_kwargs.get(where) is not None}


def test_head_names_the_newest_revision():
    newest = ScriptDirectory.from_config(tamperlens_migrations.configured()).get_current_head()
    assert newest == tamperlens_migrations.HEAD


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_many_processes_may_migrate_at_once(database, request, monkeypatch):
    if database == "postgresql":
        monkeypatch.setenv("TAMPERLENS_DATABASE_URL", request.getfixturevalue("postgres_url"))
    started = [subprocess.Popen([COMMAND, "status", "--json"], stdout=subprocess.DEVNULL) for _ in range(5)]
    assert [process.wait() for process in started] == [0] * 5


def test_a_database_from_a_newer_release_is_left_alone(store):
    with store.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(TamperlensError, match="newer Tamperlens"):
        Store(store.settings)


@pytest.mark.parametrize(
    "change",
    [
        jobs.update().values(state="running"),
        jobs.update().values(state="done", next_step=None),
        audit.update().values(actor="somebody else"),
        audit.delete(),
    ],
    ids=["running with no lease", "ended with no outcome", "audit changed", "audit deleted"],
)
def test_the_database_itself_refuses_a_broken_invariant(store, tmp_path, change):
    submit(store, picture(tmp_path / "a.png"))
    with pytest.raises(DBAPIError), store.write() as connection:
        connection.execute(change)


def test_files_can_live_on_s3(trial, tmp_path, monkeypatch, home):
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    try:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        monkeypatch.setenv("TAMPERLENS_FILES_URL", "s3://evidence/office")
        files = Files("s3://evidence/office/exhibits")
        files._system.mkdir("evidence")
        path = picture(tmp_path / "a.png", red=True)

        (record,) = json_lines(run("scan", path, "--json").stdout)

        assert record["verdict"] == "suspicious"
        assert files.read(record["sha256"]) == path.read_bytes()
        assert not (home / "files").exists()
        large = bytes(range(256)) * 250_000  # past one part of a multipart upload
        assert files.read(files.put(io.BytesIO(large))[0]) == large
        files.remove(record["sha256"])
        assert not files.has(record["sha256"])
    finally:
        server.stop()


def test_the_environment_overrides_the_file_key_by_key(home, monkeypatch):
    (home / "tamperlens.toml").write_text("attempts = 5\ntime_limit = 9\n[analyzers.colour-svm]\nnu = 0.2\nqueue = 'a'")
    monkeypatch.setenv("TAMPERLENS_ATTEMPTS", "7")
    monkeypatch.setenv("TAMPERLENS_ANALYZERS__COLOUR_SVM__QUEUE", "b")
    loaded = settings.load()
    assert (loaded.attempts, loaded.time_limit) == (7, 9)
    assert (loaded.choices("colour-svm").queue, loaded.choices("colour-svm").model_extra) == ("b", {"nu": 0.2})


@pytest.mark.parametrize(
    ("content", "cause"), [("atempts = 5", "atempts"), ("attempts = 0", "attempts"), ("[", "read")]
)
def test_a_mistaken_setting_is_named(home, content, cause):
    (home / "tamperlens.toml").write_text(content)
    with pytest.raises(WrongCall, match=cause):
        settings.load()
