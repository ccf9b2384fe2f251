"""What the first release stored opens whole. `make_fixture.py` made the data with that release's own code."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from harness.pictures import counts, drain, outcomes, submit
from harness.servers import program
from tamperlens.config import settings
from tamperlens.server.app import create_app
from tamperlens.store import erasure
from tamperlens.store.db.database import Store
from tamperlens.store.verification import Verification


@pytest.fixture(params=["sqlite", "postgresql"])
def released(request, tmp_path, monkeypatch):
    """The upgraded store, and what the release had said of it."""
    with tarfile.open(Path(__file__).with_name("released.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / request.param
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TAMPERLENS_HOME", str(folder / "home"))
    if request.param == "postgresql":
        monkeypatch.setenv("TAMPERLENS_DATABASE_URL", url := request.getfixturevalue("postgres_url"))
        load = [program("psql"), "--set", "ON_ERROR_STOP=1", "--single-transaction", "--file", folder / "dump.sql", url]
        subprocess.run(load, check=True, stdout=subprocess.DEVNULL)
    with Store(settings.load()) as store:
        yield store, json.loads((folder / "answers.json").read_text())


def known_part(now, before):
    """Leaves out the fields that were added since."""
    if isinstance(now, dict) and isinstance(before, dict):
        return {key: known_part(value, before[key]) for key, value in now.items() if key in before}
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return list(map(known_part, now, before))
    return now


def test_the_old_tokens_get_the_same_results_decisions_and_models(released):
    store, before = released
    admin, submitter = (
        TestClient(create_app(store), "http://localhost/api/v1", headers={"Authorization": f"Bearer {token}"})
        for token in (before["tokens"]["admin"], before["tokens"]["submitter"])
    )
    assert "The total was retyped." in json.dumps(before["answers"])
    assert (
        known_part({path: admin.get(path).json() for path in before["answers"]}, before["answers"]) == before["answers"]
    )
    assert [case["reference"] for case in submitter.get("/cases").json()["cases"]] == ["uploaded"]
    assert admin.get(f"/exhibits/{outcomes(store)[0].id}/pages/1/map.png").status_code == 200
    assert list(Verification(store, before["head"]).faults()) == []


def test_queued_jobs_run_with_the_old_family_and_all_can_be_erased(released):
    store, _ = released
    assert [each.new for each in submit(store, "pages/queued.jpg", case="queued", family="shop")] == [False]
    drain(store)

    assert counts(store) == {"done": 4, "failed": 1}
    for record in (record for record in outcomes(store) if record.case != "screened"):
        assert (record.family, record.failures) == ("shop", [])
        assert {"document", "colour-svm"} <= {result.analyzer for result in record.results if result.model}

    assert erasure.erase_cases(store, "test", erasure.older_than(-1)) == 3
    erasure.erase_enrolled_pages(store, "test", "shop")
    assert (list(store.exhibits.places()), list(Verification(store).faults())) == ([], [])
