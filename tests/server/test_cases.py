import hashlib
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from harness.pictures import RED_BOX, drain, tune
from tamperlens.filestore.files import StorageFault
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.common import storable
from tamperlens.store.schema.jobs import jobs


def test_a_case_goes_from_upload_to_verdict(site):
    forged = site.png(1, red=True)
    id = site.opened({"a.png": site.png(), "b.png": forged}, reference="C-1", metadata='{"policy": 7}')
    assert (site.case(id)["state"], site.case(id)["verdict"]) == ("queued", None)
    drain(site.store)
    case = site.case(id)
    assert [case[name] for name in ("id", "reference", "state", "verdict")] == [id, "C-1", "done", "suspicious"]
    assert case["metadata"] == {"policy": 7}
    honest, edited = case["exhibits"]
    assert (honest["file"], honest["verdict"], honest["error"]) == ("a.png", "no_traces", None)
    assert edited["sha256"] == hashlib.sha256(forged).hexdigest()
    [red] = [result for result in edited["results"] if result["analyzer"] == "red"]
    assert (red["version"], red["findings"][0]["box"], red["findings"][0]["page"]) == ("1.0", list(RED_BOX), 1)


def test_a_file_that_cannot_be_read_fails_alone(sqlite_site):
    case = sqlite_site.screened({"empty.jpg": b"", "good.png": sqlite_site.png()})
    empty, good = case["exhibits"]
    assert (empty["error"], empty["verdict"], empty["score"]) == (
        "The file is empty. Ask the sender for the file again.",
        None,
        None,
    )
    assert (good["verdict"], case["state"], case["verdict"]) == ("no_traces", "done", "inconclusive")


def test_originals_maps_features_and_pictures_can_be_fetched(site):
    data = site.png(red=True)
    [exhibit] = site.screened({"a.png": data})["exhibits"]
    path, (x, y, width, height) = f"/api/v1/exhibits/{exhibit['id']}", RED_BOX
    assert site.clerk.get(f"{path}/original").content == data
    marked = np.asarray(Image.open(io.BytesIO(site.clerk.get(exhibit["maps"][0]).content))) >= 128
    assert marked.shape == (48, 64)
    assert marked[y : y + height, x : x + width].sum() == marked.sum() == width * height
    pixels = np.asarray(Image.open(io.BytesIO(data)))
    assert site.clerk.get(f"{path}/features/red").json()[0]["features"] == pytest.approx(pixels.mean(axis=(0, 1)))
    view = site.clerk.get(exhibit["maps"][0], params={"analyzer": "red", "view": "colour"})
    assert np.array_equal(Image.open(io.BytesIO(view.content)), pixels[..., 0])
    assert np.array_equal(Image.open(io.BytesIO(site.clerk.get(f"{path}/pages/1/picture?size=full").content)), pixels)
    for missing in ("pages/2/picture", "features/nobody", "pages/1/map.png?analyzer=red&view=nothing"):
        assert site.clerk.get(f"{path}/{missing}").status_code == 404


def test_metadata_is_read_from_pictures_and_pdfs(sqlite_site):
    exif, pdf = Image.Exif(), io.BytesIO()
    exif[0x0131] = "An Editor"
    Image.new("RGB", (64, 48)).save(pdf, "PDF", producer="A Scanner")
    photo, scan = sqlite_site.screened({"a.png": sqlite_site.png(exif=exif), "b.pdf": pdf.getvalue()})["exhibits"]
    assert sqlite_site.clerk.get(f"/api/v1/exhibits/{photo['id']}/metadata").json()["Software"] == "An Editor"
    assert sqlite_site.clerk.get(f"/api/v1/exhibits/{scan['id']}/metadata").json()["Producer"] == "A Scanner"


def test_a_damaged_stored_file_is_not_handed_out(sqlite_site):
    [exhibit] = sqlite_site.screened({"a.png": sqlite_site.png()})["exhibits"]
    with open(sqlite_site.store.exhibits.place(exhibit["sha256"]), "ab") as file:  # noqa: PTH123
        file.write(b"!")
    answer = sqlite_site.clerk.get(f"/api/v1/exhibits/{exhibit['id']}/original")
    assert (answer.status_code, answer.json()["detail"]) == (503, "The stored file no longer matches its hash.")


def test_an_idempotency_key_makes_a_retry_harmless(site):
    files, key = {"a.png": site.png()}, {"Idempotency-Key": "k"}
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(lambda _: site.post(files, headers=key), range(6)))
    assert len({answer.json()["id"] for answer in answers}) == 1
    assert [answer.headers.get("Idempotent-Replayed") for answer in answers].count("true") == 5
    assert (site.rows(cases), site.rows(jobs)) == (1, 1)
    assert site.post({"a.png": site.png(1)}, headers=key).status_code == 409
    assert len(site.stored_files()) == 1
    assert site.opened(files, site.rival, headers=key) != answers[0].json()["id"]


def test_twenty_clients_at_once_lose_nothing(site):
    files = [{f"{n}.png": site.png(n), "shared.png": site.png(99)} for n in range(20)]
    with ThreadPoolExecutor(20) as threads:
        ids = list(threads.map(site.opened, files))
    drain(site.store)
    for id, sent in zip(ids, files, strict=True):
        got = {exhibit["file"]: (exhibit["sha256"], exhibit["verdict"]) for exhibit in site.case(id)["exhibits"]}
        assert got == {name: (hashlib.sha256(data).hexdigest(), "no_traces") for name, data in sent.items()}


def test_added_files_open_a_case_again_and_are_not_added_twice(site):
    id = site.screened({"a.png": site.png()})["id"]
    for _ in range(2):
        assert site.post({"b.png": site.png(red=True)}, path=f"/api/v1/cases/{id}/files").status_code == 202
    assert (site.case(id)["state"], site.case(id)["verdict"]) == ("running", None)
    drain(site.store)
    assert (len(site.case(id)["exhibits"]), site.case(id)["verdict"]) == (2, "suspicious")


def test_a_cancelled_case_can_be_screened_again_and_keeps_its_history(site):
    id = site.opened({"a.png": site.png()})
    assert site.clerk.post(f"/api/v1/cases/{id}/cancel").json() == {"count": 1}
    assert (site.case(id)["state"], site.case(id)["verdict"]) == ("cancelled", "inconclusive")
    assert site.reviewer.post(f"/api/v1/cases/{id}/screen-again", json={"kind": "document"}).json() == {"count": 1}
    drain(site.store)
    [exhibit] = site.case(id)["exhibits"]
    history = site.clerk.get(f"/api/v1/exhibits/{exhibit['id']}/screenings").json()
    assert [(past["state"], past["kind"]) for past in history] == [("done", "document"), ("cancelled", None)]


def test_bulk_cases_queue_behind_interactive_ones(sqlite_site):
    sqlite_site.opened({"a.png": b"a"}, priority="bulk")
    sqlite_site.opened({"b.png": b"b"})
    with sqlite_site.store.read() as connection:
        assert [job.priority for job in connection.execute(jobs.select().order_by("id"))] == [1, 0]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"reference": " "}, "reference"),
        ({"reference": "x" * 501}, "500"),
        ({"family": "nobody"}, "No family called 'nobody'"),
        ({"famly": "typo"}, "famly"),
        ({"priority": "urgent"}, "priority"),
        ({"metadata": "[1]"}, "JSON object"),
        ({"metadata": '{"a": NaN}'}, "metadata"),
        ({"metadata": '{"a": "\\ud800"}'}, "metadata"),
        ({"metadata": "[" * 5000}, "metadata"),
    ],
)
def test_a_mistaken_request_names_its_cause_and_leaves_nothing(sqlite_site, fields, cause):
    answer = sqlite_site.post({"a.png": b"a"}, **fields)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert (sqlite_site.rows(cases), sqlite_site.stored_files()) == (0, set())


def test_a_case_keeps_the_first_party_that_is_named(sqlite_site):
    id = sqlite_site.opened({"a": b"a"})
    path = f"/api/v1/cases/{id}/files"
    assert [sqlite_site.post({party or "b": b"b"}, path=path, party=party).status_code for party in ("P", "", "Q")] == [
        202,
        202,
        422,
    ]
    assert (sqlite_site.case(id)["party"], len(sqlite_site.case(id)["exhibits"])) == ("P", 3)


def test_a_case_needs_a_file(sqlite_site):
    assert sqlite_site.post({}).json()["detail"] == "files: Field required"


def test_uploads_past_a_limit_are_refused_whole(sqlite_site):
    tune(sqlite_site.store, limits={"file_bytes": 1000}, server={"upload_bytes": 200_000})
    large_file = sqlite_site.post({"small": b"a", "large": bytes(1001)})
    assert (large_file.status_code, large_file.json()["detail"][:15]) == (413, "large is larger")
    assert "server.upload_bytes" in sqlite_site.post({"a": bytes(200_001)}).json()["detail"]
    part = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    unannounced = sqlite_site.clerk.post("/api/v1/cases", content=iter([part, bytes(200_001)]), headers=headers)
    assert unannounced.status_code == 413
    assert "Maximum number of files is 1000" in sqlite_site.post({str(n): b"" for n in range(1001)}).json()["detail"]
    assert (sqlite_site.rows(cases), sqlite_site.stored_files()) == (0, set())


def test_only_an_upload_may_be_large(sqlite_site):
    files = {"a": bytes(150_000)}
    assert sqlite_site.post(files).status_code == 202
    assert sqlite_site.post(files, sqlite_site.admin, "/api/v1/tokens").status_code == 413
    assert sqlite_site.post(files, sqlite_site.browser(), "/sign-in").status_code == 413
    assert sqlite_site.post(files, metadata=" " * 70_000).status_code == 400


def test_an_upload_that_fails_part_way_leaves_no_file(sqlite_site, monkeypatch):
    def full(*_):
        raise StorageFault("The disk is full.")

    monkeypatch.setattr("tamperlens.store.cases.intake.admit", full)
    answer = sqlite_site.post({"a.png": b"a"})
    assert (answer.status_code, sqlite_site.rows(cases), sqlite_site.stored_files()) == (503, 0, set())


def test_cases_are_listed_by_filter_and_page(site):
    ids = [site.screened({"a.png": site.png(n, red=n == 1)}, reference=f"C-{n}")["id"] for n in range(3)]
    ids.append(site.opened({"a.png": b"a"}, site.rival))

    def listed(**query):
        page = site.reviewer.get("/api/v1/cases", params=query).json()
        return [case["id"] for case in page["cases"]], page["next"]

    assert listed(limit=3) == (ids[:0:-1], ids[1])
    assert listed(limit=3, cursor=ids[1]) == (ids[:1], None)
    assert listed(verdict="suspicious")[0] == listed(reference="C-1")[0] == [ids[1]]
    assert listed(state="queued")[0] == listed(submitter="rival")[0] == [ids[3]]
    assert (listed(until="2020-01-01T00:00:00Z")[0], listed(since="2020-01-01T00:00:00Z")[0]) == ([], ids[::-1])


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(words=st.text(min_size=1, max_size=30).filter(str.strip))
def test_any_text_serves_as_a_reference_and_finds_its_case(site, words):
    id = site.opened({"a.png": b"a"}, reference=words)
    assert site.case(id)["reference"] == storable(words)
    assert id in [case["id"] for case in site.clerk.get("/api/v1/cases", params={"reference": words}).json()["cases"]]
    assert site.clerk.get("/api/v1/exhibits", params={"q": words}).json()["exhibits"][0]["case_id"] == id
    assert site.clerk.get(f"/cases/{id}").status_code == 200


def test_the_api_describes_itself(sqlite_site):
    described = sqlite_site.clerk.get("/openapi.json").json()
    assert "multipart/form-data" in described["paths"]["/api/v1/cases"]["post"]["requestBody"]["content"]
    case = sqlite_site.screened({"a.png": sqlite_site.png()})
    assert set(case) == set(described["components"]["schemas"]["Case"]["properties"])
    assert set(case["exhibits"][0]) == set(described["components"]["schemas"]["Exhibit"]["properties"])


def test_metrics_count_jobs(site):
    site.opened({"a.png": b"a"})
    assert 'tamperlens_jobs{state="queued"} 1.0' in site.reviewer.get("/metrics").text
