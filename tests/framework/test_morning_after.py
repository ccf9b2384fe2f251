"""What an operator does with a finished batch."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness.pictures import RED_BOX, json_lines, picture, run
from tamperlens.store.reviews import decisions


@pytest.fixture
def batch(sqlite_store, tmp_path):
    """The records of three claims, by file name. A reviewer has confirmed the red file."""
    picture(tmp_path / "in" / "claim-1" / "plain.png")
    picture(tmp_path / "in" / "claim-2" / "red.png", 1, red=True)
    picture(tmp_path / "in" / "claim-2" / "other.png", 2)
    picture(tmp_path / "in" / "claim-3" / "icon.png", size=(4, 4))
    said = run("scan", "in", "--case-per-folder", "--party", "firm-7", "--json", cwd=tmp_path).stdout
    records = {Path(record["file"]).name: record for record in json_lines(said)}
    decisions.decide(sqlite_store, records["red.png"]["id"], "rita", "confirmed", "=1+1")
    return records


def rows(*arguments):
    return list(csv.DictReader(io.StringIO(run(*arguments, "--csv").stdout.removeprefix("\ufeff"))))


def test_cases_are_listed_the_worst_first_with_their_counts(batch):
    found = json_lines(run("cases", "--json").stdout)
    assert [(case["reference"], case["state"], case["verdict"], case["files"]) for case in found] == [
        ("claim-2", "done", "suspicious", 2),
        ("claim-3", "done", "inconclusive", 1),
        ("claim-1", "done", "no_traces", 1),
    ]
    assert (found[0]["counts"]["suspicious"], found[0]["counts"]["no_traces"], found[0]["party"]) == (1, 1, "firm-7")
    assert [(row["id"], row["suspicious"]) for row in rows("cases")] == [
        (c["id"], str(c["counts"]["suspicious"])) for c in found
    ]
    assert "claim-2  (1 suspicious, 1 no_traces)" in run("cases").stdout


def test_results_are_filtered_by_verdict_review_and_time(batch):
    def names(*options):
        return {Path(record["file"]).name for record in json_lines(run("results", "--json", *options).stdout)}

    assert names("--verdict", "no_traces", "--since", "2000-01-01") == {"plain.png", "other.png"}
    assert names("--review", "confirmed", "--since", "12h") == {"red.png"}
    assert names("--review", "none", "--case", "claim-2") == {"other.png"}
    assert names("--since", "2999-01-01T08:00+01:00") == set()
    assert "2027-01-31" in run("results", "--since", "01/02/2027", expect=2).stderr


def test_the_spreadsheet_has_notes_times_decisions_and_what_was_not_checked(batch):
    found = {Path(row["file"]).name: row for row in rows("results")}
    red, icon = found["red.png"], found["icon.png"]
    assert (red["decision"], red["reviewer"], red["decision_note"]) == ("confirmed", "rita", "'=1+1")
    assert "2000" < red["received"] <= red["screened"] <= red["decided"]
    assert icon["unchecked"].startswith("The picture is too small. Ask the sender for the original")
    assert icon["notes"] == "Page 1: The picture is too small."
    [reason] = batch["icon.png"]["unchecked"]
    assert reason.startswith("The picture is too small. Ask the sender for the original file")
    assert "Not checked: The picture is too small." in run("results").stdout


def test_maps_come_with_the_suspicious_picture_and_its_marks(batch, tmp_path):
    run("results", "--case", "claim-2", "--maps", tmp_path / "out")
    (path,) = (tmp_path / "out").glob("*-marked.png")
    marked, plain = (np.asarray(Image.open(p).convert("RGB")) for p in (path, tmp_path / "in/claim-2/red.png"))
    x, y, width, height = RED_BOX
    assert path.name.startswith("red-") and (marked != plain)[y - 3 : y + height, x - 3 : x + width].any()
    assert (marked[-4:, -4:] == plain[-4:, -4:]).all()
