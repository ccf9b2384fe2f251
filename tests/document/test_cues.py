from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamperlens import Page
from tamperlens.toolkit.boxes import overlap, slices
from tamperlens.toolkit.vision.jpeg_history.lattice import EarlierSave, earlier_save, misfit
from tamperlens_document.cues.compression import missing_jpeg_traces
from tamperlens_document.cues.cut_outs import cut_out
from tamperlens_document.cues.duplicates import copied_on_the_page
from tamperlens_document.cues.lifted_marks import lifted_marks, marks_of
from tamperlens_document.cues.network import learned_edits
from tamperlens_document.cues.odd_words import odd_words
from tamperlens_document.cues.portraits import pasted_portraits
from tamperlens_document.cues.strength import strength_of
from training.document.synthetic.edits import Forger
from training.document.synthetic.scanning import scanned


@pytest.fixture(scope="module")
def receipt(receipts):
    return receipts.scan(0)


@pytest.fixture(scope="module")
def word(receipt):
    """A long word, with a margin."""
    x, y, width, height = max(receipt.boxes["word"][20:40], key=lambda box: box[2] * box[3] * (box[2] < 200))
    return x - 4, y - 4, width + 8, height + 8


def alarms(evidence, strength=1):
    return [each for each in evidence if strength_of(each) >= strength]


def points_at(evidence, box, strength=1):
    boxes = [place for each in alarms(evidence, strength) for place in (each.box, each.other_box) if place]
    return any(overlap(place, box) > 0.5 for place in boxes)


def copied(rgb, box, dx, dy):
    edited = rgb.copy()
    edited[slices((box[0] + dx, box[1] + dy, *box[2:]))] = rgb[slices(box)]
    return edited


@pytest.mark.parametrize("cue", [missing_jpeg_traces, copied_on_the_page, learned_edits])
def test_no_cue_objects_to_an_honest_scan_saved_twice(receipt, cue):
    assert alarms(cue(Page(receipt.rgb).resaved(70).resaved(92))) == []


@settings(max_examples=8)
@given(quality=st.integers(30, 85), left=st.integers(0, 7), top=st.integers(0, 7))
def test_the_steps_and_grid_of_an_earlier_save_are_recovered_from_cropped_pixels(receipt, quality, left, top):
    saved = Page(receipt.rgb).resaved(quality)
    save = earlier_save(saved.gray[top:, left:], (0, 0), np.zeros(64))
    assert save.origin == (-left % 8, -top % 8)
    assert np.abs(save.steps.reshape(8, 8) - saved.jpeg.tables[0])[:3, :3].max() <= 1


def test_a_page_saved_once_shows_no_earlier_save(receipt):
    page = Page(receipt.rgb).resaved(85)
    assert earlier_save(page.gray, (0, 0), page.jpeg.tables[0].ravel()) is None


@pytest.mark.parametrize("white", [1, 1.15], ids=["grey paper", "paper clipped to white"])
def test_a_word_nudged_between_two_saves_is_missing_jpeg_traces(receipt, word, white):
    first = Page(cv2.convertScaleAbs(receipt.rgb, alpha=white)).resaved(60)
    assert points_at(missing_jpeg_traces(Page(copied(first.rgb, word, 1, 2)).resaved(90)), word)


@pytest.mark.parametrize("lift", [0, 3, 8])
def test_flat_blocks_of_any_level_are_on_the_lattice_even_once_brightened(lift):
    saved = Page(np.dstack([np.arange(100, 240, dtype=np.uint8).repeat(8)[None].repeat(8, 0)] * 3)).resaved(40)
    blocks = (saved.gray + lift).reshape(1, 8, -1, 8).swapaxes(1, 2).reshape(1, -1, 64)
    assert not misfit(blocks, EarlierSave((0, 0), saved.jpeg.tables[0].ravel(), np.zeros(64))).any()


def test_a_vivid_stamp_on_white_paper_is_not_missing_jpeg_traces(certificates):
    vivid = cv2.convertScaleAbs(certificates.page(0), alpha=1.6, beta=-110)
    assert alarms(missing_jpeg_traces(Page(Page(vivid).resaved(60).rgb))) == []


@settings(max_examples=6)
@given(dx=st.integers(-9, 9), dy=st.sampled_from([-83, 45, 99]), lossless=st.booleans())
def test_a_word_copied_anywhere_is_found(receipt, word, dx, dy, lossless):
    page = Page(copied(receipt.rgb, word, dx, dy))
    assert points_at(
        copied_on_the_page(page if lossless else page.resaved(90)), (word[0] + dx, word[1] + dy, *word[2:])
    )


def test_one_copied_character_is_found(receipt, word):
    character = (*word[:2], 26, word[3])
    assert points_at(copied_on_the_page(Page(copied(receipt.rgb, character, 61, 0))), character)


def test_a_piece_lit_differently_is_described_so(receipt, word):
    relit = receipt.rgb.copy()
    relit[slices(word)] = relit[slices(word)] * 0.95
    evidence = learned_edits(Page(relit).resaved(90))
    assert points_at(evidence, word)
    assert "paper is darker than the paper around it" in evidence[0].summary


def test_a_word_made_sharper_is_described_so(receipt, word):
    edited = receipt.rgb.copy()
    piece = edited[slices(word)]
    edited[slices(word)] = cv2.addWeighted(piece, 3, cv2.GaussianBlur(piece, (0, 0), 1), -2, 0)
    oddest = odd_words(Page(edited), None)[0]
    assert points_at([oddest], word, 0.4)
    assert "sharper" in oddest.summary


def test_the_network_marks_a_retyped_word(receipts):
    rgb, mask = receipts.edited(3, "retype")
    assert points_at(learned_edits(Page(rgb).resaved(90)), cv2.boundingRect(mask.view(np.uint8)))


def test_many_retyped_words_do_not_hide_each_other(receipt):
    forger = Forger(receipt, receipt, np.random.default_rng(0))
    for _ in range(12):
        forger.make("retype")
    assert len(alarms(learned_edits(Page(forger.rgb).resaved(90)))) >= 3


def test_the_network_passes_over_a_qr_code(receipts):
    artwork = receipts.artwork(0)
    rgb = artwork.rgb.copy()
    rgb[300:540, 150:390] = np.kron(np.random.default_rng(0).integers(2, size=(40, 40, 1)), np.full((6, 6, 1), 255))
    scan = scanned(replace(artwork, rgb=rgb), receipts.equipment, np.random.default_rng(0))
    assert alarms(learned_edits(Page(scan.rgb).resaved(80)), 0.5) == []


def test_a_portrait_laid_on_the_scan_has_too_sharp_a_border(cards):
    rgb, mask = cards.edited(0, "portrait")
    assert points_at(pasted_portraits(Page(rgb).resaved(90)), cv2.boundingRect(mask.view(np.uint8)))
    assert alarms(pasted_portraits(Page(cards.page(0)).resaved(90)), 0.5) == []


def test_a_stamp_cut_out_along_its_strokes_lacks_its_halo(certificates):
    sheet = certificates.scan(0)
    scan = cv2.addWeighted(sheet.rgb, 0.85, cv2.GaussianBlur(sheet.rgb, (0, 0), 4), 0.15, 0)
    source = sheet.boxes["stamp"][0]
    target = (source[0] + 280, *source[1:])
    stamp, edited = scan[slices(source)], scan.copy()
    edited[slices(target)] = np.where(stamp.mean(2, keepdims=True) < np.median(scan) - 22, stamp, scan[slices(target)])
    evidence = cut_out(Page(edited))
    assert points_at(evidence, target)
    assert not points_at(evidence, source)


@pytest.fixture(scope="module")
def original(certificates):
    return certificates.scan(0)


class TestAgainstAnEnrolledStamp:
    def test_the_same_impression_is_known_when_turned_and_blended(self, certificates, original):
        x, y, width, height = original.boxes["stamp"][0]
        piece = original.rgb[slices((x - 12, y - 12, width + 24, height + 24))]
        turn = cv2.getRotationMatrix2D((width / 2 + 12, height / 2 + 12), 9, 0.95)
        piece = cv2.warpAffine(piece, turn, piece.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        edited, target = certificates.page(1).copy(), (580, 670, *piece.shape[1::-1])
        edited[slices(target)] = np.minimum(edited[slices(target)], piece)
        assert points_at(lifted_marks(marks_of(Page(edited)), marks_of(Page(original.rgb))), target)

    def test_other_impressions_of_the_same_stamp_pass(self, certificates, original):
        marks = [mark for number in (1, 2, 3) for mark in marks_of(Page(certificates.page(number)))]
        assert len(marks) >= 6
        assert alarms(lifted_marks(marks, marks_of(Page(original.rgb)))) == []

    def test_the_page_itself_passes_even_upside_down(self, original):
        assert lifted_marks(marks_of(Page(original.rgb[::-1, ::-1])), marks_of(Page(original.rgb))) == []


def card_with(rows):
    """Drawn sharply and then photographed at a slight angle, so that only some of its letters come out equal."""
    gray = np.full((500, 1100), 230, np.uint8)
    for row, text in enumerate(["Surname VELLACOURT, given names ANIKA JO", "Date of birth 09.03.1991 in Port Quay"]):
        cv2.putText(gray, text, (60, 100 + 60 * row), 0, 1.3, 20, 3, cv2.LINE_AA)
    for row, text in enumerate(rows, 2):
        for column, sign in enumerate(text):
            cv2.putText(gray, sign, (60 + 30 * column, 100 + 60 * row), 0, 1.1, 20, 2, cv2.LINE_AA)
    turn = cv2.getRotationMatrix2D((550, 250), 1.3, 0.98)
    gray = cv2.GaussianBlur(cv2.warpAffine(gray, turn, gray.shape[::-1], borderValue=230), (0, 0), 0.8)
    return np.dstack([gray + np.random.default_rng(0).normal(0, 1.5, gray.shape)] * 3).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("sideways", [False, True])
def test_a_run_of_fillers_is_no_copy_and_a_date_beside_it_still_is(sideways):
    def strongest(rgb):
        found = copied_on_the_page(Page(np.ascontiguousarray(np.rot90(rgb, sideways))))
        return max((each.score for each in found), default=0)

    rgb = card_with([text.ljust(30, "<") for text in ("I<UTOD40318827", "9103096<31041", "ANIKA")])
    rgb[183:233, 702:852] = rgb[185:235, 614:764]
    assert strongest(rgb) < 0.5
    rgb[411:461, 343:643] = rgb[125:175, 340:640]
    assert strongest(rgb) > 0.5
