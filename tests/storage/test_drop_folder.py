"""`watch`: files that are still being written, renamed, paused or erased."""

import os
from pathlib import Path

import pytest
from sqlalchemy import select, true

from harness.pictures import drain, outcomes, picture
from tamperlens.services.ingest.drop_folder import DropFolder
from tamperlens.services.ingest.submission import Submission
from tamperlens.store import erasure
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.verification import Verification
from tests.storage.test_intake import zipped


def look(store, folder, settle_seconds=0):
    """Starts `watch` anew, lets it look once, and gives the case and name of every exhibit."""
    list(DropFolder(folder, Submission(store, "loose", case_per_folder=True), settle_seconds).take())
    with store.read() as connection:
        rows = connection.execute(select(cases.c.reference, exhibits.c.name).outerjoin_from(cases, exhibits))
        return sorted((reference, name and Path(name).name) for reference, name in rows)


def test_a_file_is_taken_once_and_only_when_it_is_whole(sqlite_store, tmp_path):
    picture(tmp_path / "claim" / "whole.png")
    picture(tmp_path / "coming.png.part", format="PNG")
    (tmp_path / "link.png").symlink_to(tmp_path / "coming.png.part")
    assert look(sqlite_store, tmp_path, settle_seconds=3600) == []
    with (tmp_path / "slow.png").open("wb"):
        assert look(sqlite_store, tmp_path) == [("claim", "whole.png")]
    assert look(sqlite_store, tmp_path) == [("claim", "whole.png"), ("loose", "slow.png")]


def test_a_restart_does_not_bring_an_erased_case_back(store, tmp_path):
    first = picture(tmp_path / "claim" / "a.png")
    (tmp_path / "claim" / "b.zip").write_bytes(zipped({"b.png": b"b"}))
    os.mkfifo(tmp_path / "claim" / "refused")
    assert len(look(store, tmp_path)) == 3
    erasure.erase_cases(store, "test", true())

    assert look(store, tmp_path) == []
    first.rename(first.with_name("renamed.png"))
    assert (look(store, tmp_path), list(store.exhibits.places())) == ([], [])
    picture(tmp_path / "claim" / "new.png", 1)
    assert look(store, tmp_path) == [("claim", "new.png")]


def test_a_renamed_file_keeps_its_exhibit_and_a_copy_gets_its_own(store, tmp_path):
    path = picture(tmp_path / "a.png", red=True)
    (tmp_path / "old.zip").write_bytes(zipped({"z.png": b"z"}))
    look(store, tmp_path)
    drain(store)
    before = [(record.id, record.job) for record in outcomes(store)]

    path = path.rename(tmp_path / "b.png")
    (tmp_path / "old.zip").rename(tmp_path / "new.zip")
    assert look(store, tmp_path) == [("loose", "b.png"), ("loose", "z.png")]
    assert [(record.id, record.job) for record in outcomes(store)] == before
    assert outcomes(store)[1].file.endswith("new.zip/z.png")

    (tmp_path / "c.png").hardlink_to(path)
    assert [name for _, name in look(store, tmp_path)] == ["b.png", "c.png", "z.png"]


@pytest.mark.parametrize("name", ["a.png", "a.zip"])
@pytest.mark.parametrize(("padding", "screened"), [(0, True), (3000, False)])
def test_the_whole_file_replaces_what_a_paused_copy_left(store, tmp_path, name, padding, screened):
    path, whole = tmp_path / name, picture(tmp_path / ".hidden.png").read_bytes()
    whole = zipped({"a.png": whole}) if name == "a.zip" else whole
    path.write_bytes(whole[:2000] + bytes(padding))
    assert look(store, tmp_path) == [("loose", name)]
    if screened:
        drain(store)

    path.write_bytes(whole)
    assert look(store, tmp_path) == [("loose", "a.png")]
    drain(store)
    with store.read() as connection:
        assert connection.scalar(select(cases.c.verdict)) == "no_traces"
    assert (len(list(store.exhibits.places())), list(Verification(store).faults())) == (1, [])


@pytest.mark.parametrize("red", [True, False], ids=["suspicious, then appended to", "overwritten"])
def test_changing_a_file_cannot_take_evidence_out_of_its_case(sqlite_store, tmp_path, red):
    path = picture(tmp_path / "a.png", red=red)
    look(sqlite_store, tmp_path)
    drain(sqlite_store)
    path.write_bytes(path.read_bytes() + b"more" if red else b"another file")
    assert look(sqlite_store, tmp_path) == [("loose", "a.png")] * 2


def test_attachments_follow_their_container_when_it_is_renamed(trial_steps, sqlite_store, tmp_path):
    inside = picture(tmp_path / ".hidden.png").read_bytes()
    (tmp_path / "old").write_bytes(b"BUNDLE\n" + zipped({"a.png": inside}))
    look(sqlite_store, tmp_path)
    drain(sqlite_store)
    (tmp_path / "old").rename(tmp_path / "new")
    look(sqlite_store, tmp_path)
    assert {record.file for record in outcomes(sqlite_store)} == {f"{tmp_path}/new", f"{tmp_path}/new/a.png"}
