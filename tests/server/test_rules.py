from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tamperlens.api.errors import WrongCall
from tamperlens.screening.judging import rules
from tamperlens.services import rule_editing

SILENT = '[[rule]]\nname = "Red is usual"\nwhen = { cue = "colour" }\nthen = "note"\n'


def with_cue(site, cue):
    return [found["file"] for found in site.reviewer.get("/api/v1/exhibits", params={"cue": cue}).json()["exhibits"]]


@pytest.mark.parametrize("few", [1, 2000])
def test_rules_are_tried_without_effect_and_then_applied(site, monkeypatch, few):
    monkeypatch.setattr("tamperlens.store.cases.search._FEW", few)
    site.screened({"red.png": site.png(red=True), "grey.png": site.png()})
    tried = site.admin.post("/api/v1/rules/try", json={"text": SILENT}).json()
    assert (tried["files"], tried["cases"], with_cue(site, "colour"), with_cue(site, "other")) == (
        1,
        1,
        ["red.png"],
        [],
    )
    assert site.admin.put("/api/v1/rules", json={"text": SILENT}).json() == tried | {"version": 1}
    assert with_cue(site, "colour") == []


def test_of_admins_who_change_one_version_at_once_only_one_succeeds(site):
    def apply(number):
        return site.admin.put("/api/v1/rules", json={"text": f"# {number}", "replaces": 0}).status_code

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(apply, range(4))) == [200, 409, 409, 409]


def test_only_admins_see_or_change_the_rules(sqlite_site):
    calls = ("GET", "/api/v1/rules"), ("PUT", "/api/v1/rules"), ("POST", "/api/v1/rules/try")
    for method, path in (*calls, ("GET", "/rules"), ("POST", "/rules/effect")):
        assert sqlite_site.reviewer.request(method, path, json={"text": ""}).status_code == 403


@given(st.text(min_size=1, max_size=300))
def test_whatever_an_issuer_is_called_its_rule_fits_it_alone(issuer):
    try:
        text = rule_editing.with_silencing(SILENT, [("pdf", "hidden-text")], {"issuer": issuer})
    except WrongCall:
        assume(False)
    new, old = rules.parse(text)
    assert (new.then, old.name) == ("note", "Red is usual")
    assert new.fits_file({"issuer": [issuer]}) and not new.fits_file({"issuer": [f"{issuer} and sons"]})
    assert rule_editing.with_silencing(text, [("pdf", "hidden-text")], {"issuer": issuer}) == text


@pytest.mark.parametrize("facts", [{}, {"issuer": "*"}, {"issuer": "\uff0a", "family": None}])
def test_no_rule_is_drafted_that_would_fit_every_issuer(facts):
    with pytest.raises(WrongCall, match="by hand"):
        rule_editing.with_silencing("", [("pdf", "hidden-text")], facts)
