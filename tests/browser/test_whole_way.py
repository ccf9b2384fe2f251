"""Chromium against `tamperlens serve`, which also works the queue."""

import httpx
import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import expect
from standardwebhooks import Webhook

from harness.pictures import RED_BOX, picture
from harness.servers import until
from harness.serving import serving
from tamperlens.store.accounts import users, webhooks
from tests.browser.browsing import DROP, window, write
from tests.server.receiver import webhook_receiver
from tests.server.site import PASSWORD

SCRIPT = "<img src=x onerror=alert(1)>"
FRAME_REACH = 4  # screen pixels from a box to the outer edge of its frame


@pytest.fixture
def page(sqlite_store, chromium):
    """The page of an admin who has just signed in."""
    users.add_user(sqlite_store, "admin", "admin", PASSWORD, "test")
    with serving("--jobs", 1) as (url, server), window(chromium, url) as page:
        page.goto("/")
        page.get_by_label("Name").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("No files yet")).to_be_visible()
        page.wait_for_load_state()
        yield page
        server.terminate()
        assert server.wait() == 0


def test_a_reviewer_goes_from_upload_to_decision_to_report(page, sqlite_store, tmp_path):
    exif = Image.Exif()
    exif[0x0131] = SCRIPT
    files = {
        "honest.png": picture(tmp_path / "a.png", size=(400, 300)),
        f"{SCRIPT}.png": picture(tmp_path / "b.png", red=True, size=(400, 300), exif=exif),
    }
    with webhook_receiver() as receiver:
        secret = webhooks.add(sqlite_store, receiver.url, None, "test")[1]
        page.evaluate(DROP, [(name, list(path.read_bytes())) for name, path in files.items()])
        page.get_by_label("Reference").fill(f"Claim {SCRIPT}")
        page.get_by_role("button", name="Screen", exact=True).click()
        expect(page.locator("h1")).to_have_text(f"Claim {SCRIPT} Suspicious")
        assert Webhook(secret).verify(*until(lambda: receiver.messages)[0])["data"]["verdict"] == "suspicious"

    page.get_by_role("link", name="Worklist").click()
    expect(page.locator("a.open")).to_have_text([f"{SCRIPT}.png", "honest.png"])
    page.wait_for_load_state()
    page.keyboard.press("j")
    with page.expect_navigation():
        page.keyboard.press("Enter")

    sheet, box = page.locator(".sheet").bounding_box(), page.locator("#boxes .frame")
    scale, drawn = sheet["width"] / 400, box.bounding_box()
    x, y, width, height = (value * scale for value in RED_BOX)
    assert (drawn["x"] - sheet["x"], drawn["y"] - sheet["y"], drawn["width"], drawn["height"]) == pytest.approx(
        (x - FRAME_REACH, y - FRAME_REACH, width + 2 * FRAME_REACH, height + 2 * FRAME_REACH), abs=1
    )
    page.keyboard.press("f")
    stage, near = page.locator("#exhibit").bounding_box(), box.bounding_box()
    assert near["width"] > 2 * drawn["width"]
    assert near["x"] + near["width"] / 2 == pytest.approx(stage["x"] + stage["width"] / 2, abs=3)
    page.mouse.move(300, 300), page.mouse.down(), page.mouse.move(260, 300), page.mouse.up()
    assert box.bounding_box()["x"] == pytest.approx(near["x"] - 40, abs=2)
    page.get_by_label("Opacity").fill("0.8")
    expect(page.locator("#map")).to_have_css("opacity", "0.8")
    with page.expect_response("**/map.png?*view=colour") as view:
        page.keyboard.type("vv")
    assert view.value.ok
    page.get_by_text("Metadata").click()
    expect(page.locator("#metadata")).to_contain_text(SCRIPT)

    write(page, "1", "Painted over, just 1 patch.")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("honest.png")
    with page.expect_navigation():
        page.keyboard.type("2\n")
    expect(page.locator("#rows")).to_contain_text("No tampering seen")

    page.locator(".reference a").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF report").click()
    text = " ".join(sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(download.value.path()))
    assert all(words in text for words in ("Tampering seen", "Painted over, just 1 patch.", "This region is red."))

    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_text("No files yet")).to_be_visible()


def test_an_admin_enrols_a_family_issues_a_token_and_compares_pages(page, tmp_path):
    page.goto("/families")
    page.get_by_role("button", name="Enrol a family").click()
    page.get_by_label("Name").fill("shop")
    page.locator("[type=file]").set_input_files([picture(tmp_path / f"{n}.png", n) for n in range(3)])
    page.get_by_role("button", name="Enrol", exact=True).click()
    expect(page.locator("#notice")).to_contain_text("Learnt from 3 pages.")

    page.goto("/admin")
    page.locator("#tokens").get_by_label("Name").fill("claims")
    page.get_by_role("button", name="Create token").click()
    expect(page.locator("#notice")).to_be_visible()
    token, url = page.locator("#notice code").inner_text(), page.url.removesuffix("/admin")
    with Image.open(tmp_path / "0.png") as first, Image.open(picture(tmp_path / "r.png", red=True)) as second:
        first.save(tmp_path / "two.tiff", save_all=True, append_images=[second])
    upload = {"data": {"reference": "R", "family": "shop"}, "files": {"files": (tmp_path / "two.tiff").read_bytes()}}
    httpx.post(f"{url}/api/v1/cases", headers={"Authorization": f"Bearer {token}"}, timeout=None, **upload)

    page.goto("/")
    page.locator("a.open").click()
    expect(page.locator(".tools")).to_contain_text("Page 2 of 2")
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press("[")
    expect(page.locator(".tools")).to_contain_text("Page 1 of 2")
    with page.expect_navigation():
        page.keyboard.press("f")
    expect(page.locator("#boxes .chosen")).to_be_visible()
    page.keyboard.press("g")
    expect(page.locator("#known-good img")).to_have_js_property("naturalWidth", 64)

    page.goto("/docs")
    expect(page.get_by_text("Create Case", exact=True)).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
