"""The audit trail, verification and erasure."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import text, true

from tamperlens.queue.worker import Worker
from tamperlens.store import erasure, review_schema, schema
from tamperlens.store.verification import Verification
from tests.pictures import drain

DERIVED = (
    schema.exhibits,
    schema.jobs,
    schema.results,
    schema.maps,
    schema.features,
    review_schema.reviews,
    review_schema.previews,
)


def faults(desk, anchor=None):
    return list(Verification(desk.store, anchor).faults())


def meddle(desk, statement):
    """Does what the owner of the database could."""
    drops = ["audit_append_only ON audit"] if desk.store.shared else ["audit_no_update", "audit_no_delete"]
    with desk.store.write() as connection:
        for trigger in drops:
            connection.execute(text(f"DROP TRIGGER IF EXISTS {trigger}"))
        connection.execute(text(statement))


def worked_on(desk, files, client=None, **fields):
    case = desk.screened(files, client, **fields)
    for exhibit in case["exhibits"]:
        assert desk.reviewer.get(f"/api/v1/exhibits/{exhibit['id']}/pages/1/picture").status_code == 200
        desk.decide(exhibit, note="SECRET note")
    return case


def test_the_trail_says_who_submitted_viewed_and_decided(desk):
    case = worked_on(desk, {"a.png": desk.png()})
    for _ in range(3):
        desk.case(case["id"])
    desk.clerk.get(f"/api/v1/exhibits/{case['exhibits'][0]['id']}/original")
    desk.clerk.get(f"/api/v1/cases/{case['id']}/report.html")
    entries = desk.admin.get("/api/v1/audit", params={"subject": case["id"]}).json()
    assert [f"{entry['actor']} {entry['action']}" for entry in reversed(entries)] == [
        "clerk case.submitted",
        "clerk case.viewed",
        "reviewer exhibit.viewed",
        "reviewer exhibit.decided",
        "clerk exhibit.downloaded",
        "clerk case.reported",
    ]
    assert faults(desk) == []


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
def test_meddling_with_the_database_is_found(desk, statement, fault):
    worked_on(desk, {"a.png": desk.png()})
    meddle(desk, statement)
    assert any(fault in found for found in faults(desk))


def test_an_anchor_shows_that_the_trails_end_was_cut_off(desk):
    before = Verification(desk.store)
    assert list(before.faults()) == faults(desk, before.head) == []
    meddle(desk, f"DELETE FROM audit WHERE id = {before.entries}")
    assert "cut short" in faults(desk, before.head)[0]


def test_changed_and_missing_files_are_found(sqlite_desk):
    changed, missing = sqlite_desk.screened({"a": b"a", "b": b"b"})["exhibits"]
    Path(sqlite_desk.store.exhibits.place(changed["sha256"])).write_bytes(b"c")
    sqlite_desk.store.exhibits.remove(missing["sha256"])
    found = " ".join(faults(sqlite_desk))
    assert f"{changed['sha256']}: The stored file no longer matches" in found
    assert f"{missing['sha256']}: The file storage does not hold" in found


def test_erasing_a_case_leaves_nothing_of_it_and_the_trail_verifies(desk):
    case = worked_on(desk, {"SECRET.png": desk.png(red=True)}, reference="SECRET", metadata='{"a": "SECRET"}')
    assert all(map(desk.rows, DERIVED))
    assert desk.admin.delete(f"/api/v1/cases/{case['id']}").status_code == 204
    assert not any(map(desk.rows, (schema.cases, *DERIVED)))
    assert (desk.stored_files(), faults(desk)) == (set(), [])
    assert desk.clerk.get(f"/api/v1/cases/{case['id']}").status_code == 404
    assert "SECRET" not in desk.admin.get("/api/v1/audit").text
    assert not [path for path in desk.store.settings.home.glob("*.db*") if b"SECRET" in path.read_bytes()]


def test_what_other_cases_share_stays_until_the_last_is_erased(desk):
    files = {"a.png": desk.png(red=True)}
    first, second, rivals = worked_on(desk, files), worked_on(desk, files), worked_on(desk, files, desk.rival)
    results, second = desk.rows(schema.results), desk.case(second["id"])
    desk.admin.delete(f"/api/v1/cases/{first['id']}")
    assert (desk.case(second["id"]), desk.rows(schema.results)) == (second, results)
    desk.admin.delete(f"/api/v1/cases/{second['id']}")
    assert desk.rows(schema.results) == results / 2
    assert desk.rival.get(f"/api/v1/exhibits/{rivals['exhibits'][0]['id']}/original").content == files["a.png"]


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(holdings=st.lists(st.tuples(st.sets(st.integers(0, 4), min_size=1), st.booleans()), min_size=1, max_size=4))
def test_after_any_erasures_just_the_files_of_the_other_cases_remain(desk, monkeypatch, holdings):
    monkeypatch.setattr(erasure, "_AT_ONCE", 2)
    for numbers, doomed in holdings:
        desk.opened({str(n): bytes([n]) for n in numbers}, reference="doomed" if doomed else "kept")
    count = erasure.erase_cases(desk.store, "test", schema.cases.c.reference == "doomed")
    assert count == sum(doomed for _, doomed in holdings)
    kept = {bytes([n]) for numbers, doomed in holdings if not doomed for n in numbers}
    assert ({desk.store.exhibits.read(name) for name in desk.stored_files()}, faults(desk)) == (kept, [])
    erasure.erase_cases(desk.store, "test", true())


def test_a_case_erased_while_it_is_screened_gets_no_result(desk, monkeypatch):
    id, settle = desk.opened({"a.png": desk.png()}), Worker._settle

    def erased_first(*arguments):
        assert desk.admin.delete(f"/api/v1/cases/{id}").status_code == 204
        settle(*arguments)

    monkeypatch.setattr(Worker, "_settle", erased_first)
    drain(desk.store)
    assert not any(map(desk.rows, (schema.cases, *DERIVED)))


def test_cases_past_an_age_are_erased_unless_they_got_a_file_since(desk):
    _, revived = desk.opened({"a": b"a"}), desk.opened({"b": b"b"})
    with desk.store.write() as connection:
        for table in (schema.cases, schema.exhibits):
            connection.execute(table.update().values(created_at=table.c.created_at - 31 * 86400))
    desk.post({"c": b"c"}, path=f"/api/v1/cases/{revived}/files")
    young = desk.opened({"d": b"d"})
    for dry_run in (True, False):
        answer = desk.admin.post("/api/v1/erasures", json={"older_than_days": 30, "dry_run": dry_run})
        assert (answer.json(), desk.rows(schema.cases)) == ({"count": 1}, 2 + dry_run)
    assert [case["id"] for case in desk.clerk.get("/api/v1/cases").json()["cases"]] == [young, revived]


def test_a_familys_pages_are_erased_and_its_model_goes_on(desk):
    pages = {f"{n}.png": desk.png(n) for n in range(3)}
    [model] = desk.post(pages, desk.admin, "/api/v1/families", family="shop").json()["models"]
    desk.reviewer.get("/api/v1/families/shop/pages/1")
    first, [shared] = desk.opened({"1.png": pages["1.png"]}), desk.screened({"0.png": pages["0.png"]})["exhibits"]
    desk.admin.delete(f"/api/v1/cases/{first}")
    assert len(desk.stored_files()) == 5  # three pages, the model and its personal file
    desk.reviewer.get("/api/v1/families/shop/pages/2")
    assert desk.admin.delete("/api/v1/families/shop/pages").json() == {"count": 3}
    assert (desk.stored_files(), desk.rows(review_schema.previews), faults(desk)) == ({model, shared["sha256"]}, 0, [])
    assert desk.screened({"new.png": desk.png(9)})["exhibits"][0]["family"] == "shop"
    assert desk.admin.delete("/api/v1/families/other/pages").status_code == 404
