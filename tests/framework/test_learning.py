import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from sklearn.metrics import roc_auc_score

import tamperlens
from harness.pictures import RED_BOX, counts, drain, outcomes, picture, pictures, submit
from tamperlens import Limits, Model, WrongCall
from tamperlens.config.plans import Request
from tamperlens.queue import control
from tamperlens.services import examples, models
from tamperlens.services.evaluation import figures
from tamperlens.services.evaluation.dataset import evaluate
from tamperlens.store.models import model_versions


def enrol(store, family, folder, **how):
    return models.enrol_paths(store, family, [folder], "tester", **how)


def shade(record):
    return next(result for result in record.results if result.analyzer == "shade")


def test_routing_finds_a_page_s_family_and_a_claim_overrides_it(store, tmp_path):
    dark = enrol(store, "dark", pictures(tmp_path / "dark", 3, level=50))
    enrol(store, "light", pictures(tmp_path / "light", 3, level=170))
    paths = [picture(tmp_path / f"{level}.png", 9, level=level) for level in (50, 170, 110)]

    matched = list(tamperlens.scan(paths, jobs=1))
    claimed = list(tamperlens.scan(paths, jobs=1, family="dark", analyzer="shade"))

    assert [record.family for record in matched] == ["dark", "light", None]
    assert (shade(matched[0]).model, shade(matched[2]).model) == (dark.models[0].hash, None)
    assert [record.verdict for record in claimed] == ["no_traces", "suspicious", "suspicious"]


def test_more_pages_make_a_new_version_and_the_old_results_and_version_remain(store, tmp_path):
    old = enrol(store, "forms", pictures(tmp_path / "first", 2, level=50)).models[0].hash
    submit(store, picture(tmp_path / "a.png", 9, level=170), family="forms", analyzers=["shade"])
    drain(store)
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "notes.txt").write_text("not a page")

    learnt = enrol(store, "forms", pictures(tmp_path / "more", 3, level=170))
    control.rescreen(store, "tester")
    drain(store)

    assert (learnt.pages, [Path(name).name for name in learnt.refused]) == (5, ["notes.txt"])
    assert {Path(name).parent.name for name, _ in learnt.unusual} == {"first"}
    history = [(record.verdict, shade(record).model) for record in outcomes(store, history=True)]
    assert history == [("suspicious", old), ("no_traces", learnt.models[0].hash)]
    assert counts(store) == {"done": 1}

    model_versions.switch(store, old[:8], "tester", on=True)
    with store.read() as connection:
        assert model_versions.active(connection)["shade", "forms"].hash == old
    assert enrol(store, "forms", pictures(tmp_path / "last", 1), replace=True).pages == 1


def test_an_exported_model_holds_no_pixels_and_imports_under_the_same_hash(sqlite_store, tmp_path):
    (model,) = enrol(sqlite_store, "forms", pictures(tmp_path, 2)).models
    exported = sqlite_store.models.read(model.hash)
    assert "corner" in model.personal
    assert zipfile.ZipFile(io.BytesIO(exported)).namelist() == ["card.json", "level.npy"]
    assert models.import_model(sqlite_store, exported, "tester").hash == model.hash


@given(st.dictionaries(st.from_regex("[a-z]{1,5}", fullmatch=True), arrays("float32", array_shapes(min_dims=0))))
def test_a_model_survives_its_file(parameters):
    model = Model(parameters, {"said": "é"})
    loaded = Model.from_bytes(model.to_bytes())
    assert (loaded.hash, loaded.card) == (model.hash, model.card)
    assert all(np.array_equal(loaded.arrays[name], array, equal_nan=True) for name, array in parameters.items())


def test_a_model_file_with_a_pickle_is_refused():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("card.json", "{}")
        archive.writestr("weights.npy", pickle.dumps([1]))
    with pytest.raises(WrongCall, match="not a Tamperlens model"):
        Model.from_bytes(packed.getvalue())


def test_training_shows_when_headers_alone_give_the_labels_away(sqlite_store, tmp_path):
    for seed in range(10):
        picture(tmp_path / "authentic" / f"{seed}.jpg", seed, quality=95)
        picture(tmp_path / "forged" / f"{seed}.jpg", seed, quality=70)
    (model,) = models.train(sqlite_store, "shade", [tmp_path / "authentic"], [tmp_path / "forged"], "tester").models
    held = model.card["held_out"]
    assert (held["pages"], held["as_given"]["accuracy"], held["headers_alone"]["accuracy"]) == (6, 0.5, 1.0)


def test_examples_too_large_to_keep_are_read_again_in_any_order(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "_KEPT_PIXELS", 0)
    first, *rest = (Image.new("RGB", (8, 8), (level,) * 3) for level in (1, 2, 3))
    first.save(tmp_path / "three.tif", save_all=True, append_images=rest)
    pages = examples.Examples.of({"three": tmp_path / "three.tif"}, Limits(), {})
    assert [[page.rgb[0, 0, 0] for page in chosen] for chosen in (pages, pages[::-1])] == [[1, 2, 3], [3, 2, 1]]
    assert pages[-2].number == 2


def test_evaluation_measures_a_labelled_folder_and_leaves_the_store_alone(sqlite_store, tmp_path):
    pictures(tmp_path / "enrol", 2)
    pictures(tmp_path / "authentic", 4), pictures(tmp_path / "authentic", 1, first=4, red=True)
    mask = Image.new("L", (64, 48))
    mask.paste(255, (*RED_BOX[:2], RED_BOX[0] + RED_BOX[2], RED_BOX[1] + RED_BOX[3]))
    (tmp_path / "masks").mkdir()
    for seed, edit in enumerate(["paint"] * 3 + ["hidden"] * 2):
        picture(tmp_path / "forged" / f"{seed}-{edit}.png", seed + 10, red=edit == "paint")
        mask.save(tmp_path / "masks" / f"{seed}-{edit}.png")

    found = evaluate(sqlite_store, tmp_path, Request(), jobs=1)

    assert (found.overall.caught.value, found.false_alarms.value, found.overall.pixel_f1.value) == (0.6, 0.2, 0.6)
    assert (found.overall.auc.value, found.header_auc.value, found.enrolled_pages) == (0.7, 0.5, 2)
    assert {edit: detection.caught.value for edit, detection in found.by_edit.items()} == {"hidden": 0, "paint": 1}
    with sqlite_store.read() as connection:
        assert (counts(sqlite_store), model_versions.listing(connection)) == ({}, [])


@given(*[st.lists(st.sampled_from([0, 0.2, 0.5, 0.9]), min_size=1, max_size=12)] * 2)
def test_the_area_under_the_drawn_curve_is_scikit_learn_s_auc(authentic, forged):
    alarms, caught = zip(*figures.roc(np.array(authentic), np.array(forged)), strict=True)
    expected = roc_auc_score([0] * len(authentic) + [1] * len(forged), authentic + forged)
    assert np.trapezoid(caught, alarms) == pytest.approx(expected)
