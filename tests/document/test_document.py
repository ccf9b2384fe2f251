from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamperlens import Model, Page, WrongCall
from tamperlens.toolkit.boxes import overlap, slices
from tamperlens.toolkit.networks import weights_hash
from tamperlens.toolkit.vision.generated import TEXTURE
from tamperlens_document import Document
from tamperlens_document.weights import EDITS, NUMBERS
from training.document.synthetic import Family

alone = Document().using()


@pytest.fixture(scope="module")
def analyzer(card_model):
    return Document().using(card_model)


def cues(result):
    return {finding.cue for finding in result.findings}


class TestWithAFamily:
    def test_new_honest_pages_are_matched_and_show_no_traces(self, analyzer, cards):
        pages = [Page(cards.page(number), family_claimed=True) for number in range(20, 24)]
        assert [analyzer.analyze(page).verdict for page in pages] == ["no_traces"] * 4
        assert min(analyzer.match(page) for page in pages) >= 0.5

    @pytest.mark.parametrize("kind", ["retype", "copy", "erase", "relight"])
    def test_an_edit_is_boxed_and_mapped(self, analyzer, cards, kind):
        rgb, mask = cards.edited(21, kind)
        result = analyzer.analyze(Page(rgb))
        assert result.verdict == "suspicious"
        assert any(overlap(finding.box, cv2.boundingRect(mask.view(np.uint8))) > 0.5 for finding in result.findings)
        marked = cv2.resize(result.map, mask.shape[::-1]) >= 0.5
        assert marked[mask].mean() > 0.3
        assert marked.mean() < 0.1

    def test_a_portrait_from_an_enrolled_page_is_named(self, analyzer, cards):
        donor, edited = cards.scan(3), cards.page(20).copy()
        x, y, width, height = donor.boxes["portrait"][0]
        edited[slices((x + 3, y + 2, width, height))] = donor.rgb[slices((x, y, width, height))]
        summaries = [finding.summary for finding in analyzer.analyze(Page(edited)).findings]
        assert any(summary.startswith("This portrait is a copy of part of an enrolled page") for summary in summaries)

    @pytest.mark.parametrize(
        "handle",
        [lambda page: page, lambda page: page.resaved(80), lambda page: Page(page.rgb[5:, 3:])],
        ids=["as it was", "saved again", "trimmed"],
    )
    def test_an_enrolled_page_sent_in_again_is_no_forgery(self, analyzer, enrolled_cards, handle):
        assert analyzer.analyze(handle(enrolled_cards[2])).verdict == "no_traces"

    def test_a_cropped_page_is_suspicious(self, analyzer, cards):
        assert "cropped" in cues(analyzer.analyze(Page(cards.page(20)[:480])))

    def test_a_turned_and_resized_page_is_still_matched(self, analyzer, cards):
        assert analyzer.match(Page(np.rot90(cv2.resize(cards.page(20), None, fx=1.4, fy=1.4)))) >= 0.5

    def test_another_issuers_page_is_suspicious_only_if_the_family_was_claimed(self, analyzer):
        stranger = Page(Family("id-card", issuer=2).page(0), family="permits")
        assert analyzer.match(stranger) < 0.5
        assert analyzer.analyze(stranger).verdict == "no_traces"
        claimed = analyzer.analyze(replace(stranger, family_claimed=True))
        assert claimed.verdict == "suspicious"
        assert "does not look like the family permits" in claimed.findings[0].summary

    def test_a_born_digital_pdf_page_is_only_held_to_a_claimed_family(self, analyzer, cards, receipts):
        own, stranger = (Page(family.digital(20), rendered=True, family_claimed=True) for family in (cards, receipts))
        assert analyzer.analyze(own).score is None
        assert cues(analyzer.analyze(stranger)) == {"family"}
        assert analyzer.analyze(replace(stranger, family_claimed=False)).score is None

    def test_an_exported_model_holds_no_pixels_and_still_works(self, card_model, cards):
        exported = Model.from_bytes(card_model.to_bytes())
        assert card_model.personal
        assert not set(card_model.personal) & set(exported.arrays)
        assert Document().using(exported).analyze(Page(cards.edited(21, "retype")[0])).verdict == "suspicious"


class TestEnrolment:
    def test_nine_pages_are_too_few(self, enrolled_cards):
        with pytest.raises(WrongCall, match="at least 10"):
            alone.enrol(enrolled_cards[:9])

    def test_it_says_what_false_alarms_to_expect(self, card_model):
        assert card_model.card["unusual_pages"] == []
        assert "about 9%" in " ".join(card_model.card["summary"])

    def test_a_stranger_and_an_edited_page_are_named_and_do_not_dull_the_threshold(
        self, enrolled_cards, card_model, cards, receipts
    ):
        card = alone.enrol([Page(receipts.page(0)), *enrolled_cards, Page(cards.edited(21, "copy")[0])]).card
        assert card["unusual_pages"] == [0, 11]
        assert card["threshold"] < 1.5 * card_model.card["threshold"]

    def test_pages_with_nothing_in_common_make_a_family_that_accuses_no_one(self, cards):
        model = alone.enrol([Page(np.full((200, 200, 3), 200 + level, np.uint8)) for level in range(10)])
        page = Page(cards.page(20), family_claimed=True)
        assert "too little print" in model.card["summary"][-1]
        assert Document().using(model).match(page) == 0
        assert Document().using(model).analyze(page).verdict == "no_traces"


class TestWithNoFamily:
    def test_a_page_is_examined_against_itself(self):
        family = Family("receipt", issuer=3)
        assert alone.analyze(Page(family.page(0)).resaved(92)).verdict == "no_traces"
        assert alone.analyze(Page(family.edited(0, "splice")[0]).resaved(92)).verdict == "suspicious"

    @pytest.mark.parametrize("layout", ["receipt", "certificate", "id-card"])
    @pytest.mark.parametrize("quality", [None, 80])
    def test_a_born_digital_page_raises_no_alarm(self, layout, quality):
        page = Page(Family(layout).digital(0))
        assert alone.analyze(page.resaved(quality) if quality else page).verdict == "no_traces"

    def test_a_born_digital_page_of_one_line_raises_no_alarm(self):
        rgb = np.full((500, 700, 3), 255, np.uint8)
        cv2.putText(rgb, "Paid 2200 on 22 May", (40, 200), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (0, 0, 0), 2, cv2.LINE_AA)
        assert alone.analyze(Page(rgb)).verdict != "suspicious"

    @pytest.mark.parametrize("scale", [0.55, 0.7, 0.83])
    def test_a_born_digital_page_that_was_resized_raises_no_alarm(self, scale):
        rgb = cv2.resize(Family("invoice").digital(0), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        assert alone.analyze(Page(rgb)).verdict == "no_traces"

    def test_a_word_repeated_among_unlike_letters_on_a_screen_raises_no_alarm(self):
        rgb = np.full((900, 900, 3), 255, np.uint8)
        for row in range(16):
            cv2.putText(rgb, "Quay 85 vex, jig 36", (30, 90 + 50 * row), 0, 0.8 + row / 23, (0, 0, 0), 2, cv2.LINE_AA)
        rgb[413:453, 700:800] = rgb[60:100, 25:125]
        assert alone.analyze(Page(rgb)).verdict == "no_traces"

    def test_white_that_shows_through_is_excused_and_an_edit_elsewhere_is_not(self, receipts):
        rgb = receipts.page(3).copy()
        rgb[100:130, 200:330] = 255
        assert alone.analyze(Page(rgb)).verdict == "suspicious"
        assert alone.analyze(Page(rgb, transparent=True)).verdict == "no_traces"
        assert alone.analyze(Page(receipts.edited(3, "retype")[0], transparent=True)).verdict == "suspicious"

    def test_a_copy_names_its_other_end(self, receipts):
        findings = alone.analyze(Page(receipts.edited(2, "copy")[0])).findings
        copy = next(finding for finding in findings if finding.cue == "duplicate")
        assert overlap(copy.box, copy.other_box) == 0
        assert not any(map(str.isdigit, copy.summary))

    def test_a_black_and_white_scan_raises_no_alarm(self, receipts):
        bilevel = np.where(receipts.page(1).mean(2, keepdims=True) < 150, 0, [255] * 3).astype(np.uint8)
        assert alone.analyze(Page(bilevel)).verdict == "no_traces"

    def test_blank_paper_and_repeated_symbols_raise_no_alarm(self, receipts):
        scan = receipts.scan(0)
        x, y, _, _ = scan.boxes["word"][0]
        tiled = np.tile(scan.rgb[y - 5 : y + 30, x - 5 : x + 32], (25, 20, 1))
        assert alone.analyze(Page(np.full_like(scan.rgb, 255))).verdict == "no_traces"
        assert alone.analyze(Page(tiled)).verdict != "suspicious"

    @pytest.mark.parametrize("shape", [(16, 16), (30, 4000), (6000, 100)])
    def test_an_icon_or_a_strip_is_inconclusive(self, shape):
        assert alone.analyze(Page(np.zeros((*shape, 3), np.uint8))).verdict == "inconclusive"

    @settings(max_examples=25)
    @given(x=st.integers(0, 900), y=st.integers(0, 560), width=st.integers(1, 400), height=st.integers(1, 300))
    def test_any_piece_of_a_page_gets_a_result_with_its_boxes_inside(self, enrolled_cards, x, y, width, height):
        page = Page(enrolled_cards[0].rgb[slices((x, y, width, height))])
        result = alone.analyze(page)
        assert result.score is None or 0 <= result.score < 1
        for left, top, wide, tall in (finding.box for finding in result.findings if finding.box):
            assert 0 <= left < left + wide <= page.width
            assert 0 <= top < top + tall <= page.height


def test_results_name_the_shipped_weights():
    assert Document().shipped_model == weights_hash(EDITS, NUMBERS, TEXTURE)
