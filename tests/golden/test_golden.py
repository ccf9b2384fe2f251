"""Stored results of one version are reused, so an analyzer whose results change must change its version."""

import json

import pytest

from tamperlens.config.registry import installed
from tests.golden.scores import RECORDED, changed_scores, measure


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    return measure(tmp_path_factory.mktemp("golden"))


def test_the_same_files_are_flagged(measured):
    """Unlike the scores, this holds with an older OpenCV, which draws the sample receipts a little differently."""

    def flagged(found):
        return {(name, file) for name in found for file, score in found[name]["scores"].items() if (score or 0) >= 0.5}

    assert flagged(measured) == flagged(json.loads(RECORDED.read_text()))


def test_no_analyzer_changes_its_scores_without_changing_its_version(measured):
    recorded = json.loads(RECORDED.read_text())
    built_in = {name for name, origin in installed().origins.items() if origin == "tamperlens"}
    built_in -= {"facts", "consistency"}  # They give a file no score.
    assert recorded.keys() == built_in
    for name, before in recorded.items():
        now = measured[name]
        assert now["version"] == before["version"], "Record the new version: python -m tests.golden.scores"
        assert now["scores"].keys() == before["scores"].keys(), f"Routing sends other files to {name}."
        assert changed_scores(before["scores"], now["scores"]) == {}, f"Raise the version of {name}."
