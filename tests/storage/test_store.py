import io
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from moto.server import ThreadedMotoServer
from sqlalchemy import CheckConstraint, inspect, select, text, true
from sqlalchemy.exc import DBAPIError

import tamperlens_migrations
from harness.pictures import COMMAND, counts, drain, json_lines, picture, pictures, run, submit
from harness.servers import free_port, until
from tamperlens import TamperlensError, WrongCall
from tamperlens.config import settings
from tamperlens.filestore.files import Files
from tamperlens.services.backup import back_up
from tamperlens.store import erasure
from tamperlens.store.db import sqlite_locks
from tamperlens.store.db.database import Store, Unavailable
from tamperlens.store.files import orphans
from tamperlens.store.files.ownership import NotOwner
from tamperlens.store.files.pending_writes import PendingWrite
from tamperlens.store.schema.audit import audit
from tamperlens.store.schema.common import metadata
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.storage import pending_files, writes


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


def test_a_folder_that_was_open_to_all_becomes_private(trial, home, tmp_path, monkeypatch):
    def open_to_others():
        return {path.name for path in [home, *home.rglob("*")] if path.stat().st_mode & 0o077}

    home.chmod(0o755)
    (home / "tamperlens.db").touch(0o644)
    previous = os.umask(0)
    try:
        with Store(settings.load()) as store:
            submit(store, picture(tmp_path / "a.png"))
            assert {name for name in open_to_others() if not name.endswith(".lock")} == set()
    finally:
        os.umask(previous)


def test_a_set_group_id_folder_stays_open_to_its_group(home):
    home.chmod(0o2775)
    with Store(settings.load()):
        assert home.stat().st_mode & 0o7777 == 0o2770
        assert (home / "tamperlens.db").stat().st_mode & 0o047 == 0o040


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lists its locks.")
def test_a_waiting_writer_names_the_frozen_process_that_holds_the_lock(home, monkeypatch, caplog):
    monkeypatch.setattr(sqlite_locks, "BUSY_SECONDS", 0.01)
    freeze = "import signal, sqlite3, sys; (c := sqlite3.connect(sys.argv[1])).execute('BEGIN IMMEDIATE')\n"
    freeze += "signal.raise_signal(signal.SIGSTOP)"
    with Store(settings.load()) as store:
        frozen = subprocess.Popen([sys.executable, "-c", freeze, home / "tamperlens.db"])
        try:
            os.waitpid(frozen.pid, os.WUNTRACED)
            monkeypatch.setattr(sqlite_locks, "WRITER_SECONDS", 1)
            with pytest.raises(Unavailable, match=rf"locked by process {frozen.pid} \(.*, stopped\)"), store.write():
                pass
        finally:
            frozen.kill()
            frozen.wait()
    assert f"Waiting for the database: it is locked by process {frozen.pid}" in caplog.text


def test_an_sqlite_that_is_too_old_is_named(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(TamperlensError, match=r"needs 3\.35 or later"):
        Store(settings.load())


@pytest.fixture
def pooled_url(postgres, postgres_url):
    """The database behind PgBouncer in transaction mode, which hands all clients the same two server connections."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("PgBouncer is not installed.")
    port, name = free_port(), postgres_url.rpartition("/")[2]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (configuration := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n{name} = host=127.0.0.1 port={postgres.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n"
        )
        pooler = subprocess.Popen([program, "--quiet", configuration], user=postgres.user)

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            until(listens)
            yield f"postgresql://postgres@127.0.0.1:{port}/{name}"
        finally:
            pooler.kill()
            pooler.wait()


def test_pgbouncer_takes_our_connections_and_a_frozen_write_still_times_out(trial, pooled_url, monkeypatch, tmp_path):
    monkeypatch.setenv("TAMPERLENS_DATABASE_URL", pooled_url)
    timeout = select(text("current_setting('idle_in_transaction_session_timeout')"))
    for number in range(2):  # The second client would meet the statements that the first had prepared.
        with Store(settings.load()) as store:
            submit(store, pictures(tmp_path / str(number), 8, first=8 * number))
            drain(store)
            assert counts(store) == {"done": 8 * (number + 1)}
            assert back_up(store, tmp_path / "backup").files == 8 * (number + 1)
            with store.write() as connection:
                assert connection.scalar(timeout) == "1min"
            with store.read() as connection:
                assert connection.scalar(timeout) == "0"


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
        with Store(settings.load()) as store, PendingWrite(store) as pending:
            sha256, _ = pending.put(io.BytesIO(large))
            pending.flush()
            assert files.read(sha256) == large
            files.write(io.BytesIO(b"stray"), "0" * 64, "test")
            assert list(orphans.find(store)) == [files.place("0" * 64)]
            assert (back_up(store, tmp_path / "backup").files, orphans.remove(store, "test")) == (1, 1)
            mistaken = store.settings.model_copy(update={"home": tmp_path / "mistaken"})
            with Store(mistaken) as other, pytest.raises(NotOwner, match="another database"):
                orphans.remove(other, "test")
            assert len(store.storage.marks("installation-")) == 1
            with store.write() as connection:  # This is what a process leaves that is killed during an upload.
                connection.execute(writes.insert().values(id="killed", collection="exhibits", alive_until=0))
                connection.execute(pending_files.insert().values(write_id="killed", sha256="1" * 64))
            files._system.call_s3("create_multipart_upload", Bucket="evidence", Key=f"office/exhibits/11/{'1' * 64}")
            erasure.erase_cases(store, "test", true())
        assert files._system.list_multipart_uploads("evidence") == []
        assert list(files.places()) == []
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
