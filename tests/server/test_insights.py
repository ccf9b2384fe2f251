import pytest

from harness.pictures import json_lines, run
from tamperlens.services import policy
from training.pdf.writer import Pdf, text

COUNTS = "alarms", "confirmed", "dismissed", "silenced", "silenced_confirmed"


def insights(site, *names, **query):
    lines = site.reviewer.get("/api/v1/insights", params=query).json()
    return [tuple(line[name] for name in (*names, *COUNTS)) for line in lines]


def silence(site, when):
    policy.apply_rules(site.store, f'[[rule]]\nname = "Quiet"\nwhen = {when}\nthen = "note"', "rita")


def red_invoice(issuer, number):
    lines = [issuer, f"Invoice number {number}", "Invoice date 24/03/2026", "Total 488.75"]
    pdf = Pdf()
    pdf.page("".join(text(line, y=370 - 20 * row) for row, line in enumerate(lines)) + "1 0 0 rg 30 30 60 40 re f")
    return pdf.save()


def test_each_cue_counts_its_files_by_their_standing_decision(site):
    files = {f"{seed}.png": site.png(seed, red=seed > 0) for seed in range(5)}
    honest, first, second, third, _ = site.screened(files)["exhibits"]
    for exhibit, decision in (honest, "dismissed"), (first, "confirmed"), (first, "dismissed"), (second, "confirmed"):
        site.decide(exhibit, decision)
    site.decide(third, "referred")
    assert insights(site, "analyzer", "cue", "unit") == [("red", "colour", "file", 4, 1, 1, 0, 0)]
    assert json_lines(run("insights", "--json").stdout) == site.reviewer.get("/api/v1/insights").json()
    assert site.clerk.get("/api/v1/insights").status_code == 403


@pytest.fixture
def with_facts(trial, monkeypatch):
    monkeypatch.delenv("TAMPERLENS_ANALYZERS__FACTS__ENABLED")


def test_issuers_are_told_apart_and_a_silenced_cue_still_shows_what_the_rule_hides(with_facts, site):
    issuers = "Kestrel Glazing Ltd", "KESTREL GLAZING LTD", "Orchard Roofing Ltd"
    first, *_ = site.screened({f"{n}.pdf": red_invoice(name, 2040 + n) for n, name in enumerate(issuers)})["exhibits"]
    site.decide(first, "confirmed")
    assert insights(site, "issuer", by="issuer") == [(issuers[0], 2, 1, 0, 0, 0), (issuers[2], 1, 0, 0, 0, 0)]
    silence(site, '{ cue = "colour", issuer = "*kestrel*" }')
    assert insights(site, "issuer") == [(None, 1, 0, 0, 2, 1)]
    assert "2, of which 1 confirmed" in " ".join(run("insights", "--by", "issuer").stdout.split())


def test_a_cases_own_cue_counts_cases(trial_cases, site):
    files = {f"{seed}.png": site.png(seed, level=level) for seed, level in enumerate((100, 100, 140, 180))}
    decided, _ = (site.screened(files, party="ann") for _ in range(2))
    site.reviewer.post(f"/api/v1/cases/{decided['id']}/reviews", json={"decision": "dismissed"})
    assert insights(site, "analyzer", "unit", by="issuer") == [("levels", "case", 2, 0, 1, 0, 0)]
    silence(site, '{ analyzer = "levels" }')
    assert insights(site) == [(0, 0, 0, 2, 0)]
