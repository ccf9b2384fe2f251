import hashlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import func, select

import tamperlens
from harness.pictures import RED_BOX, counts, outcomes, picture, pictures
from tamperlens.store.schema.results import results


def scan(*paths, **how):
    return list(tamperlens.scan(paths, jobs=1, **how))


def test_a_folder_is_screened_in_order_and_a_bad_file_stops_nothing(store, tmp_path):
    picture(tmp_path / "a.png", red=True)
    (tmp_path / "b.jpg").write_text("not a picture")
    picture(tmp_path / "c.png")
    picture(tmp_path / "d.png", size=(4, 4))

    red, bad, plain, tiny = scan(tmp_path)

    assert [Path(r.file).name for r in (red, bad, plain, tiny)] == ["a.png", "b.jpg", "c.png", "d.png"]
    assert [r.verdict for r in (red, bad, plain, tiny)] == ["suspicious", None, "no_traces", "inconclusive"]
    assert bad.error and bad.score is None
    assert [finding.box for finding in red.evidence] == [RED_BOX]
    assert counts(store) == {"done": 3, "failed": 1}
    assert outcomes(store) == [red, plain, tiny, bad]


def test_the_file_is_kept_byte_for_byte_under_its_hash(sqlite_store, tmp_path):
    data = picture(tmp_path / "a.jpg").read_bytes()
    (record,) = scan(tmp_path)
    assert record.sha256 == hashlib.sha256(data).hexdigest()
    assert sqlite_store.exhibits.read(record.sha256) == data


def test_work_is_reused_until_a_setting_changes(store, tmp_path, monkeypatch):
    diary = tmp_path / "diary"
    monkeypatch.setenv("TAMPERLENS_ANALYZERS__RED__DIARY", str(diary))
    (first,) = scan(picture(tmp_path / "a.png", red=True))
    (second,) = scan(picture(tmp_path / "other name.png", red=True))
    assert diary.read_text().count("ran") == 1
    assert second.results == first.results

    monkeypatch.setenv("TAMPERLENS_ANALYZERS__RED__LEVEL", "255")
    (third,) = scan(tmp_path / "a.png")
    assert diary.read_text().count("ran") == 2
    assert third.verdict == "no_traces"
    assert next(r for r in third.results if r.analyzer == "red").settings["level"] == 255
    with store.read() as connection:
        assert connection.scalar(select(func.count()).where(results.c.analyzer == "moody")) == 1


def test_an_advisory_analyzer_decides_only_when_named_or_promoted(sqlite_store, tmp_path, monkeypatch):
    path = picture(tmp_path / "a.png", red=True)
    monkeypatch.setenv("TAMPERLENS_ANALYZERS__RED__DECIDING", "false")
    (advised,) = scan(path)
    assert advised.verdict == "inconclusive"  # `moody` alone reads no pixels, so it cannot clear the page
    assert next(r for r in advised.results if r.analyzer == "red").verdict == "suspicious"

    (named,) = scan(path, analyzer="red")
    assert (named.verdict, [r.analyzer for r in named.results]) == ("suspicious", ["red"])


def test_each_page_gets_its_findings_and_a_map_of_its_size(sqlite_store, tmp_path):
    first, second = (Image.open(picture(tmp_path / f"{n}.png", red=bool(n), size=(64 + n, 48))) for n in range(2))
    first.save(tmp_path / "two.tif", save_all=True, append_images=[second])

    (record,) = scan(tmp_path / "two.tif", maps=tmp_path / "maps")

    assert [(finding.page, finding.box) for finding in record.evidence] == [(2, RED_BOX)]
    blank, marked = (np.asarray(Image.open(path)) for path in record.maps)
    assert (blank.shape, blank.max(), marked.shape) == ((48, 64), 0, (48, 65))
    assert np.array_equal(marked >= 128, (np.asarray(second) == (255, 0, 0)).all(axis=2))


def test_a_person_can_override_routing(sqlite_store, tmp_path):
    path = picture(tmp_path / "a.png")
    assert [scan(path, kind=kind)[0].kind for kind in ("photo", "document")] == ["photo", "document"]


@pytest.mark.parametrize("mistake", [{"analyzer": "nonesuch"}, {"family": "nonesuch"}, {"kind": "nonesuch"}])
def test_a_mistaken_name_is_refused_before_anything_is_stored(sqlite_store, tmp_path, mistake):
    with pytest.raises(tamperlens.WrongCall, match="nonesuch"):
        scan(picture(tmp_path / "a.png"), **mistake)
    assert counts(sqlite_store) == {}


def test_abandoning_the_results_leaves_the_rest_queued_for_the_next_scan(sqlite_store, tmp_path, monkeypatch):
    monkeypatch.setenv("TAMPERLENS_ANALYZERS__RED__SECONDS", "0.3")
    records = tamperlens.scan(pictures(tmp_path, 8), jobs=1)
    next(records)
    records.close()
    assert set(counts(sqlite_store)) == {"done", "queued"}

    assert len(scan(tmp_path)) == 8
    assert counts(sqlite_store) == {"done": 8}


def test_features_come_back_as_one_array(store, tmp_path):
    scan(pictures(tmp_path / "in", 3))
    found = tamperlens.features("red")
    expected = [np.asarray(Image.open(name)).mean(axis=(0, 1)) for name in found.name]
    assert found.values.shape == (3, 3)
    assert np.array_equal(found.values, expected)
