"""Files inside a container become exhibits of their own."""

import zipfile
from pathlib import Path

import pytest

import tamperlens
from harness.pictures import counts, drain, outcomes, picture, submit, tune
from tamperlens.queue import control

pytestmark = pytest.mark.usefixtures("trial_steps")


def bundle(path, *members):
    path.write_bytes(b"BUNDLE\n")
    with zipfile.ZipFile(path, "a") as archive:
        for member in members:
            archive.write(member, member.name)
    return path


def verdicts(records, folder):
    return [(str(Path(record.file).relative_to(folder)), record.verdict) for record in records]


def test_each_attachment_has_its_verdict_and_a_container_that_of_the_worst(store, tmp_path):
    inner = bundle(tmp_path / "inner", picture(tmp_path / "red.png", 1, red=True))
    outer = bundle(tmp_path / "outer", picture(tmp_path / "plain.png"), inner)
    honest = bundle(tmp_path / "honest", picture(tmp_path / "other.png", 2))

    found = list(tamperlens.scan([outer, honest], case="claim"))

    assert verdicts(found, tmp_path) == [
        ("outer/plain.png", "no_traces"),
        ("outer/inner/red.png", "suspicious"),
        ("outer/inner", "suspicious"),
        ("outer", "suspicious"),
        ("honest/other.png", "no_traces"),
        ("honest", "no_traces"),
    ]
    assert [record.container for record in found[:4]] == [found[3].id, found[2].id, found[3].id, None]
    assert verdicts(tamperlens.scan([outer, honest], case="claim"), tmp_path) == verdicts(found, tmp_path)
    assert len(outcomes(store)) == 6


def test_the_same_container_in_another_case_is_unpacked_there_too(sqlite_store, tmp_path):
    path = bundle(tmp_path / "mail", picture(tmp_path / "a.png", red=True))
    for case in ("one", "two"):
        assert [(r.case, r.verdict) for r in tamperlens.scan(path, case=case)] == [(case, "suspicious")] * 2


def test_a_container_with_an_attachment_that_cannot_be_read_is_not_cleared(sqlite_store, tmp_path):
    members = picture(tmp_path / "a.png"), picture(tmp_path / "locked.png", 1)
    *_, locked, container = tamperlens.scan(bundle(tmp_path / "mail", *members))
    assert locked.error == "It is locked."
    [reason] = container.unchecked
    assert container.verdict == "inconclusive" and reason.startswith("The attachment locked.png has no verdict.")


def test_containers_nested_past_the_limit_are_refused(sqlite_store, tmp_path):
    tune(sqlite_store, limits={"archive_depth": 1})
    submit(sqlite_store, bundle(tmp_path / "outer", bundle(tmp_path / "inner", picture(tmp_path / "a.png"))))
    drain(sqlite_store)
    outer, inner = outcomes(sqlite_store)
    assert outer.verdict == "inconclusive" and "limits.archive_depth" in inner.error


def test_screening_a_case_again_adds_no_exhibit(store, tmp_path):
    submit(store, bundle(tmp_path / "mail", picture(tmp_path / "a.png", red=True)))
    drain(store)
    assert control.rescreen(store, "tester") == 2
    drain(store)
    assert (counts(store), [record.verdict for record in outcomes(store)]) == ({"done": 2}, ["suspicious"] * 2)


def test_a_second_container_of_the_same_name_keeps_the_attachments_that_it_repeats(store, tmp_path):
    forged = picture(tmp_path / "red.png", red=True)
    for seed in (1, 2):
        submit(store, bundle(tmp_path / "mail", forged, picture(tmp_path / f"{seed}.png", seed)))
        drain(store)
    assert [record.verdict for record in outcomes(store) if not record.container] == ["suspicious"] * 2


def test_the_limit_on_files_holds_for_all_that_is_nested_in_one_file(store, tmp_path, monkeypatch):
    monkeypatch.setattr("tamperlens.store.cases.intake.MOST_FILES", 7)
    members = [picture(tmp_path / f"{seed}.png", size=(16, 16)) for seed in range(3)]
    submit(store, bundle(tmp_path / "mail", *(bundle(tmp_path / name, *members) for name in "abc")))
    for _ in range(2):
        drain(store)
        found = outcomes(store)
        control.rescreen(store, "tester")
        assert len(found) == 7
        assert ["limit of 7 files. Ask the sender" in record.error for record in found if record.error] == [True] * 2
        assert [record.verdict for record in found if not record.container] == ["inconclusive"]
