"""An admin goes from a finding to the rule that silences it."""

import pytest
from playwright.sync_api import expect

from tests.browser.browsing import click
from tests.server.evidence import facts_read, statements

__all__ = ["facts_read"]

SHOP = 'Bob\'s "<b>" \\ shop'


def test_a_finding_is_silenced_for_its_family_once_its_effect_has_been_seen(site, page):
    site.post({f"{n}.png": site.png(n) for n in range(3)}, site.admin, "/api/v1/families", family=SHOP)
    case = site.screened(
        {name: site.png(n, red=True) for n, name in enumerate(("forged.png", "usual.png"), 5)}, family=SHOP
    )
    forged, usual = case["exhibits"]
    site.screened({"other.png": site.png(9, red=True, level=200)}, reference="another")
    site.decide(forged)
    page.goto("/insights")
    expect(page.locator("tbody td")).to_contain_text(["colour", "3 files", "100% (1)", "0% (0)"])
    click(page, "colour", role="link")
    expect(page.get_by_label("Cue")).to_have_value("colour")
    click(page, "usual.png", role="link")
    click(page, "Silence this for the issuer…", role="link")
    expect(page.locator("#effect h2")).to_contain_text("2 files and 1 case")
    expect(page.locator("#effect tbody tr").first).to_contain_text("forged.png")
    assert site.exhibit(usual)["verdict"] == "suspicious"
    page.get_by_label("Rules").press("Enter")
    expect(page.get_by_role("button", name="Apply")).to_be_disabled()
    page.get_by_role("button", name="Try").click()
    click(page, "Apply")
    assert page.questions[0].startswith("Reviewers saw tampering in 1 of those")
    expect(page.locator("#message")).to_contain_text("Version 1 is in force. It changed the verdicts of 2 files")

    page.goto("/insights?by=issuer")
    expect(page.locator(".notice")).to_contain_text("A rule silences findings on which reviewers saw tampering.")
    expect(page.locator("tbody tr").first).to_contain_text("2 (1 confirmed)")
    page.goto("/?cue=colour")
    expect(page.locator("a.open")).to_have_text(["other.png"])
    page.goto(f"/exhibits/{usual['id']}")
    expect(page.locator(".finding")).to_contain_text(f"Does not count, by the rule “red colour is usual for {SHOP}”.")
    report = site.admin.get(f"/api/v1/cases/{case['id']}/report.html").text
    assert "Does not count, by the rule" in report and "Version 1 of the institution" in report


@pytest.mark.usefixtures("evidence_analyzers", "facts_read")
def test_a_cases_finding_is_silenced_for_its_issuer_and_stays_as_a_remark(site, page):
    path = "/cases/" + site.screened(statements(), declared='{"person": "Ada Quill"}')["id"]
    page.goto(path)
    click(page, "Silence this for the issuer…", role="link")
    click(page, "Apply")
    page.goto(path)
    expect(page.locator("h1")).to_have_text("claim No traces")
    expect(page.locator("#notes")).to_contain_text("by the rule “follow-on gap is usual for Harbour Bank”")
    expect(page.locator("#rows .accused")).to_have_count(0)


def test_a_mistake_is_named_and_a_colleagues_version_is_not_overwritten(site, page):
    page.goto("/rules")
    page.get_by_label("Rules").fill('[[rule]]\nname = "Mine"\nwhen = { cue = "colour" }\nthen = "nose"')
    page.get_by_role("button", name="Try").click()
    expect(page.locator("#rules .fault")).to_contain_text("Did you mean 'note'?")
    page.get_by_label("Rules").fill("# Mine")
    page.get_by_role("button", name="Try").click()
    site.admin.put("/api/v1/rules", json={"text": "# Theirs"})
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#rules .fault")).to_contain_text("admin applied version 1 meanwhile.")
    assert [version["text"] for version in site.admin.get("/api/v1/rules").json()] == ["# Theirs"]
