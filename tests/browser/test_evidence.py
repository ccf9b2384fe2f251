"""What an exhibit's page shows of the evidence."""

import io
from email.message import EmailMessage

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.browsing import click
from tests.server.evidence import CHANGED_BOX, SIZE, photograph, pixels, related_pair, scripted_files
from tests.server.evidence_plugin.evidence_analyzers import UNSEEN

pytestmark = pytest.mark.usefixtures("evidence_analyzers")

LOADED = "pictures => Promise.all(pictures.map((picture) => picture.decode().then(() => picture.naturalWidth)))"


def test_findings_about_one_place_are_one_entry_with_its_values_and_crops(site, page):
    amount, copy, form = site.screened(scripted_files(site))["exhibits"]
    page.goto(f"/exhibits/{amount['id']}")
    expect(page.locator(".finding > span > bdi")).to_have_text(["This region is red.", "The total was changed."])
    expect(page.locator(".finding")).to_have_count(1)
    expect(page.locator(".values > span")).to_have_text(["Was 120.00", "Now 420.00"])
    assert page.locator(".crops img").evaluate_all(LOADED) > [400]
    expect(page.locator("#boxes .halo")).to_have_css("stroke", "rgb(255, 255, 255)")
    assert "shade" not in page.locator(".panel").text_content()

    page.goto(f"/exhibits/{copy['id']}")
    expect(page.locator(".crops small")).to_have_text(["This place", "The other place"])
    expect(page.locator("#boxes text")).to_have_text(["1", "1"])
    sheet = page.locator(".sheet").bounding_box()
    for label in (found.bounding_box() for found in page.locator("#boxes .label").all()):
        assert label["x"] + label["width"] <= sheet["x"] or label["x"] >= sheet["x"] + sheet["width"]
    assert len(page.locator(".crops img").evaluate_all(LOADED)) == 2

    page.goto(f"/exhibits/{form['id']}")
    expect(page.locator(".unchecked")).to_contain_text("The form's fields could not be read.")
    page.goto("/?verdict=inconclusive")
    expect(page.locator("#rows")).to_contain_text("Not checked: The form's fields could not be read.")


def test_a_file_opens_on_the_page_that_could_not_be_checked(site, page):
    tiff, sheets = io.BytesIO(), [Image.open(io.BytesIO(site.png(n, mood=UNSEEN * (n == 1)))) for n in range(3)]
    sheets[0].save(tiff, "TIFF", save_all=True, append_images=sheets[1:])
    page.goto(f"/exhibits/{site.screened({'three.tiff': tiff.getvalue()})['exhibits'][0]['id']}")
    expect(page.locator(".tools")).to_contain_text("Page 2 of 3")


def test_related_files_are_filtered_for_and_shown_aligned_with_a_flicker(site, page):
    site.screened({"unrelated.png": site.png()})
    related_pair(site)
    page.goto("/")
    with page.expect_navigation():
        page.get_by_label("Seen before").select_option("true")
    expect(page.locator("a.open")).to_have_text(["second.png", "first.png"])
    click(page, "second.png", role="link")
    expect(page.locator("#related .caption")).to_contain_text("CLM-1 / first.png, mirrored and aligned with this file")
    expect(page.locator(".stage .frame:visible")).to_have_count(2)
    expect(page.locator(".linked")).to_contain_text("party: Harbour Stores")
    page.locator(".stage img").evaluate_all(LOADED)
    page.keyboard.press("m")
    own, other = (pixels(page.locator(f"{stage} .sheet").screenshot()) for stage in ("#exhibit", "#related"))
    (_, _, width, height), scale = CHANGED_BOX, own.shape[1] / SIZE[0]
    inside = np.s_[2 : len(own) - 3, 2 : own.shape[1] - 3]
    differs = abs(own[inside] - other[inside])
    assert (differs.max(axis=2) > 30).sum() == pytest.approx(width * height * scale**2, rel=0.2)

    expect(page.locator("#flicker-picture")).to_be_hidden()
    page.keyboard.press("x")
    for opacity in "010":
        page.wait_for_function(
            f"() => getComputedStyle(document.querySelector('#flicker-picture')).opacity == {opacity}"
        )
    assert page.locator("#flicker-picture").get_attribute("src") == page.locator("#related img").get_attribute("src")
    click(page, "CLM-1 / first.png", "#related", role="link")
    expect(page.locator("#related .caption")).to_contain_text("CLM-2 / second.png")


def test_date_device_and_place_are_shown_with_the_exhibit_and_along_the_case(site, page):
    files = {
        "later.png": photograph(site, 1, "2026:05:04 10:30:00"),
        "earlier.png": photograph(site, 2, "2025:01:02 03:04:05"),
    }
    page.goto(f"/cases/{site.screened(files | {'bare.png': site.png(3)})['id']}")
    expect(page.locator("#timeline a")).to_have_text(["earlier.png", "later.png"])
    click(page, "later.png", "#timeline", role="link")
    expect(page.locator("#capture dd")).to_contain_text(["2026-05-04 10:30", "Pocket 7", "51.50000° N, 0.12500° W"])


def test_an_emails_attachments_are_exhibits_of_their_own(site, page):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "a@example.org", "b@example.org", "Claim"
    mail["Date"] = "Mon, 04 May 2026 10:30:00 +0200"
    mail.set_content("See the receipt.")
    mail.add_attachment(site.png(red=True, size=(640, 480)), "image", "png", filename="receipt.png")
    case = site.screened({"claim.eml": mail.as_bytes()})
    container, attachment = case["exhibits"]
    assert attachment["container"] == container["id"]
    page.goto(f"/exhibits/{container['id']}")
    expect(page.locator(".linked")).to_have_text("receipt.png Suspicious")
    envelope = ["a@example.org", "Claim", "2026-05-04 10:30 +0200"]
    expect(page.locator("#envelope dd")).to_have_text(envelope)
    click(page, "receipt.png", role="link")
    expect(page.locator("h1 > bdi")).to_have_text("receipt.png")
    expect(page.locator("#envelope dd")).to_have_text(envelope)
    expect(page.locator(".outcome")).to_contain_text("Attached to claim.eml")
    report = site.clerk.get(f"/api/v1/cases/{case['id']}/report.html").text
    assert all(words in report for words in ("Attached to", *envelope))


def test_only_a_page_that_is_not_drawn_says_so(site, page):
    [exhibit] = site.screened({"a.png": site.png(red=True, size=SIZE)})["exhibits"]
    page.route("**/picture?size=full", lambda route: route.abort())
    with page.expect_request("**/picture?size=full"):
        page.goto(f"/exhibits/{exhibit['id']}#finding-1")
    page.wait_for_load_state("networkidle")
    expect(page.locator("#exhibit img").first).to_have_js_property("naturalWidth", SIZE[0])
    expect(page.get_by_text("could not be drawn")).to_be_hidden()
    page.route("**/picture", lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("could not be drawn")).to_be_visible()
