"""A decision on a case or an e-mail stands only while the verdict and the evidence do."""

import pytest

from harness.pictures import drain, picture, tune
from tamperlens.store.reviews import case_decisions
from tamperlens.store.verification import Verification
from tests.framework.test_attachments import bundle


def decide(site, case, decision="dismissed", client=None, **more):
    return (client or site.reviewer).post(f"/api/v1/cases/{case['id']}/reviews", json={"decision": decision, **more})


def standing(site):
    with site.store.read() as connection:
        return [review.decision for review in case_decisions.standing(connection, [1]).values()]


def add(site, case, **files):
    site.post(files, path=f"/api/v1/cases/{case['id']}/files")


def test_a_decision_on_a_case_replaces_the_one_that_its_reviewer_saw(site):
    case = site.screened({"a.png": site.png(red=True)})
    first = decide(site, case, note="Known customer", replaces="none").json()
    assert decide(site, case, note="Known customer").json() == first
    assert decide(site, case, "confirmed", site.admin, replaces="none").status_code == 409
    assert decide(site, case, "confirmed", site.admin, screening="another").status_code == 409
    assert decide(site, case, "confirmed", site.clerk).status_code == 403
    assert decide(site, case, "confirmed", site.admin, replaces=first["id"]).status_code == 201
    assert standing(site) == ["confirmed"]
    assert list(Verification(site.store).faults()) == []


def test_a_case_is_decided_only_once_it_has_a_verdict(sqlite_site):
    assert decide(sqlite_site, {"id": sqlite_site.opened({"a.png": sqlite_site.png()})}).status_code == 422


def test_a_dismissal_outlasts_an_honest_file_but_not_a_second_forgery(site):
    case = site.screened({"a.png": site.png(red=True)})
    decide(site, case)
    add(site, case, honest=site.png(1))
    assert standing(site) == []
    drain(site.store)
    site.reviewer.post(f"/api/v1/cases/{case['id']}/screen-again")
    drain(site.store)
    assert standing(site) == ["dismissed"]
    add(site, case, forged=site.png(2, red=True))
    drain(site.store)
    assert (site.case(case["id"])["verdict"], standing(site)) == ("suspicious", [])


@pytest.mark.parametrize("was_suspicious", [False, True])
def test_a_dismissal_does_not_survive_new_evidence_in_an_attachment(trial_steps, site, tmp_path, was_suspicious):
    def screen_again(exhibit, level):
        tune(site.store, analyzers=site.store.settings.model_dump()["analyzers"] | {"red": {"level": level}})
        site.reviewer.post(f"/api/v1/exhibits/{exhibit['id']}/screen-again")
        drain(site.store)
        return [review["standing"] for review in site.exhibit(mail)["reviews"]]

    members = picture(tmp_path / "a.png", red=True), picture(tmp_path / "b.png", 1, red=was_suspicious)
    mail, forged, other = site.screened({"mail": bundle(tmp_path / "mail", *members).read_bytes()})["exhibits"]
    screen_again(forged, 255)
    site.decide(mail, "dismissed")
    assert screen_again(other, 200) == [True]
    assert screen_again(forged, 200) == [False]
    assert site.exhibit(mail)["verdict"] == "suspicious"
