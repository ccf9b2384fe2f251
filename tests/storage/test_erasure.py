"""Erasure beside kills, other submissions, readers and an unmounted share."""

import io
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select, true

from harness.pictures import counts, drain, outcomes, picture, pictures, run, submit, tune
from harness.servers import until
from tamperlens.filestore.files import StorageFault
from tamperlens.services.ingest import sources
from tamperlens.services.ingest.submission import Submission
from tamperlens.store import erasure
from tamperlens.store.db import sqlite_locks
from tamperlens.store.files import orphans, pending_writes
from tamperlens.store.files.pending_writes import PendingWrite
from tamperlens.store.schema.common import metadata
from tamperlens.store.verification import Verification
from tests.storage.test_intake import zipped

# Stores one whole file, and is killed while it writes a second.
KILLED = """
import io, os, signal
from tamperlens.cli.terminal import open_store
from tamperlens.store.files.pending_writes import PendingWrite
pending = PendingWrite(open_store())
pending.put(io.BytesIO(b"whole"))
pending.flush()
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
pending.put(io.BytesIO(b"partial"))
pending.flush()
"""


def faults(store):
    return list(Verification(store).faults())


def stored(store):
    return list(store.exhibits.places())


def test_what_a_killed_process_stored_is_reported_and_goes_with_the_next_erasure(store):
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert sorted(place.endswith(".partial") for place in stored(store)) == [False, True]
    assert ["stray file" in fault for fault in faults(store)] == [True, True]

    run("erase", "--case", "never opened", "--yes", expect=2)
    assert (stored(store), faults(store)) == ([], [])


def test_an_interrupted_submission_leaves_only_the_files_that_it_admitted(store, tmp_path, monkeypatch):
    monkeypatch.setattr("tamperlens.services.ingest.submission.BATCH", 2)
    batches = Submission(store, "case").take_paths([pictures(tmp_path, 6)])
    next(batches)
    until(lambda: len([place for place in stored(store) if "." not in Path(place).name]) == 4)
    batches.close()
    assert (len(stored(store)), counts(store), faults(store)) == (2, {"queued": 2}, [])


def test_another_machines_write_is_spared_until_its_lease_lapses(postgres_url, sqlite_store, tmp_path):
    tune(sqlite_store, database_url=postgres_url, files_url=str(tmp_path / "share"))
    here = type(sqlite_store)(sqlite_store.settings)
    there = type(here)(here.settings.model_copy(update={"home": tmp_path / "there"}))
    with here, there, PendingWrite(there) as pending:
        pending.put(io.BytesIO(b"a"))
        pending.flush()
        assert (pending_writes.remove_abandoned(here), faults(here)) == (0, [])
        with here.write() as connection:
            connection.execute(metadata.tables["pending_writes"].update().values(alive_until=0))
        assert (pending_writes.remove_abandoned(here), stored(here)) == (1, [])
        with pytest.raises(StorageFault, match="stalled"), pending.transaction():
            pass


def test_erasing_a_case_spares_a_file_on_its_way_into_another(store, tmp_path):
    path = picture(tmp_path / "shared.png")
    submit(store, path, case="erased")
    other = Submission(store, "kept")
    for pending, files in other.read(sources.find([path], store.settings.limits)):
        assert erasure.erase_cases(store, "test", true()) == 1
        with pending.transaction() as connection:
            other.admit(connection, files)
    drain(store)
    assert ([(record.case, record.verdict) for record in outcomes(store)], faults(store)) == (
        [("kept", "no_traces")],
        [],
    )


def test_strays_with_no_record_are_reported_and_erased_on_request(sqlite_store, tmp_path):
    submit(sqlite_store, picture(tmp_path / "a.png"))
    (kept,) = map(Path, stored(sqlite_store))
    for name in ("0" * 64, "0" * 32 + ".partial", ".DS_Store"):
        kept.with_name(name).write_bytes(b"left")
    assert run("verify", expect=1).stdout.count("stray file") == 2

    assert "Erased 2 stray files" in run("erase", "--strays", "--yes").stderr
    assert {path.name for path in kept.parent.iterdir()} == {kept.name, ".DS_Store"}
    assert faults(sqlite_store) == []


def test_nothing_is_erased_or_stored_while_the_share_is_not_mounted(store, tmp_path):
    submit(store, picture(tmp_path / "a.png"))
    share = Path(store.storage.root)
    share.rename(tmp_path / "elsewhere")
    share.mkdir()
    for attempt in (
        lambda: erasure.erase_cases(store, "test", true()),
        lambda: orphans.remove(store, "test"),
        lambda: submit(store, picture(tmp_path / "b.png", 1)),
    ):
        with pytest.raises(StorageFault, match="Mount it"):
            attempt()
    assert (counts(store), list(share.iterdir())) == ({"queued": 1}, [])

    (tmp_path / "elsewhere").replace(share)
    assert (erasure.erase_cases(store, "test", true()), stored(store)) == (1, [])


def test_an_erasure_that_a_reader_holds_up_says_so_and_can_be_finished(sqlite_store, tmp_path, home, monkeypatch):
    monkeypatch.setattr(sqlite_locks, "BUSY_SECONDS", 0.01)
    monkeypatch.setattr(sqlite_locks, "READER_SECONDS", 0)
    submit(sqlite_store, picture(tmp_path / "SECRET.png"))
    with type(sqlite_store)(sqlite_store.settings) as store, closing(sqlite3.connect(home / "tamperlens.db")) as reader:
        reader.executescript("BEGIN; SELECT * FROM cases")
        with pytest.raises(StorageFault, match=f"unfinished: process {os.getpid()} "):
            erasure.erase_cases(store, "test", true())
        reader.rollback()
        run("erase", "--strays")
        search = subprocess.run(["grep", "-rl", "SECRET", home], capture_output=True, text=True)
    assert (search.returncode, search.stdout) == (1, "")


def test_erasing_every_case_empties_every_table_but_the_installations_own(trial_steps, store, tmp_path):
    def used():
        with store.read() as connection:
            return {name for name, table in metadata.tables.items() if connection.execute(select(table)).first()}

    path = picture(tmp_path / "a.png", red=True)
    (tmp_path / "mail").write_bytes(b"BUNDLE\n" + zipped({"a.png": path.read_bytes()}))
    for case, file in (("first", path), ("second", tmp_path / "mail")):
        submit(store, file, case=case)
        drain(store)
    assert used() >= {"attachments", "extracts", "links", "fingerprints", "fingerprint_buckets", "origins", "maps"}

    erasure.erase_cases(store, "test", true())
    assert (used() - {"audit", "installation", "plans", "workers"}, stored(store)) == (set(), [])
