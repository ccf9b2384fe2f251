"""Each control does what it says, and each failure is told in a person's words."""

import threading
import time

from playwright.sync_api import expect

from harness.pictures import drain, picture, pictures, tune
from harness.servers import until
from tamperlens.queue import outbox
from tamperlens.server.context import disconnected
from tamperlens.services import models
from tamperlens.store import audit
from tamperlens.store.accounts import users, webhooks
from tamperlens.store.schema.accounts import webhooks as webhooks_table
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.models import models as models_table
from tests.browser.browsing import DROP, check_now, click, press, write
from tests.server.receiver import webhook_receiver
from tests.server.site import PASSWORD, sign_in

PHONE = {"width": 375, "height": 667}
OFF_SCREEN = """() => [...document.querySelectorAll(".badge, button, .button, select, input")]
    .filter((control) => control.checkVisibility() && control.getBoundingClientRect().right > innerWidth)
    .map((control) => control.outerHTML)"""


def row(page, table, words):
    return page.locator(f"#{table} tr", has_text=words)


def test_cancel_stops_an_upload_and_its_files_do_not_come_back(site, page, monkeypatch):
    arrived, hung_up = threading.Event(), threading.Event()

    def wait_for_cancel(request):
        arrived.set()
        until(lambda: disconnected(request))
        hung_up.set()
        return disconnected(request)

    page.goto("/")
    with monkeypatch.context() as patch:
        patch.setattr("tamperlens.server.api.cases.disconnected", wait_for_cancel)
        page.evaluate(DROP, [("wrong.png", [1])])
        page.get_by_label("Reference").fill("Mistake")
        page.get_by_role("button", name="Screen", exact=True).click()
        until(arrived.is_set)
        page.get_by_role("button", name="Cancel").click()
        until(hung_up.is_set)
    page.evaluate(DROP, [("right.png", [2])])
    expect(page.get_by_label("Reference")).to_be_empty()
    page.get_by_label("Reference").fill("Meant")
    page.get_by_label("Party").fill("Harbour Stores")
    click(page, "Screen")
    expect(page.locator("a.open")).to_have_text(["right.png"])
    [case] = site.admin.get("/api/v1/cases").json()["cases"]
    assert (case["reference"], case["party"], len(site.stored_files())) == ("Meant", "Harbour Stores", 1)


def test_cancel_stops_an_enrolment(site, page, tmp_path, monkeypatch):
    learning, learn = threading.Event(), models._learn

    def learn_for_ever(settings, *_, cancelled):
        learning.set()
        return learn(settings, lambda _: time.sleep(3600), cancelled=cancelled)

    monkeypatch.setattr(models, "_learn", learn_for_ever)
    page.goto("/families")
    page.get_by_role("button", name="Enrol a family").click()
    page.get_by_label("Name").fill("shop")
    page.locator("[type=file]").set_input_files([picture(tmp_path / "a.png")])
    page.get_by_role("button", name="Enrol", exact=True).click()
    until(learning.is_set)
    page.keyboard.press("Escape")
    until(lambda: not site.stored_files())
    assert site.rows(models_table) == 0


def test_a_dropped_folder_becomes_a_case(page, tmp_path):
    folder = pictures(tmp_path / "CLM-7" / "photos", 1).parent
    picture(folder / "receipt.png")
    (folder / ".DS_Store").write_bytes(b"clutter")
    page.goto("/")
    dragged = {"x": 300, "y": 300, "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1}}
    browser = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, **dragged})
    expect(page.get_by_label("Reference")).to_have_value("CLM-7")
    click(page, "Screen")
    assert sorted(page.locator("a.open").all_inner_texts()) == ["CLM-7/photos/00000.png", "CLM-7/receipt.png"]


def test_a_batch_is_cancelled_and_resumed_without_redoing_its_finished_files(site, page):
    id = site.screened({"done.png": site.png()}, reference="Monday night")["id"]
    site.post({"left.png": site.png(1)}, path=f"/api/v1/cases/{id}/files")
    page.goto("/queue")
    expect(page.locator(".batches")).to_contain_text("Monday night")
    click(page, "Cancel")
    expect(page.locator("#message")).to_contain_text("Cancelled 1 file.")
    expect(page.locator(".batches")).to_contain_text("1 of 2 files")
    click(page, "Resume")
    click(page, "Monday night", role="link")
    click(page, "Cancel screening")
    expect(page.locator("h1")).to_contain_text("Cancelled")
    click(page, "Resume")
    expect(page.locator("#message")).to_contain_text("Queued 1 file again.")
    drain(site.store)
    expect(page.locator("h1")).to_have_text("Monday night No traces")
    done, _ = site.case(id)["exhibits"]
    assert len(site.clerk.get(f"/api/v1/exhibits/{done['id']}/screenings").json()) == 1


def test_pages_say_when_the_server_has_stopped(site, page):
    site.opened({"a.png": b"a"})
    for path, notice in (("/queue", lambda _: None), ("/admin", check_now)):
        page.goto(path)
        site.server.stop()
        notice(page)
        expect(page.locator("#unreachable")).to_be_visible()
        site.server.start()
        notice(page)
        expect(page.locator("#unreachable")).to_be_hidden()


def test_a_familys_file_is_removed_and_the_family_deleted(site, page):
    files = {f"{n}.png": site.png(n) for n in range(3)} | {"bad.png": site.png(level=200)}
    site.post(files, site.admin, "/api/v1/families", family="A/B shop")
    page.goto("/families")
    click(page, "A/B shop", role="link")
    expect(page.locator("figcaption")).to_have_text(list(files))
    page.locator("figure", has_text="bad.png").get_by_role("button", name="Remove").click()
    expect(page.locator("#notice")).to_contain_text("Learnt from 3 pages.")
    click(page, "Close")
    expect(page.locator("figcaption")).to_have_text(list(files)[:3])
    click(page, "Delete the family")
    expect(page.get_by_text("No family is enrolled.")).to_be_visible()
    assert (site.rows(models_table), site.stored_files()) == (0, set())


def test_the_last_admin_can_neither_demote_nor_remove_themselves(page):
    page.goto("/admin")
    row(page, "users", "rita").get_by_label("Role").select_option("reviewer")
    for button in ("Change role", "Remove"):
        row(page, "users", "rita").get_by_role("button", name=button).click()
        expect(page.locator("#notice")).to_contain_text("rita is the last admin.")
        page.get_by_role("button", name="Close").click()


def test_a_reset_from_a_stale_page_lifts_a_lock_out_and_restores_no_role(site, page):
    tune(site.store, server={"sign_in_attempts": 1})
    users.add_user(site.store, "omar", "admin", PASSWORD, "test")
    page.goto("/admin")
    users.change_user(site.store, "omar", "test", role="submitter")
    browser = site.browser()
    assert [sign_in(browser, "omar", secret).status_code for secret in ("wrong", PASSWORD)] == [401, 429]
    row(page, "users", "omar").get_by_label("New password").fill(PASSWORD * 2)
    press(page, "\n")
    assert (sign_in(browser, "omar", PASSWORD * 2).status_code, browser.get("/queue").status_code) == (303, 403)


def test_users_are_added_in_any_script_and_removed_with_what_is_theirs(site, page):
    page.goto("/admin")
    form = page.locator("#users .adding")

    def fill(name):
        form.get_by_label("Name").fill(name)
        form.get_by_label("Password").fill(PASSWORD)

    fill("Rita")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("too like 'rita'")
    page.keyboard.press("Escape")
    for name in ("अनिता", "O'Brien"):
        fill(name)
        press(page, "\n")
    site.client("O'Brien", "submitter")
    webhooks.add(site.store, "http://127.0.0.1/hook", "O'Brien", "test")
    page.reload()
    click(page, "Remove", '#users tr:has-text("Brien")')
    assert page.questions[0].startswith("Remove O'Brien, with their 1 token and 1 webhook?")
    expect(page.locator("#users td.wide")).to_have_text(["rita", "अनिता"])
    assert site.rows(webhooks_table) == 0


def test_erasure_by_age_gives_the_count_before_and_after(site, page):
    site.opened({"a": b"a"}), site.opened({"b": b"b"})
    page.goto("/admin")
    page.get_by_label("Older than").fill("30")
    page.keyboard.press("Enter")
    expect(page.locator("#erasure .fault")).to_have_text("No case is older than 30 days.")
    with site.store.write() as connection:
        for table in (cases, exhibits):
            connection.execute(table.update().values(created_at=table.c.created_at - 31 * 86400))
    press(page, "\n")
    assert page.questions == ["Erase 2 cases older than 30 days? This cannot be undone."]
    expect(page.locator("#message")).to_contain_text("Erased 2 cases.")


def test_an_ended_sign_in_is_explained_and_loses_no_note(site, page):
    [exhibit] = site.screened({"a.png": site.png()})["exhibits"]
    page.goto(f"/exhibits/{exhibit['id']}")
    users.change_user(site.store, "rita", "test", password=PASSWORD)
    write(page, "2", "A long note\n")
    expect(page.locator("#decision .fault")).to_contain_text("Your sign-in has ended.")
    click(page, "Sign in again", role="link")
    expect(page.locator(".fault")).to_contain_text("Your sign-in has ended.")
    page.get_by_label("Name").fill("rita")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "\n")
    press(page, "\n")
    assert [(r["decision"], r["note"]) for r in site.exhibit(exhibit)["reviews"]] == [("dismissed", "A long note")]


def test_a_report_is_named_after_its_case_and_a_failed_one_says_why(site, page, monkeypatch):
    page.goto(f"/cases/{site.opened({'a': b'a'}, reference='Müller 4/12')}")
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML report").click()
    assert download.value.suggested_filename == "Müller 4 12 screening report.html"
    monkeypatch.setattr("tamperlens.services.reports.contents.MOST_FILES", 0)
    page.get_by_role("link", name="PDF report").click()
    expect(page.locator("#notice")).to_contain_text("The report could not be made")
    expect(page.locator("#notice")).to_contain_text("this case has 1")


def test_the_whole_audit_trail_can_be_paged_and_searched(site, page):
    site.opened({"a": b"a"}, reference="Harbour Street")
    with site.store.write() as connection:
        audit.record_many(connection, "omar", "family.viewed", [("shop", {})] * 120)
    page.goto("/audit")
    expect(page.locator("tbody tr")).to_have_count(100)
    click(page, "Older", role="link")
    expect(page.locator("tbody tr").last).to_contain_text("Token created")
    page.get_by_label("Search").fill("harbour clerk")
    press(page, "\n")
    expect(page.locator("tbody tr")).to_contain_text(["Case submitted"])
    expect(page.locator("tbody tr")).to_have_count(1)


def test_a_failing_webhook_is_shown_with_its_url_and_a_reviewer_sees_only_the_host(site, page):
    with webhook_receiver() as receiver:
        receiver.status = 500
        webhooks.add(site.store, receiver.url, None, "test")
        site.clerk.post(f"/api/v1/cases/{site.opened({'a': b'a'})}/cancel")
        outbox.deliver_due(site.store)
    for path in ("/queue", "/admin"):
        page.goto(path)
        expect(page.locator("tr", has_text=receiver.url)).to_contain_text("The receiver answered 500.")
    assert f">{receiver.url.removesuffix('hook')}<" in site.reviewer.get("/queue").text


def test_on_a_phone_no_verdict_or_control_is_off_the_screen(site, signed_in):
    case = site.screened({"a-long-name-" * 8 + ".png": site.png(red=True)}, reference="A long reference " * 3)
    site.opened({"waiting.png": b"a"})
    page = signed_in("rita", "admin", viewport=PHONE)
    exhibit = f"/exhibits/{case['exhibits'][0]['id']}"
    for path in (
        "/",
        "/cases",
        "/rules",
        "/insights",
        f"/cases/{case['id']}",
        "/queue",
        "/families",
        "/admin",
        "/audit",
        "/docs",
        exhibit,
    ):
        page.goto(path)
        assert page.evaluate(OFF_SCREEN) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
    for control in (".heading .badge", "#decision fieldset", "#decision button"):
        expect(page.locator(control)).to_be_in_viewport(ratio=1)
