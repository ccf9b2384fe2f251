"""A family's version is one thing, and changes one step at a time. A calibration lasts for one analyzer version."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, ImageOps

from harness.pictures import drain, outcomes, picture, pictures, run, submit
from tamperlens import Model, WrongCall
from tamperlens.api.errors import Conflict
from tamperlens.config.registry import installed
from tamperlens.services import models
from tamperlens.store import erasure
from tamperlens.store.accounts import audit_log
from tamperlens.store.models import families, model_versions
from tamperlens.store.verification import Verification


@pytest.fixture(autouse=True)
def quick_learning(monkeypatch):
    """Learns within this process, which is quicker than a new sandbox each time."""
    monkeypatch.setattr(models, "_learn", lambda settings, function, *given, **_: function(*given, settings.limits))


def enrol(store, *paths, **how):
    return models.enrol_paths(store, "shop", paths, "test", **how).models[0]


def names(store):
    with store.read() as connection:
        return sorted(name.rpartition("/")[2] for name in model_versions.enrolled_pages(connection, "shop").values())


def versions(store):
    with store.read() as connection:
        return [(version.number, version.files, version.active) for version in families.versions(connection, "shop")]


def meanwhile(monkeypatch, change):
    """Has a change happen just after the next learning, before its outcome is stored."""
    learn = models._learn

    def learn_and_change(*arguments, **how):
        monkeypatch.setattr(models, "_learn", learn)
        learnt = learn(*arguments, **how)
        change()
        return learnt

    monkeypatch.setattr(models, "_learn", learn_and_change)


def test_an_earlier_version_comes_back_with_its_own_pages_even_if_the_same_was_learnt(store, tmp_path):
    first = enrol(store, good := picture(tmp_path / "good.png"))
    with store.read() as connection:
        in_use = model_versions.active(connection)
    ImageOps.mirror(Image.open(good)).save(tmp_path / "forged.png")
    assert enrol(store, tmp_path / "forged.png", replace=True).arrays == first.arrays

    model_versions.switch(store, first.hash, "test", on=True)
    with store.read() as connection:
        assert (names(store), model_versions.active(connection)) == (["good.png"], in_use)
    enrol(store, picture(tmp_path / "more.png", 1))
    assert (names(store), versions(store)) == (["good.png", "more.png"], [(3, 2, True), (2, 1, False), (1, 1, False)])


def test_quick_removals_and_an_addition_all_hold(store, tmp_path):
    enrol(store, pictures(tmp_path / "good", 4))
    with ThreadPoolExecutor() as threads:
        paths = [str(tmp_path / "good" / f"0000{number}.png") for number in range(3)]
        changes = [threads.submit(models.remove_file, store, "shop", path, "test") for path in paths]
        changes.append(threads.submit(enrol, store, picture(tmp_path / "more.png", 9)))
    assert all(change.result() for change in changes)
    assert (names(store), list(Verification(store).faults())) == (["00003.png", "more.png"], [])


def test_a_removal_that_another_overtakes_is_learnt_again(store, tmp_path, monkeypatch):
    enrol(store, pictures(tmp_path, 3))
    meanwhile(monkeypatch, lambda: models.remove_file(store, "shop", str(tmp_path / "00001.png"), "test"))
    assert models.remove_file(store, "shop", str(tmp_path / "00000.png"), "test").pages == 1
    assert names(store) == ["00002.png"]


def test_a_family_that_is_deleted_during_a_change_stays_deleted(store, tmp_path, monkeypatch):
    enrol(store, pictures(tmp_path / "good", 2))
    meanwhile(monkeypatch, lambda: families.delete(store, "shop", "test"))
    with pytest.raises(Conflict, match="was deleted"):
        enrol(store, picture(tmp_path / "more.png", 9))
    with store.read() as connection:
        assert (families.file_counts(connection), model_versions.listing(connection)) == ({}, [])
    assert [*store.exhibits.places(), *store.models.places()] == []


def test_pages_that_are_erased_during_a_change_stay_erased(store, tmp_path, monkeypatch):
    enrol(store, pictures(tmp_path / "good", 2))
    meanwhile(monkeypatch, lambda: erasure.erase_enrolled_pages(store, "test", "shop"))
    enrol(store, picture(tmp_path / "more.png", 9))
    assert (names(store), list(Verification(store).faults())) == (["more.png"], [])


def test_a_deactivated_family_keeps_its_files(store, tmp_path):
    model_versions.switch(store, enrol(store, pictures(tmp_path, 3)).hash, "test", on=False)
    models.remove_file(store, "shop", str(tmp_path / "00000.png"), "test")
    assert versions(store) == [(2, 2, False), (1, 3, False)]
    enrol(store, picture(tmp_path / "more.png", 9))
    assert (names(store), versions(store)[0]) == (["00001.png", "00002.png", "more.png"], (3, 3, True))


def test_a_version_has_one_row_and_switches_all_its_models(site, tmp_path):
    def in_use():
        return {model["analyzer"] for model in site.admin.get("/api/v1/models").json() if model["active"]}

    enrol(site.store, pictures(tmp_path, 2))
    models.import_model(site.store, Model(card={"analyzer": "red", "family": "shop"}).to_bytes(), "test")
    page = site.admin.get("/family?name=shop").text
    assert (in_use(), page.count("/versions/"), page.count(">Active<")) == ({"red", "shade"}, 2, 1)

    for path, expected in [("1/activate", {"shade"}), ("2/deactivate", {"shade"}), ("1/deactivate", set())]:
        assert (site.admin.post(f"/api/v1/families/shop/versions/{path}").status_code, in_use()) == (204, expected)
    assert site.admin.post("/api/v1/families/shop/versions/3/activate").status_code == 404


def test_the_trail_names_each_change_as_what_it_is(store, tmp_path):
    first = enrol(store, pictures(tmp_path, 2))
    models.remove_file(store, "shop", str(tmp_path / "00000.png"), "test")
    model_versions.switch(store, first.hash, "test", on=True)
    families.switch(store, "shop", None, "test", on=False)
    models.calibrate(store, "shade", [tmp_path], 0.1, "test")
    families.delete(store, "shop", "test")
    with store.read() as connection:
        entries = audit_log.entries(connection, None, None, 10)[::-1]
    changes = ["enrolled", "page_removed", "activated", "deactivated", "calibrated", "deleted"]
    assert [entry.action.partition(".")[2] for entry in entries] == changes
    assert ".png" not in json.dumps([entry.detail for entry in entries])


def test_a_calibration_ends_with_its_analyzers_version_and_says_so(site, tmp_path, monkeypatch):
    store = site.store
    with monkeypatch.context() as earlier:
        earlier.setattr(installed().analyzer("shade"), "version", "0.9")
        (calibration,) = models.calibrate(store, "shade", [pictures(tmp_path / "honest", 2)], 0.1, "test").models
        enrol(store, picture(tmp_path / "dark.png", level=30))
        with store.read() as connection:
            assert model_versions.active(connection).keys() == {("shade", ""), ("shade", "shop")}

    submit(store, path := picture(tmp_path / "a.png", 9))
    drain(store)
    assert [result.model for result in outcomes(store)[0].results if result.analyzer == "shade"] == [None]
    with store.read() as connection:
        assert model_versions.active(connection).keys() == {("shade", "shop")}
    said = "made for its version 0.9, and is not used with 1.0"
    assert said in site.admin.get("/families").text
    assert said in run("models").stderr and said in run("scan", path, "--jobs", 1).stderr
    with pytest.raises(WrongCall, match=said):
        model_versions.switch(store, calibration.hash, "test", on=True)
    with pytest.raises(WrongCall, match=said):
        models.import_model(store, calibration.to_bytes(), "test")
