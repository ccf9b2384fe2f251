"""`backup` and `restore`, on and between both databases."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import select

from harness.pictures import counts, drain, outcomes, picture, pictures, run, running, submit
from harness.servers import until
from tamperlens import TamperlensError, WrongCall
from tamperlens.services import backup, models
from tamperlens.store import erasure, snapshots
from tamperlens.store.accounts import users
from tamperlens.store.db.database import Store
from tamperlens.store.reviews import decisions
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.common import metadata
from tamperlens.store.verification import Verification


@pytest.fixture
def empty(sqlite_store, tmp_path):
    """Opens an empty installation."""
    numbers = count()

    def opened(url=None):
        changes = {"home": tmp_path / f"new-{next(numbers)}", "database_url": url}
        return Store(sqlite_store.settings.model_copy(update=changes))

    return opened


def rows(store):
    tables = [table for name, table in metadata.tables.items() if name not in ("installation", "workers")]
    with store.read() as connection:
        return {table.name: sorted(map(repr, connection.execute(select(table)))) for table in tables}


def faults(store):
    return list(Verification(store).faults())


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_backup_restores_every_row_and_file_into_either_database(store, empty, target, request, tmp_path):
    models.enrol_paths(store, "shop", [pictures(tmp_path / "good", 3, first=10)], "test")
    users.create_token(store, "clerk", "submitter", "test")
    submit(store, pictures(tmp_path / "in", 2, red=True), tmp_path / "missing.png")
    drain(store)
    decisions.decide(store, outcomes(store)[0].id, "reviewer", "confirmed", "Seen.")
    submit(store, picture(tmp_path / "queued.png", 5))
    backup.back_up(store, tmp_path / "backup")

    with empty(request.getfixturevalue("postgres").new_database() if target == "postgresql" else None) as new:
        assert backup.restore(new, tmp_path / "backup") == backup.Copied(8, [])
        assert (rows(new), faults(new)) == (rows(store), [])
        submit(new, picture(tmp_path / "later.png", 6), case="later")
        drain(new)
        assert counts(new) == {"done": 4, "failed": 1}
        with pytest.raises(WrongCall, match="not empty"):
            backup.restore(new, tmp_path / "backup")


def test_backups_beside_a_worker_submissions_and_erasures_are_whole(store, empty, tmp_path):
    ended = threading.Event()

    def come_and_go():
        for number in count():
            submit(store, pictures(tmp_path / "in" / str(number), 4, first=4 * number), case=str(number))
            erasure.erase_cases(store, "test", cases.c.reference == str(number - 3))
            if ended.wait(0.05):
                return

    with running("worker", "--concurrency", 1, stderr=subprocess.DEVNULL), ThreadPoolExecutor() as threads:
        load = threads.submit(come_and_go)
        try:
            until(lambda: counts(store).get("done") or load.done())
            for number in range(3):
                assert backup.back_up(store, tmp_path / "backup").faults == []
                shutil.copytree(tmp_path / "backup", tmp_path / f"backup-{number}")
        finally:
            ended.set()
        load.result()
    for number in range(3):
        with empty() as new:
            assert backup.restore(new, tmp_path / f"backup-{number}").files > 0
            assert faults(new) == []


def test_a_case_erased_during_a_backup_or_before_the_next_is_not_in_it(store, empty, tmp_path, monkeypatch):
    def erase(reference):
        erasure.erase_cases(store, "test", cases.c.reference == reference)

    def take_and_erase(*arguments, take=snapshots.take):
        take(*arguments)
        erase("during")

    for number, name in enumerate(["kept", "during", "before"]):
        submit(store, picture(tmp_path / f"{name}.png", number), case=name)
    monkeypatch.setattr(snapshots, "take", take_and_erase)
    assert backup.back_up(store, tmp_path / "backup") == backup.Copied(2, [])
    erase("before")
    backup.back_up(store, tmp_path / "backup")

    assert len([path for path in (tmp_path / "backup" / "files").rglob("*") if path.is_file()]) == 1
    with empty() as new:
        backup.restore(new, tmp_path / "backup")
        assert (counts(new), faults(new)) == ({"queued": 1}, [])


def test_the_log_that_a_crash_left_does_not_spoil_a_restore(trial, home, tmp_path):
    run("submit", picture(tmp_path / "a.png"))
    run("backup", tmp_path / "backup")
    crash = (
        "import os, sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.executescript('DROP TABLE steps'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", crash, home / "tamperlens.db"], check=True)
    (home / "tamperlens.db").unlink()
    assert (home / "tamperlens.db-wal").stat().st_size

    assert "1 file" in run("restore", tmp_path / "backup").stderr
    assert "Files: 1." in run("verify").stdout


def test_a_backup_overwrites_nothing_but_an_earlier_one_of_its_own(sqlite_store, empty, tmp_path, home):
    submit(sqlite_store, picture(tmp_path / "in" / "a.png"))
    backup.back_up(sqlite_store, tmp_path / "backup")
    with empty() as other, pytest.raises(WrongCall, match="another installation"):
        backup.back_up(other, tmp_path / "backup")
    for folder in (tmp_path / "in", home):
        with pytest.raises(WrongCall, match=r"Name a"):
            backup.back_up(sqlite_store, folder)


def test_damage_is_named_and_costs_only_what_is_damaged(sqlite_store, empty, tmp_path):
    submit(sqlite_store, pictures(tmp_path / "in", 3))
    Path(next(sqlite_store.exhibits.places())).write_bytes(b"rot")
    copied = backup.back_up(sqlite_store, tmp_path / "backup")
    assert copied.files == 2 and "no longer matches its hash" in copied.faults[0]

    next((tmp_path / "backup" / "files").glob("*/*/*")).write_bytes(b"rot")
    with empty() as new:
        copied = backup.restore(new, tmp_path / "backup")
        assert (copied.files, len(copied.faults), len(faults(new))) == (1, 2, 2)

    database = tmp_path / "backup" / "database.sqlite"
    database.write_bytes(database.read_bytes()[:50_000])
    with empty() as new, pytest.raises(TamperlensError, match="database is damaged"):
        backup.restore(new, tmp_path / "backup")
    with pytest.raises(TamperlensError, match="database is damaged"):
        backup.back_up(sqlite_store, tmp_path / "backup")


@pytest.mark.parametrize("damage", [lambda data: data[:10], lambda data: data[::-1]], ids=["truncated", "changed"])
def test_a_damaged_file_in_an_earlier_backup_is_copied_again_or_named(store, tmp_path, damage):
    submit(store, picture(tmp_path / "a.png"))
    backup.back_up(store, tmp_path / "backup")
    (copy,) = (tmp_path / "backup" / "files").glob("*/*/*")
    whole = copy.read_bytes()
    copy.write_bytes(damage(whole))
    assert (backup.back_up(store, tmp_path / "backup").repaired, copy.read_bytes()) == (1, whole)

    copy.write_bytes(damage(whole))
    store.exhibits.remove(copy.name)
    assert f"{copy.name} is not in the backup" in run("backup", tmp_path / "backup", expect=1).stderr


def test_every_table_can_be_copied_with_no_code_of_its_own(store):
    """Rows that a migration adds would stop every restore, and keys in a circle leave no order to load in."""
    with store.read() as connection:
        snapshots.check_empty(connection)
    order = metadata.sorted_tables
    keys = [(table, key.column.table) for table in order for key in table.foreign_keys]
    assert all(order.index(parent) <= order.index(child) for child, parent in keys)
