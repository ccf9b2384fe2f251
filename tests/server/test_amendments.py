"""What is said of a case beside its files: declared facts, its party, and passwords."""

import json

import pytest
from sqlalchemy import select

from harness.pictures import drain, picture, run
from tamperlens import WrongCall
from tamperlens.services.ingest.submission import Submission
from tamperlens.store.schema.audit import audit
from tamperlens.store.schema.cases import cases, exhibits
from tests.framework.test_attachments import bundle

SECRET = "sesame-ö-1984"


def column(store, *columns):
    with store.read() as connection:
        rows = connection.execute(select(*columns).order_by(columns[0].table.c.id)).all()
    return [row[0] if len(columns) == 1 else tuple(row) for row in rows]


def patch(site, id, client=None, **changes):
    return (client or site.clerk).patch(f"/api/v1/cases/{id}", json=changes)


def test_declared_facts_come_with_the_files_and_can_be_changed_one_by_one(site):
    id = site.opened({"a.png": site.png()}, declared='{"person": "Zoë Hart", "total": "1.250,00"}')
    site.post({"b.png": site.png(1)}, path=f"/api/v1/cases/{id}/files", declared='{"date": "2027-01-02"}')
    assert patch(site, id, declared={"total": None, "place": "53.48,-2.24"}, party="P-77").json()["party"] == "P-77"
    assert patch(site, id, declared={"date": "2027-01-02"}).json()["party"] == "P-77"

    assert column(site.store, cases.c.declared) == [
        {"person": "Zoë Hart", "date": "2027-01-02", "place": "53.48,-2.24"}
    ]
    trail = [
        detail["changed"] for action, detail in column(site.store, audit.c.action, audit.c.detail) if "amend" in action
    ]
    assert trail == [["person", "total"], ["date"], ["place", "total", "party"]]
    assert "Hart" not in str(column(site.store, audit.c.detail))
    patch(site, id, declared=None, party=None)
    assert column(site.store, cases.c.declared, cases.c.party) == [({}, None)]


@pytest.mark.parametrize(
    "declared", [{"colour": "red"}, {"date": "03/04/2026"}, {"total": "1,250"}, {"place": [1]}, []]
)
def test_a_mistaken_declaration_is_refused_and_nothing_is_stored(sqlite_site, declared):
    assert sqlite_site.post({"a.png": sqlite_site.png()}, declared=json.dumps(declared)).status_code == 422
    assert not sqlite_site.rows(cases)
    assert patch(sqlite_site, sqlite_site.opened({"a.png": sqlite_site.png()}), declared=declared).status_code == 422


def test_only_those_who_may_read_a_case_may_amend_or_unlock_it(sqlite_site):
    case = sqlite_site.screened({"a.png": b"locked"})
    path = f"/api/v1/exhibits/{case['exhibits'][0]['id']}/password"
    assert patch(sqlite_site, case["id"], sqlite_site.rival, party="x").status_code == 404
    assert sqlite_site.rival.post(path, json={"password": SECRET}).status_code == 404
    assert patch(sqlite_site, case["id"], sqlite_site.reviewer, party="x").status_code == 200


def test_a_party_that_is_named_or_changed_later_counts_at_both_ends_of_a_link(trial_steps, site):
    first, second = (site.screened({"a.png": site.png()})["id"] for _ in range(2))

    def verdicts_after(id, party):
        patch(site, id, party=party)
        drain(site.store)
        return [site.case(id)["verdict"] for id in (first, second)]

    assert verdicts_after(second, "bo") == ["no_traces", "no_traces"]
    assert verdicts_after(first, "ann") == ["no_traces", "suspicious"]
    assert verdicts_after(second, "ann") == ["no_traces", "no_traces"]


def test_the_institutions_own_uploads_are_compared_and_a_former_reviewer_sees_no_link(trial_steps, site):
    files = {"a.png": site.png()}
    site.screened(files, party="cy")
    first = site.screened(files, site.admin, party="ann", reference="secret")
    second = site.screened(files, site.reviewer, party="bo")
    assert (first["verdict"], second["verdict"]) == ("no_traces", "suspicious")
    assert [other["case"] for other in second["exhibits"][0]["related"]] == ["secret"]

    seen = site.case(second["id"], site.client("reviewer", "submitter"))
    assert seen["verdict"] == "suspicious"
    assert "secret" not in str(seen) and first["exhibits"][0]["id"] not in str(seen)


def test_a_password_reaches_attachments_is_never_shown_and_goes_with_the_case(trial_steps, site, tmp_path, caplog):
    mail = bundle(tmp_path / "mail", picture(tmp_path / "a.png"))
    case = site.screened({"mail": mail.read_bytes()}, password=SECRET)
    assert column(site.store, exhibits.c.password) == [SECRET] * 2
    refused = site.post({"a.png": site.png()}, password=SECRET + "\0")
    assert refused.status_code == 422
    shown = [case, refused.text, caplog.text, column(site.store, audit.c.detail), run("results", "--json").stdout]
    assert "sesame" not in str(shown)
    site.admin.delete(f"/api/v1/cases/{case['id']}")
    assert not any(b"sesame" in path.read_bytes() for path in site.store.settings.home.glob("tamperlens.db*"))


def test_a_later_password_screens_again_only_what_has_not_opened(trial_steps, site, tmp_path):
    (tmp_path / "b.pdf").write_bytes(b"%PDF-1.7 unreadable")
    files = {"mail": bundle(tmp_path / "mail", picture(tmp_path / "a.png"), tmp_path / "b.pdf").read_bytes()}
    case = site.screened(files, password="first")
    path = f"/api/v1/exhibits/{case['exhibits'][0]['id']}/password"

    assert [site.clerk.post(path, json={"password": SECRET}).json()["count"] for _ in range(2)] == [1, 0]
    assert column(site.store, exhibits.c.password) == [SECRET, "first", SECRET]
    drain(site.store)
    site.post(files, path=f"/api/v1/cases/{case['id']}/files", password="third")
    assert column(site.store, exhibits.c.password) == ["third", "first", "third"]
    assert site.case(case["id"])["open_files"]


def test_a_command_takes_declared_facts_and_a_password_from_options_a_file_or_a_manifest(sqlite_store, tmp_path):
    for seed, name in enumerate("abc"):
        picture(tmp_path / f"{name}.png", seed)
    listed = "path;case;Person;Date;Place;Total;PDF password\n"
    listed += "a.png;A;Ann Lee;14 Mar 2026;53.48,-2.24;1.250,00;own\nb.png;A\n"
    (tmp_path / "list.csv").write_text(listed + "Total;;;;;1.250,00\n")
    options = "--case", "B", "--declare", "person=Bo Li", "--password-file", "-"
    run("submit", tmp_path / "list.csv", tmp_path / "c.png", *options, input=f"{SECRET}\r\n")
    declared = {"person": "Ann Lee", "date": "2026-03-14", "place": "53.48,-2.24", "total": "1250.00"}
    assert column(sqlite_store, cases.c.declared) == [declared, {"person": "Bo Li"}]
    assert column(sqlite_store, exhibits.c.password) == ["own", SECRET, SECRET]


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        (b"path,date\na.png,2026-03-14\nb.png,2026-03-15\n", "line 3: the case x has the declared date 2026-03-14"),
        (b"path,date\na.png,03/04/2026\n", "line 2: The declared date should be"),
        (b"path,password\na.png,s\xe9same\n", "line 2: the password is not UTF-8"),
    ],
)
def test_a_manifests_mistake_is_named_by_its_line(sqlite_store, tmp_path, listed, cause):
    (tmp_path / "list.csv").write_bytes(listed)
    with pytest.raises(WrongCall, match=cause):
        Submission(sqlite_store, "x").take_paths([tmp_path / "list.csv"])
