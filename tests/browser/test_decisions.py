"""The decision that is recorded is the one that the reviewer meant, on the result that they saw."""

import io
import unicodedata

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.browsing import check_now, click, decide, press, write


@pytest.fixture
def ranked(site):
    """Four suspicious files with equal scores and an honest one, in the worklist's order."""
    site.screened({f"{n}.png": site.png(n, red=n < 4) for n in (4, 3, 2, 1, 0)})
    return site.reviewer.get("/api/v1/exhibits").json()["exhibits"]


def decisions(site, exhibit):
    return [(r["reviewer"], r["decision"], r["note"]) for r in site.exhibit(exhibit)["reviews"]]


def shown(page):
    return page.locator("h1 > bdi")


def test_digits_choose_outside_the_note_and_are_text_within_it(site, page, ranked):
    typed = {
        ("12", ""): "dismissed",
        ("13", "Ask for the original"): "referred",
        ("1", "2x the same bird"): "confirmed",
        ("12", "(checked)"): "dismissed",
        ("3", "1"): "referred",
    }
    page.goto(f"/exhibits/{ranked[0]['id']}")
    for digits, note in typed:
        decide(page, digits, note)
    meant = [[("rita", decision, note)] for (_, note), decision in typed.items()]
    assert [decisions(site, exhibit) for exhibit in ranked] == meant


def test_a_note_that_was_typed_without_tab_does_not_record_the_digit_in_it(site, page, ranked):
    page.goto(f"/exhibits/{ranked[0]['id']}")
    page.keyboard.type("12 are torn\n")
    expect(page.locator("#decision .fault")).to_contain_text("you typed outside the note")
    decide(page, "1", "2 are torn")
    assert decisions(site, ranked[0]) == [("rita", "confirmed", "2 are torn")]


def test_after_a_click_on_a_finding_a_digit_and_tab_still_lead_to_the_note(site, page, ranked):
    page.goto(f"/exhibits/{ranked[0]['id']}")
    page.locator(".finding").click()
    page.keyboard.press("1")
    page.keyboard.press("ArrowRight")
    decide(page, "", "2 stamps")
    assert decisions(site, ranked[0]) == [("rita", "confirmed", "2 stamps")]


def test_the_next_page_says_what_was_recorded_and_leads_back_to_it(site, page, ranked):
    page.goto(f"/exhibits/{ranked[0]['id']}")
    decide(page, "1", "Painted over")
    expect(page.locator("#message")).to_contain_text(
        "Recorded “Tampering seen” for 0.png, with the note “Painted over”."
    )
    write(page, "3", "Half written")
    page.keyboard.press("Escape")
    press(page, "l")
    expect(page.locator("a.open:focus")).to_have_text("1.png")
    press(page, "b")
    expect(page.locator("#standing")).to_contain_text("Tampering seen, by rita")
    press(page, "2\n")
    expect(shown(page)).to_have_text("1.png")
    expect(page.get_by_label("Note")).to_have_value("Half written")
    assert [made[1:] for made in decisions(site, ranked[0])] == [
        ("dismissed", "Painted over"),
        ("confirmed", "Painted over"),
    ]


def test_a_decision_does_not_land_on_a_result_that_was_never_shown(site, page, ranked):
    page.goto(f"/exhibits/{ranked[0]['id']}")
    write(page, "1", "Red patch")
    site.screen_again_blind_to_red(ranked[0])
    press(page, "\n")
    expect(page.locator("#message")).to_contain_text("Your decision was not recorded. This file's result has changed")
    expect(page.locator(".outcome .badge")).to_have_text("No traces")
    expect(page.get_by_label("Note")).to_have_value("Red patch")
    expect(page.locator("#decision :checked")).to_have_count(0)
    assert decisions(site, ranked[0]) == []


def test_a_colleagues_decision_is_shown_before_it_can_be_replaced(site, page, ranked):
    page.goto(f"/exhibits/{ranked[0]['id']}")
    site.decide(ranked[0], "dismissed", "A red sticker.")
    check_now(page)
    expect(page.locator("#outdated")).to_be_visible()
    press(page, "1\n")
    expect(page.locator("#standing")).to_contain_text("No tampering seen, by reviewer")
    assert len(decisions(site, ranked[0])) == 1
    press(page, "1\n")
    assert [reviewer for reviewer, _, _ in decisions(site, ranked[0])] == ["rita", "reviewer"]


def test_trying_again_after_a_lost_answer_records_once(site, page, ranked):
    def lose_answer(route):
        route.fetch()
        route.abort()

    page.goto(f"/exhibits/{ranked[0]['id']}")
    page.route("**/reviews", lose_answer, times=1)
    write(page, "1", "Once\n")
    expect(page.locator("#decision .fault")).to_have_text("The server did not answer. Try again.")
    press(page, "\n")
    expect(shown(page)).to_have_text("1.png")
    assert decisions(site, ranked[0]) == [("rita", "confirmed", "Once")]


def test_two_reviewers_of_one_list_are_given_different_files(site, page, signed_in, ranked):
    other = signed_in("omar", "reviewer")
    page.goto(f"/exhibits/{ranked[0]['id']}")
    other.goto("/")
    expect(other.locator("tbody tr").first).to_contain_text("rita has it open")
    click(other, "0.png", role="link")
    expect(other.locator("#colleague")).to_have_text("rita has this file open.")
    press(other, "j")
    press(other, "2\n")
    press(page, "1\n")
    assert (shown(other).inner_text(), shown(page).inner_text()) == ("2.png", "3.png")


def test_next_goes_on_from_where_a_file_was_before_it_was_screened_again(site, page, ranked):
    page.goto(f"/exhibits/{ranked[1]['id']}")
    site.screen_again_blind_to_red(ranked[1])
    page.reload()
    expect(page.locator(".outcome .badge")).to_have_text("No traces")
    press(page, "j")
    expect(shown(page)).to_have_text("2.png")


def test_a_note_outlasts_turning_the_page_and_typing_after_a_click_is_typing(site, page):
    tiff, sheet = io.BytesIO(), Image.open(io.BytesIO(site.png()))
    sheet.save(tiff, "TIFF", save_all=True, append_images=[sheet])
    [exhibit] = site.screened({"two.tiff": tiff.getvalue()})["exhibits"]
    page.goto(f"/exhibits/{exhibit['id']}")
    page.get_by_label("Referred to an examiner").click()
    page.keyboard.type("just look [m] ")
    page.keyboard.press("Escape")
    press(page, "]")
    expect(page.locator(".tools")).to_contain_text("Page 2 of 2")
    press(page, "\n")
    assert decisions(site, exhibit) == [("rita", "referred", "just look [m] ")]


def test_after_back_the_filter_boxes_agree_with_the_rows(page, ranked):
    page.goto("/")
    with page.expect_navigation():
        page.get_by_label("Verdict").select_option("suspicious")
    page.go_back()
    expect(page.locator("a.open")).to_have_count(5)
    expect(page.get_by_label("Verdict")).to_have_value("")
    press(page, "/4.png\n")
    expect(page.locator("a.open")).to_have_text(["4.png"])


def test_a_search_combines_case_and_name_and_finds_decomposed_accents(site, page):
    name = unicodedata.normalize("NFD", "Müller.png")
    site.opened({name: b"a", "other.png": b"b"}, reference="CLM-1")
    site.opened({name: b"a"}, reference="CLM-2")
    page.goto("/")
    press(page, "/clm-1 müller\n")
    expect(page.locator("a.open")).to_have_text([name])
    expect(page.locator(".reference")).to_have_text(["CLM-1"])
