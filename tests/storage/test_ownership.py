"""The file storage belongs to one database: no other, nor a copy or an older state of it, can lose an original."""

import io
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import select, text, true

from harness.pictures import picture, pictures, run, submit
from harness.servers import program
from tamperlens.services import backup
from tamperlens.store import erasure, snapshots
from tamperlens.store.db.database import Store
from tamperlens.store.files import orphans, ownership
from tamperlens.store.files.ownership import NotOwner
from tamperlens.store.files.pending_writes import PendingWrite
from tamperlens.store.schema.storage import installation
from tamperlens.store.verification import Verification


class Databases:
    """Makes more databases of the store's kind, on the same file storage."""

    def __init__(self, store, request, folder):
        self.store, self.request, self.folder, self.numbers, self.opened = store, request, folder, count(), []

    def open(self, url, **changes):
        self.opened.append(Store(self.store.settings.model_copy(update={"database_url": url, **changes})))
        return self.opened[-1]

    def new(self):
        if self.store.shared:
            return self.open(self.request.getfixturevalue("postgres").new_database())
        return self.open(f"sqlite:///{self.folder}/{next(self.numbers)}.db")

    def dump(self):
        """The store's database as its own tools save it."""
        path = self.folder / f"{next(self.numbers)}.dump"
        if self.store.shared:
            subprocess.run([program("pg_dump"), "--file", path, self.store.settings.database_url], check=True)
        else:
            snapshots.take(self.store, path)
        return path

    def copy(self):
        if not self.store.shared:
            return self.open(f"sqlite:///{self.dump()}")
        return self.load(self.dump(), self.request.getfixturevalue("postgres").new_database())

    def put_back(self, dump=None):
        """Replaces the store's database where it is: with a dump, or with an empty one."""
        if self.store.shared:
            with self.store.write() as connection:
                connection.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
            return self.load(dump, self.store.settings.database_url)
        for each in (self.store, *self.opened):
            each.engine.dispose()
        Path(self.store.description).unlink()
        if dump:
            shutil.copy(dump, self.store.description)
        return self.open(None)

    def load(self, dump, url):
        if dump:
            subprocess.run([program("psql"), "--quiet", "--file", dump, url], check=True, stdout=subprocess.DEVNULL)
        return self.open(url)


@pytest.fixture
def databases(store, request, tmp_path):
    made = Databases(store, request, tmp_path)
    yield made
    for each in made.opened:
        each.engine.dispose()


def stored(store):
    return set(store.exhibits.hashes())


def faults(store):
    return list(Verification(store).faults())


def assert_powerless(other, tmp_path, cause):
    before = stored(other)
    for attempt in (
        lambda: orphans.remove(other, "test"),
        lambda: orphans.remove_inherited(other, "test"),
        lambda: erasure.erase_cases(other, "test", true()),
        lambda: submit(other, picture(tmp_path / "refused.png", 99), case="refused"),
    ):
        with pytest.raises(NotOwner, match=cause):
            attempt()
    assert [cause in fault for fault in faults(other)] == [True]
    assert stored(other) == before


def give_old_marks(store, *users):
    """Leaves the storage as revision 0005 would have, after each of these databases had used it."""
    for mark in store.storage.marks("installation-"):
        store.storage.remove_mark(mark)
    for user in users:
        with user.read() as connection:
            store.storage.add_mark(f"installation-{connection.scalar(select(installation.c.id))}")


def test_commands_run_without_the_databases_url_touch_no_original(store, tmp_path, monkeypatch):
    submit(store, pictures(tmp_path / "in", 2))
    if store.shared:
        monkeypatch.delenv("TAMPERLENS_DATABASE_URL")
    else:
        monkeypatch.setenv("TAMPERLENS_DATABASE_URL", f"sqlite:///{tmp_path}/mistyped.db")

    assert "--strays" not in run("verify", expect=1).stdout
    assert "belongs to another database" in run("erase", "--strays", "--yes", expect=1).stderr
    assert "names none of the files" in run("storage", "take-over", expect=2).stderr
    assert (len(stored(store)), faults(store)) == (2, [])


@pytest.mark.parametrize("take_over", [False, True])
def test_an_interrupted_restore_into_the_old_data_folder_removes_nothing(store, databases, tmp_path, take_over):
    def interrupt(done, total):
        raise KeyboardInterrupt

    submit(store, pictures(tmp_path / "in", 3))
    backup.back_up(store, tmp_path / "backup")
    new, before = databases.new(), stored(store)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt if take_over else NotOwner):
        patch.setattr("tamperlens.store.files.pending_writes._WAITING_BYTES", 0)
        backup.restore(new, tmp_path / "backup", interrupt, take_over=take_over)
    assert stored(store) == before

    backup.restore(new, tmp_path / "backup", take_over=True)
    assert faults(new) == []
    assert_powerless(store, tmp_path, "belongs to another database")
    assert (erasure.erase_cases(new, "test", true()), stored(new)) == (1, set())


def test_a_copy_of_the_database_changes_nothing_until_it_takes_over(store, databases, tmp_path):
    submit(store, picture(tmp_path / "a.png"))
    copy = databases.copy()
    assert_powerless(copy, tmp_path, "is a copy")

    submit(store, picture(tmp_path / "b.png", 1), case="later")
    ownership.take_over(copy, "test")
    assert_powerless(store, tmp_path, "is a copy")
    assert (orphans.remove(copy, "test"), len(stored(copy)), faults(copy)) == (0, 2, [])
    assert backup.back_up(store, tmp_path / "moving out").files == 2


def test_an_older_state_of_the_database_cannot_lose_the_later_files(store, databases, tmp_path):
    submit(store, picture(tmp_path / "a.png"))
    older = databases.dump()
    submit(store, picture(tmp_path / "b.png", 1), case="later")
    newer = databases.dump()

    rolled_back = databases.put_back(older)
    assert_powerless(rolled_back, tmp_path, "a later state")
    ownership.take_over(rolled_back, "test")
    assert (orphans.remove(rolled_back, "test"), len(stored(store))) == (0, 2)

    brought_back = databases.put_back(newer)
    assert_powerless(brought_back, tmp_path, "a later state")
    ownership.take_over(brought_back, "test")
    assert (faults(brought_back), list(orphans.inherited(brought_back))) == ([], [])


def test_a_lost_database_is_restored_beside_its_files_and_the_later_ones_are_kept(store, databases, tmp_path):
    submit(store, picture(tmp_path / "a.png"))
    backup.back_up(store, tmp_path / "backup")
    submit(store, later := picture(tmp_path / "b.png", 1), case="later")
    recovered = databases.put_back()

    assert "also keeps 1 file" in run("restore", tmp_path / "backup").stderr
    assert "Erased 0 stray files" in run("erase", "--strays", "--yes").stderr
    assert Path(run("storage", "inherited").stdout.strip()).read_bytes() == later.read_bytes()
    with PendingWrite(recovered) as abandoned:
        abandoned.put(io.BytesIO(later.read_bytes()))
        abandoned.flush()
    assert (len(stored(recovered)), faults(recovered)) == (2, [])

    assert "Erased 1 inherited file" in run("erase", "--inherited", "--yes").stderr
    assert (len(stored(recovered)), faults(recovered)) == (1, [])


def test_a_write_in_progress_fails_when_the_storage_is_taken_over(store, databases, tmp_path):
    submit(store, picture(tmp_path / "a.png"))
    copy = databases.copy()
    with PendingWrite(store) as pending:
        pending.put(io.BytesIO(b"in progress"))
        pending.flush()
        ownership.take_over(copy, "test")
        with pytest.raises(NotOwner), pending.transaction():
            pass
    assert len(stored(store)) == 2


@pytest.mark.parametrize("same_database", [False, True])
def test_of_two_that_claim_at_once_only_one_database_wins(store, databases, same_database, monkeypatch):
    def claim(user):
        try:
            ownership.check(user)
        except NotOwner:
            return False
        return True

    def claim_together(*arguments, claim=ownership._claim, barrier=threading.Barrier(2)):  # noqa: B008
        barrier.wait(60)
        claim(*arguments)

    other = databases.open(store.settings.database_url) if same_database else databases.new()
    with monkeypatch.context() as patch, ThreadPoolExecutor() as threads:
        patch.setattr(ownership, "_claim", claim_together)
        assert sum(threads.map(claim, (store, other))) in ({2} if same_database else {0, 1})
    assert claim(store) + claim(other) == (2 if same_database else 1)


@pytest.mark.parametrize("marked", [False, True])
def test_storage_from_an_earlier_release_goes_to_the_database_that_names_its_files(store, databases, tmp_path, marked):
    submit(store, pictures(tmp_path / "in", 2))
    empty = databases.new()
    give_old_marks(store, *([store, empty] if marked else []))

    assert_powerless(empty, tmp_path, "belongs to another database")
    assert (faults(store), erasure.erase_cases(store, "test", true()), stored(store)) == ([], 1, set())
    assert len(store.storage.marks("installation-")) == 1


def test_storage_that_two_databases_really_shared_keeps_the_files_of_both(store, databases, tmp_path):
    submit(store, pictures(tmp_path / "in", 2))
    other = databases.new()
    apart = databases.open(other.settings.database_url, files_url=str(tmp_path / "apart"))
    submit(apart, picture(tmp_path / "other.png", 9))
    shutil.copytree(apart.exhibits.root, store.exhibits.root, dirs_exist_ok=True)
    give_old_marks(store, store, other)

    assert_powerless(other, tmp_path, "belongs to another database")
    submit(store, picture(tmp_path / "more.png", 5))
    with pytest.raises(NotOwner, match="has also used"):
        erasure.erase_cases(store, "test", true())
    ownership.take_over(store, "test")
    erasure.erase_cases(store, "test", true())
    assert (orphans.remove(store, "test"), stored(store)) == (0, stored(apart))


def test_a_data_folder_can_be_moved_or_copied_whole(sqlite_store, home, tmp_path):
    submit(sqlite_store, picture(tmp_path / "a.png"))
    sqlite_store.engine.dispose()
    with Store(sqlite_store.settings.model_copy(update={"home": shutil.copytree(home, tmp_path / "copy")})) as copy:
        assert erasure.erase_cases(copy, "test", true()) == 1
    assert (len(stored(sqlite_store)), faults(sqlite_store)) == (1, [])


def test_a_database_whose_files_are_lost_for_good_can_go_on(store, tmp_path):
    submit(store, picture(tmp_path / "a.png"))
    shutil.rmtree(store.storage.root)
    ownership.take_over(store, "test")
    assert (erasure.erase_cases(store, "test", true()), faults(store)) == (1, [])


def test_an_empty_database_is_not_backed_up_in_place_of_the_real_one(store, databases, tmp_path):
    submit(store, picture(tmp_path / "a.png"))
    with pytest.raises(NotOwner, match="another database"):
        backup.back_up(databases.new(), tmp_path / "backup")


def test_postgresql_has_one_location_for_any_user(postgres_url, sqlite_store):
    def opened(url):
        return Store(sqlite_store.settings.model_copy(update={"database_url": url}))

    with opened(postgres_url) as administrator:
        with administrator.write() as connection:
            connection.execute(text("CREATE ROLE plain LOGIN; GRANT ALL ON alembic_version TO plain"))
        with opened(postgres_url.replace("postgres@", "plain@")) as plain:
            assert plain.location == administrator.location
