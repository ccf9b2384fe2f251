"""Extractors and whole-exhibit analyzers."""

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import func, select

import tamperlens
from harness.pictures import json_lines, picture, run
from tamperlens import Analyzer, Extractor, Result
from tamperlens.store.schema.results import extracts
from tamperlens.testing import check_analyzer

pytestmark = pytest.mark.usefixtures("trial_steps")


def sheets(path, *levels):
    first, *rest = (Image.fromarray(np.full((32, 32, 3), level, np.uint8)) for level in levels)
    first.save(path, save_all=True, append_images=rest)
    return path


def test_an_extract_is_computed_once_for_all_analyzers_and_screenings(store, tmp_path, home):
    path = sheets(tmp_path / "a.tif", 100, 110, 120)
    list(tamperlens.scan(path, analyzer="glare"))
    (record,) = tamperlens.scan(path)
    assert {"glare", "drift"} <= {result.analyzer for result in record.results if result.score == 0}
    assert (home / "extracted").read_text().split() == ["1", "2", "3"]


def test_a_new_version_of_an_extractor_is_a_new_result(sqlite_store, tmp_path, home, monkeypatch):
    def keys():
        (record,) = json_lines(run("scan", picture(tmp_path / "a.png"), "--json").stdout)
        return {result["analyzer"]: result["key"] for result in record["results"]}

    before = keys()
    monkeypatch.setenv("TRIAL_EXTRACTOR_VERSION", "2")
    assert {name for name, key in keys().items() if key != before[name]} == {"glare", "drift"}
    assert (home / "extracted").read_text().split() == ["1", "1"]


def test_extracts_are_erased_with_their_case(store, tmp_path):
    def stored():
        with store.read() as connection:
            return connection.scalar(select(func.count()).select_from(extracts))

    list(tamperlens.scan(picture(tmp_path / "a.png"), case="claim"))
    assert stored() == 1
    run("erase", "--case", "claim", "--yes")
    assert stored() == 0


def test_an_analyzer_of_the_whole_exhibit_sees_every_page_and_points_at_one(sqlite_store, tmp_path):
    (record,) = tamperlens.scan(sheets(tmp_path / "a.tif", 100, 110, 200, 100, 20))
    assert [finding.page for finding in record.evidence] == [3, 5]
    assert (record.evidence[0].values, record.evidence[0].other_box) == ({"was": "100", "now": "200"}, (8, 8, 4, 4))


@pytest.mark.parametrize("name", ["glare", "drift", "twin"])
def test_the_conformance_checks_pass_each_kind_of_analyzer(name):
    check_analyzer(name)


def test_the_conformance_checks_catch_an_undeclared_extractor_and_a_lossy_one():
    width = Extractor("width", "1", lambda page: (page.width,), stored_as=object)

    class Undeclared(Analyzer):
        name, version = "undeclared", "1"

        def analyze(self, page):
            return Result(float(page.extract(width)[0] > 10_000))

    with pytest.raises(AssertionError, match="width, which is not in `requires`"):
        check_analyzer(Undeclared())
    Undeclared.requires = [width]
    with pytest.raises(AssertionError, match="Storing changes what width gives"):
        check_analyzer(Undeclared())
