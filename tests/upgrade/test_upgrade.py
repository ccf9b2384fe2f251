"""What each release stored opens whole. `make_fixture.py` made the data with that release's own code."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from harness.pictures import counts, drain, outcomes, submit
from harness.servers import program
from tamperlens.config import settings
from tamperlens.config.registry import installed
from tamperlens.server.app import create_app
from tamperlens.services import backup
from tamperlens.store import erasure
from tamperlens.store.accounts import users
from tamperlens.store.db.database import Store
from tamperlens.store.models import families, model_versions
from tamperlens.store.verification import Verification


@pytest.fixture(params=["ac9ad2d", "f272afd"])
def release(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgresql"])
def released(release, request, tmp_path, monkeypatch):
    """The upgraded store, and what the release had said of it."""
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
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
    answers = {path: admin.get(path).json() for path in before["answers"]}
    for said in (answers, before["answers"]):
        said["/models"].sort(key=lambda model: model["hash"])
    for now, then in zip(answers["/models"], before["answers"]["/models"], strict=True):
        then["active"] &= not now["outdated"]
    for path in filter(lambda path: path.startswith("/cases/"), answers):
        for exhibit in before["answers"][path]["exhibits"]:
            exhibit.pop("screening", None)  # This tag only guards a decision against a change since it was read.
    assert known_part(answers, before["answers"]) == before["answers"]
    assert [case["reference"] for case in submitter.get("/cases").json()["cases"]] == ["uploaded"]
    assert admin.get(f"/exhibits/{outcomes(store)[0].id}/pages/1/map.png").status_code == 200
    assert list(Verification(store, before["head"]).faults()) == []


def test_queued_jobs_run_with_the_old_family_and_all_can_be_erased(released, release):
    store, _ = released
    assert [each.new for each in submit(store, "pages/queued.jpg", case="queued", family="shop")] == [False]
    drain(store)

    later = release != "ac9ad2d"
    assert counts(store) == {"done": 6 if later else 4, "failed": 1}
    for record in (record for record in outcomes(store) if record.case in ("queued", "uploaded")):
        assert (record.family, record.failures) == ("shop", [])
        assert {"document", "colour-svm"} <= {result.analyzer for result in record.results if result.model}

    assert erasure.erase_cases(store, "test", erasure.older_than(-1)) == (4 if later else 3)
    for family in ["shop", "forms"] if later else ["shop"]:
        erasure.erase_enrolled_pages(store, "test", family)
    assert (list(store.exhibits.places()), list(Verification(store).faults())) == ([], [])


@pytest.mark.parametrize("release", ["f272afd"])
def test_links_attachments_and_the_states_that_faults_left_come_through(released, monkeypatch):
    store, before = released
    (attached,) = (record for record in outcomes(store) if record.container)
    assert [link.case for link in attached.related] == ["screened"]
    assert len(store.storage.marks("installation-")) == 2
    assert (list(Verification(store).faults()), len(store.storage.marks("installation-"))) == ([], 1)

    monkeypatch.setattr(installed().analyzer("splicing"), "version", "later")
    with store.read() as connection:
        assert users.of_token(connection, before["tokens"]["demoted"]).role == "reviewer"
        assert len(model_versions.lapsed(connection)) == 1
        assert model_versions.families(connection) == {"shop"}
        versions = families.versions(connection, "forms")
    # The release kept no record of which models the first enrolment gave, so it has its page and cannot be activated.
    assert [(version.files, len(version.models)) for version in versions] == [(1, 2), (1, 2), (1, 0)]
    for number, page in [(None, "dark"), (2, "mirrored"), (3, "dark")]:
        families.switch(store, "forms", number, "test", on=True)
        with store.read() as connection:
            assert list(model_versions.enrolled_pages(connection, "forms").values()) == [f"pages/{page}.png"]


def test_an_upgraded_installation_can_be_backed_up_and_restored(released, tmp_path):
    store, before = released
    files = backup.back_up(store, tmp_path / "backup").files
    with Store(store.settings.model_copy(update={"home": tmp_path / "new", "database_url": None})) as new:
        assert backup.restore(new, tmp_path / "backup") == backup.Copied(files, [])
        assert (outcomes(new), list(Verification(new, before["head"]).faults())) == (outcomes(store), [])
