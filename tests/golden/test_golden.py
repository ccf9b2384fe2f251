"""Stored results of one version are reused, so an analyzer whose results change must change its version."""

import json

from tamperlens.config.registry import installed
from tests.golden.scores import RECORDED, changed_scores, measure


def test_no_analyzer_changes_its_scores_without_changing_its_version(tmp_path):
    recorded, measured = json.loads(RECORDED.read_text()), measure(tmp_path)

    built_in = {name for name, origin in installed().origins.items() if origin == "tamperlens"}
    assert recorded.keys() == built_in
    for name, before in recorded.items():
        now = measured[name]
        assert now["version"] == before["version"], "Record the new version: python -m tests.golden.scores"
        assert now["scores"].keys() == before["scores"].keys(), f"Routing sends other files to {name}."
        assert changed_scores(before["scores"], now["scores"]) == {}, f"Raise the version of {name}."
