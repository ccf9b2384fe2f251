"""A case is read, declared and decided on its page."""

import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from harness.pictures import drain
from tests.browser.browsing import DROP, click, decide, press
from tests.server.evidence import facts_read, statement, statements

__all__ = ["facts_read"]

pytestmark = pytest.mark.usefixtures("evidence_analyzers", "facts_read")

PERSON = json.dumps({"person": "Ada Quill"})
DRAWN = "pictures => pictures.every((picture) => picture.complete && picture.naturalWidth > 0)"


def pointed_at(page):
    """The middle of the box that the viewer points at, in points from the corner of the page."""
    expect(page.locator("#pointed")).to_be_in_viewport()
    box, sheet = page.locator("#pointed").bounding_box(), page.locator("#exhibit .sheet").bounding_box()
    return [
        (box[at] + box[size] / 2 - sheet[at]) * 595 / sheet["width"] for at, size in (("x", "width"), ("y", "height"))
    ]


def test_the_page_leads_with_what_does_not_agree_and_each_crop_leads_to_its_place(site, page):
    page.goto(f"/cases/{site.screened(statements(), declared=PERSON)['id']}")
    expect(page.locator("h1")).to_have_text("claim Suspicious")
    expect(page.locator("#disagreements .statement > p")).to_have_text("1 <b>1800.00</b> became 5000.00.")
    expect(page.locator("#disagreements .cited a")).to_have_text(["february.pdf", "april.pdf"])
    page.wait_for_load_state("networkidle")
    crops = page.locator("#disagreements img")
    left, right = (crop.bounding_box() for crop in crops.all())
    assert crops.evaluate_all(DRAWN) and abs(left["y"] - right["y"]) < 10 and left["x"] + left["width"] < right["x"]
    expect(page.locator("#agreements summary")).to_have_text(["1900.00 is carried over."])
    expect(page.locator("#asks")).to_contain_text("The bank's own statements")
    expect(page.locator("#periods")).to_contain_text("Not covered: 1 Mar 2026 to 31 Mar 2026")
    expect(page.locator("#rows .accused")).to_have_count(2)
    with page.expect_navigation():
        crops.last.click()
    expect(page.locator("#in-case")).to_contain_text("became 5000.00")
    assert pointed_at(page) == pytest.approx([527, 116], abs=6)

    page.goto("/")
    click(page, "Show the suspicious cases", role="link")
    expect(page.locator("td.file")).to_contain_text("became 5000.00")
    click(page, "claim", role="link")
    press(page, "2\n")
    page.goto("/")
    expect(page.locator("#cases-wait")).to_be_hidden()


def test_declared_facts_come_with_the_upload_and_a_change_judges_the_case_again(site, page):
    page.goto("/cases")
    page.evaluate(DROP, [(name, list(data)) for name, data in statements().items()])
    page.get_by_label("Reference").fill("APP-1")
    page.get_by_text("What the claim or application says").click()
    page.get_by_label("Person").fill("Ada Quill")
    page.get_by_label("Total claimed").fill("1,250.00")
    click(page, "Screen")
    drain(site.store)
    expect(page.locator("#disagreements")).to_be_visible()
    expect(page.locator("#decision")).to_be_visible()
    expect(page.locator("#declared dd")).to_contain_text(["Ada Quill", "1,250.00"])

    page.get_by_role("button", name="Change").click()
    page.get_by_label("Person").fill("")
    page.get_by_label("Latitude").fill("Leeds")
    page.keyboard.press("Enter")
    expect(page.locator("#amend .fault")).to_contain_text("should be a latitude and a longitude")
    page.get_by_label("Latitude").fill("53.8, -1.55")
    press(page, "\n")
    drain(site.store)
    expect(page.locator("#declared dd")).to_contain_text(["53.8,-1.55", "1,250.00"])
    expect(page.locator("#declared")).to_contain_text("not compared as one applicant's")
    expect(page.locator("#disagreements")).to_have_count(0)


def test_cases_are_listed_the_suspicious_first_and_decided_one_after_another(site, page):
    for seed, reference in enumerate(("older", "clean", "newer")):
        site.screened({"a.png": site.png(seed, red=reference != "clean", size=(64 + seed, 48))}, reference=reference)
    page.goto("/")
    click(page, "Cases", role="link")
    expect(page.locator("a.open")).to_have_text(["newer", "older", "clean"])
    with page.expect_navigation():
        page.get_by_label("Verdict").select_option("suspicious")
    click(page, "older", role="link")
    decide(page, "1", "2 stamps differ")
    expect(page.locator("h1")).to_contain_text("newer")
    press(page, "3\n")
    expect(page.locator("tbody tr")).to_contain_text(["Referred to an examiner", "Tampering seen"])
    click(page, "older", role="link")
    expect(page.locator("#standing")).to_contain_text("2 stamps differ")
    press(page, "l")
    expect(page.locator("a.open:focus")).to_have_text("older")


def test_a_click_on_a_fact_shows_it_on_its_page(site, page):
    [exhibit] = site.screened({"long.pdf": statement(1, 2000, pages=3)})["exhibits"]
    page.goto(f"/exhibits/{exhibit['id']}")
    expect(page.locator("#facts")).to_contain_text("Bank statement")
    page.get_by_text("12 transactions, 4 on this page").click()
    click(page, "Further ones, on page 2", role="link")
    page.locator("#transactions .fact", has_text="Grocer").click()
    assert pointed_at(page)[1] == pytest.approx(216, abs=6)
    click(page, "1,700.00 page 1", role="link")
    expect(page.locator(".fact[aria-current]")).to_have_text("1,700.00")
    assert pointed_at(page) == pytest.approx([527, 136], abs=6)


def test_a_locked_pdf_opens_with_a_password_from_the_upload_or_its_page(site, page):
    page.goto("/")
    page.evaluate(
        DROP, [(f"{word}.pdf", list(statement(1, 2000, password=f"{word}-secret"))) for word in ("one", "two")]
    )
    page.get_by_label("Reference").fill("APP-2")
    page.get_by_label("Password of a locked PDF").fill("one-secret")
    click(page, "Screen")
    drain(site.store)
    case = page.url.rpartition("/")[2]
    expect(page.locator("#asks a")).to_have_text(["two.pdf"])
    click(page, "two.pdf", "#asks", role="link")
    page.get_by_label("Password of a locked PDF").fill("two-secret")
    press(page, "\n")
    drain(site.store)
    expect(page.locator("#exhibit img").first).to_have_js_property("naturalWidth", 1653)
    report = site.admin.get(f"/api/v1/cases/{case}/report.html").text
    assert site.admin.get(f"/api/v1{urlsplit(page.url).path}/metadata").json()["Title"] == "untitled"
    assert report.count("<figure>") == 2
    assert "-secret" not in report + page.content()
