"""The audit trail, its verification, and erasure through the API."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import text, true

from harness.pictures import drain
from tamperlens.queue.worker import Worker
from tamperlens.store import erasure
from tamperlens.store.files import references
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.results import features, maps, previews
from tamperlens.store.schema.results import results as results_table
from tamperlens.store.schema.reviews import reviews
from tamperlens.store.verification import Verification

DERIVED = (
    exhibits,
    jobs,
    results_table,
    maps,
    features,
    reviews,
    previews,
)


def faults(site, anchor=None):
    return list(Verification(site.store, anchor).faults())


def meddle(site, statement):
    """Does what the owner of the database could."""
    drops = ["audit_append_only ON audit"] if site.store.shared else ["audit_no_update", "audit_no_delete"]
    with site.store.write() as connection:
        for trigger in drops:
            connection.execute(text(f"DROP TRIGGER IF EXISTS {trigger}"))
        connection.execute(text(statement))


def worked_on(site, files, client=None, **fields):
    case = site.screened(files, client, **fields)
    for exhibit in case["exhibits"]:
        assert site.reviewer.get(f"/api/v1/exhibits/{exhibit['id']}/pages/1/picture").status_code == 200
        site.decide(exhibit, note="SECRET note")
    return case


def test_the_trail_says_who_submitted_viewed_and_decided(site):
    case = worked_on(site, {"a.png": site.png()})
    for _ in range(3):
        site.case(case["id"])
    site.clerk.get(f"/api/v1/exhibits/{case['exhibits'][0]['id']}/original")
    site.clerk.get(f"/api/v1/cases/{case['id']}/report.html")
    entries = site.admin.get("/api/v1/audit", params={"subject": case["id"]}).json()
    assert [f"{entry['actor']} {entry['action']}" for entry in reversed(entries)] == [
        "clerk case.submitted",
        "clerk case.viewed",
        "reviewer exhibit.viewed",
        "reviewer exhibit.decided",
        "clerk exhibit.downloaded",
        "clerk case.reported",
    ]
    assert faults(site) == []


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE audit SET actor = 'somebody' WHERE id = 2", "Audit entry 2 does not match"),
        ("DELETE FROM audit WHERE id = 2", "lacks the entries from 2 to 2"),
        ("UPDATE reviews SET decision = 'dismissed'", "holds a decision that the audit trail does not"),
        ("DELETE FROM reviews", "lacks a decision"),
        ("DELETE FROM exhibits", "lacks a file"),
        ("DELETE FROM cases", "records no erasure"),
    ],
)
def test_meddling_with_the_database_is_found(site, statement, fault):
    worked_on(site, {"a.png": site.png()})
    meddle(site, statement)
    assert any(fault in found for found in faults(site))


def test_an_anchor_shows_that_the_trails_end_was_cut_off(site):
    before = Verification(site.store)
    assert list(before.faults()) == faults(site, before.head) == []
    meddle(site, f"DELETE FROM audit WHERE id = {before.entries}")
    assert "cut short" in faults(site, before.head)[0]


def test_changed_and_missing_files_are_found(sqlite_site):
    changed, missing = sqlite_site.screened({"a": b"a", "b": b"b"})["exhibits"]
    Path(sqlite_site.store.exhibits.place(changed["sha256"])).write_bytes(b"c")
    sqlite_site.store.exhibits.remove(missing["sha256"])
    found = " ".join(faults(sqlite_site))
    assert f"{changed['sha256']}: The stored file no longer matches" in found
    assert f"{missing['sha256']}: The file storage does not hold" in found


def test_erasing_a_case_leaves_nothing_of_it_and_the_trail_verifies(site):
    case = worked_on(site, {"SECRET.png": site.png(red=True)}, reference="SECRET", metadata='{"a": "SECRET"}')
    assert all(map(site.rows, DERIVED))
    assert site.admin.delete(f"/api/v1/cases/{case['id']}").status_code == 204
    assert not any(map(site.rows, (cases, *DERIVED)))
    assert (site.stored_files(), faults(site)) == (set(), [])
    assert site.clerk.get(f"/api/v1/cases/{case['id']}").status_code == 404
    assert "SECRET" not in site.admin.get("/api/v1/audit").text
    assert not [path for path in site.store.settings.home.glob("*.db*") if b"SECRET" in path.read_bytes()]


def test_what_other_cases_share_stays_until_the_last_is_erased(site):
    files = {"a.png": site.png(red=True)}
    first, second, rivals = worked_on(site, files), worked_on(site, files), worked_on(site, files, site.rival)
    results, second = site.rows(results_table), site.case(second["id"])
    site.admin.delete(f"/api/v1/cases/{first['id']}")
    assert (site.case(second["id"]), site.rows(results_table)) == (second, results)
    site.admin.delete(f"/api/v1/cases/{second['id']}")
    assert site.rows(results_table) == results / 2
    assert site.rival.get(f"/api/v1/exhibits/{rivals['exhibits'][0]['id']}/original").content == files["a.png"]


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(owned=st.lists(st.tuples(st.sets(st.integers(0, 4), min_size=1), st.booleans()), min_size=1, max_size=4))
def test_after_any_erasures_just_the_files_of_the_other_cases_remain(site, monkeypatch, owned):
    monkeypatch.setattr(references, "FILES_PER_TRANSACTION", 2)
    for numbers, doomed in owned:
        site.opened({str(n): bytes([n]) for n in numbers}, reference="doomed" if doomed else "kept")
    count = erasure.erase_cases(site.store, "test", cases.c.reference == "doomed")
    assert count == sum(doomed for _, doomed in owned)
    kept = {bytes([n]) for numbers, doomed in owned if not doomed for n in numbers}
    assert ({site.store.exhibits.read(name) for name in site.stored_files()}, faults(site)) == (kept, [])
    erasure.erase_cases(site.store, "test", true())


def test_a_case_erased_while_it_is_screened_gets_no_result(site, monkeypatch):
    id, settle = site.opened({"a.png": site.png()}), Worker._settle

    def erased_first(*arguments):
        assert site.admin.delete(f"/api/v1/cases/{id}").status_code == 204
        settle(*arguments)

    monkeypatch.setattr(Worker, "_settle", erased_first)
    drain(site.store)
    assert not any(map(site.rows, (cases, *DERIVED)))


def test_cases_past_an_age_are_erased_unless_they_got_a_file_since(site):
    _, revived = site.opened({"a": b"a"}), site.opened({"b": b"b"})
    with site.store.write() as connection:
        for table in (cases, exhibits):
            connection.execute(table.update().values(created_at=table.c.created_at - 31 * 86400))
    site.post({"c": b"c"}, path=f"/api/v1/cases/{revived}/files")
    young = site.opened({"d": b"d"})
    for dry_run in (True, False):
        answer = site.admin.post("/api/v1/erasures", json={"older_than_days": 30, "dry_run": dry_run})
        assert (answer.json(), site.rows(cases)) == ({"count": 1}, 2 + dry_run)
    assert [case["id"] for case in site.clerk.get("/api/v1/cases").json()["cases"]] == [young, revived]


def test_a_familys_pages_are_erased_and_its_model_goes_on(site):
    pages = {f"{n}.png": site.png(n) for n in range(3)}
    [model] = site.post(pages, site.admin, "/api/v1/families", family="shop").json()["models"]
    site.reviewer.get("/api/v1/families/shop/pages/1")
    first, [shared] = site.opened({"1.png": pages["1.png"]}), site.screened({"0.png": pages["0.png"]})["exhibits"]
    site.admin.delete(f"/api/v1/cases/{first}")
    assert len(site.stored_files()) == 5  # three pages, the model and its personal file
    site.reviewer.get("/api/v1/families/shop/pages/2")
    assert site.admin.delete("/api/v1/families/shop/pages").json() == {"count": 3}
    assert (site.stored_files(), site.rows(previews), faults(site)) == ({model, shared["sha256"]}, 0, [])
    assert site.screened({"new.png": site.png(9)})["exhibits"][0]["family"] == "shop"
    assert site.admin.delete("/api/v1/families/other/pages").status_code == 404
