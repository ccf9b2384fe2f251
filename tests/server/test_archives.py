import io
import zipfile

import pytest

from harness.pictures import tune
from tamperlens.store.schema.cases import cases
from tests.storage.test_intake import zipped


def test_an_archive_gives_its_files_and_a_bad_one_costs_only_itself(site):
    red, damaged = site.png(red=True), bytearray(zipped({"b.png": site.png(1)}))
    damaged[5000:5010] = bytes(10)
    members = {"../a.png": red, "__MACOSX/._a.png": b"", "inner.zip": bytes(damaged)}
    files = {"in.zip": zipped(members), "empty.zip": zipped({".DS_Store": b""}), "cut.zip": zipped(members)[:99]}
    case = site.screened(files, headers={"Idempotency-Key": "k"})
    found = {exhibit["file"]: exhibit["verdict"] or exhibit["error"][:22] for exhibit in case["exhibits"]}
    assert found == {
        "in.zip/a.png": "suspicious",
        "in.zip/inner.zip/b.png": "The archive is damaged",
        "empty.zip": "The archive holds no f",
        "cut.zip": "This is an archive, no",
    }
    assert site.clerk.get(f"/api/v1/exhibits/{case['exhibits'][0]['id']}/original").content == red
    assert site.opened(files, headers={"Idempotency-Key": "k"}) == case["id"]
    assert site.clerk.get(f"/api/v1/cases/{case['id']}/report.html").status_code == 200


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"a": bytes(300_000), "b": bytes(300_000)}, "server.upload_bytes"),
        (dict.fromkeys(map(str, range(1001)), b""), "1,000 files"),
        (dict.fromkeys(map(str, range(3001)), b""), "1,000 files"),
    ],
    ids=["bytes", "files", "index"],
)
def test_an_archive_counts_against_the_limits_of_its_upload(sqlite_site, members, cause):
    tune(sqlite_site.store, server={"upload_bytes": 500_000})
    answer = sqlite_site.post({"a.png": b"a", "in.zip": zipped(members)})
    assert (answer.status_code, cause in answer.json()["detail"]) == (413, True)
    assert (sqlite_site.rows(cases), sqlite_site.stored_files()) == (0, set())


def test_a_family_is_enrolled_from_an_archive(sqlite_site):
    packed = io.BytesIO(zipped({f"{n}.png": sqlite_site.png(n) for n in range(3)}))
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("odd.png", b"a")
    learnt = sqlite_site.post({"in.zip": packed.getvalue()}, sqlite_site.admin, "/api/v1/families", family="a").json()
    assert (learnt["pages"], list(learnt["refused"])) == (3, ["in.zip/odd.png"])
