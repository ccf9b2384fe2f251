from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

from tamperlens import Candidate, Placement
from tamperlens.testing import check_analyzer, compare_pages
from tamperlens.toolkit import boxes
from tamperlens_reuse import alignment
from tamperlens_reuse.analyzer import Reuse
from tests.reuse.pictures import page, photo, printed, receipt, scanned
from training.reuse.disguises import DISGUISES, disguised


@cache
def first_scan():
    return page(scanned(receipt(), 1), "document")


def compared(later, earlier, **facts):
    return compare_pages(Reuse(), later, earlier, **facts)


def relations(result):
    return [finding.link.relation for finding in result.findings]


def test_it_keeps_the_contract():
    check_analyzer(Reuse())


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_photograph_is_linked_and_aligned(disguise):
    copy, matrix = disguised(disguise, photo("astronaut"), np.random.default_rng(0))
    [finding] = compared(page(copy), page(photo("astronaut"))).findings
    assert finding.link.relation == "copy"
    middle = np.array([[[256.0, 256.0]]])
    assert np.abs(cv2.perspectiveTransform(middle, finding.link.transform @ matrix) - middle).max() < 3


@pytest.mark.parametrize(
    ("mirror", "same_case", "same_party", "verdict"),
    [
        (False, False, False, "suspicious"),
        (False, False, True, "no_traces"),
        (False, False, None, "no_traces"),
        (False, True, True, "no_traces"),
        (True, False, None, "suspicious"),
        (True, True, True, "suspicious"),
    ],
)
def test_a_copy_is_suspicious_only_under_another_party_or_mirrored(mirror, same_case, same_party, verdict):
    reuse, earlier, later = Reuse().using(), page(photo()), page(photo()[:, ::-1] if mirror else photo()[20:])
    candidate = Candidate(reuse.fingerprint(earlier), False, same_case, same_party, lambda: earlier)
    result = reuse.compare(later.summary(), reuse.fingerprint(later), [candidate])
    assert (result.verdict, relations(result)) == (verdict, ["copy"])
    assert result.findings[0].note == (verdict == "no_traces")


def test_a_changed_region_of_a_photograph_is_marked_on_both():
    edited = photo("coffee")
    edited[250:310, 400:480] = photo()[100:160, 130:210]
    result = compared(page(edited[50:, 100:]), page(photo("coffee")))
    [finding] = result.findings
    assert (result.verdict, finding.link.relation) == ("suspicious", "altered")
    assert boxes.overlap(finding.box, (300, 200, 80, 60)) > 0.8 < boxes.overlap(finding.other_box, (400, 250, 80, 60))


def test_markup_on_a_photograph_is_no_change():
    marked = cv2.circle(photo("coffee"), (300, 200), 90, (255, 0, 0), 5)
    marked[300:340, 60:200] = 0
    assert relations(compared(page(marked), page(photo("coffee")))) == ["copy"]


def test_another_shot_of_the_scene_is_no_match():
    left, right, _ = data.stereo_motorcycle()
    assert relations(compared(page(left), page(right))) == []


def test_two_screenshots_of_one_app_with_different_photographs_are_no_match():
    one, other = (
        disguised("screenshot", photo(name)[:300, :450], np.random.default_rng(1))[0] for name in ("coffee", "chelsea")
    )
    assert relations(compared(page(one), page(other))) == []


def test_a_candidate_that_shares_nothing_is_not_decoded():
    reuse, later = Reuse().using(), page(photo())
    candidate = Candidate(reuse.fingerprint(page(photo("coffee"))), False, False, False, pytest.fail)
    assert reuse.compare(later.summary(), reuse.fingerprint(later), [candidate]).findings == []


@pytest.mark.parametrize("disguise", ["cropped", "mirrored", "screenshot", "photographed"])
def test_a_disguised_receipt_is_linked(disguise):
    copy, _ = disguised(disguise, first_scan().rgb, np.random.default_rng(0))
    assert relations(compared(page(copy, "document"), first_scan())) == ["copy"]


def test_a_tilted_crop_is_not_taken_for_an_erasure():
    rng = np.random.default_rng(3)
    crop = first_scan().rgb[60:380]
    tilted = cv2.warpAffine(crop, cv2.getRotationMatrix2D((260, 160), 12, 1), (520, 320), borderValue=(232,) * 3)
    assert relations(compared(page(disguised("resaved", tilted, rng)[0], "document"), first_scan())) == ["copy"]


def test_the_same_sheet_scanned_again_is_linked():
    assert relations(compared(page(scanned(receipt(), 2), "document"), first_scan())) == ["copy"]


def test_the_same_purchase_on_another_day_is_no_match():
    another = scanned(receipt(number=10487, date="15/03/2025"), 2)
    assert relations(compared(page(another, "document"), first_scan())) == []


def test_one_scan_with_two_totals_marks_both_and_quotes_only_its_own():
    result = compared(page(scanned(receipt(total="36.40"), 1), "document"), first_scan())
    [finding] = result.findings
    assert (result.verdict, finding.link.relation) == ("suspicious", "altered")
    assert finding.values == {"here": "36.40"}
    assert "86.40" not in finding.summary, "the other exhibit may be erased"
    assert boxes.overlap(finding.box, (430, 345, 60, 25)) > 0.5 < boxes.overlap(finding.other_box, finding.box)


def test_highlighter_pen_and_black_boxes_on_a_scan_are_no_change():
    marked = first_scan().rgb.copy()
    marked[135:165, 20:500, 2] //= 3
    marked[98:130, 110:200] = 0
    cv2.ellipse(marked, (460, 357), (55, 24), 0, 0, 360, (220, 30, 30), 3)
    assert relations(compared(page(marked, "document"), first_scan())) == ["copy"]


@pytest.mark.parametrize(("changes", "expected"), [({"date": "14/04/2025"}, []), ({"total": "96.40"}, ["altered"])])
def test_a_born_digital_page_is_altered_only_if_nothing_but_an_amount_differs(changes, expected):
    assert relations(compared(page(receipt(**changes), "document"), page(receipt(), "document"))) == expected


def small_print():
    clause = "The insurer shall not be liable for any loss under these terms"
    lines = [(f"{number}. {clause}", "") for number in range(1, 9)]
    return printed([("Terms and conditions", "01/01/2025"), *lines], 620, 18)


def blank_form():
    return printed(
        [("CLAIM FORM", "Tel 5550 1839"), *((f"{label}:", "_" * 20) for label in ("Name", "Date", "Amount"))]
    )


def logo():
    badge = cv2.circle(np.full((300, 400, 3), 255, np.uint8), (200, 120), 90, (20, 90, 200), -1)
    return cv2.putText(badge, "ACME", (110, 270), 0, 2, (200, 30, 30), 5)


@pytest.mark.parametrize(("picture", "kind"), [(small_print, "document"), (blank_form, "document"), (logo, "photo")])
def test_what_everyone_sends_is_no_match_even_as_the_same_file(picture, kind):
    sent = page(picture(), kind)
    assert relations(compared(sent, sent, same_party=False)) == []


def test_the_banner_on_two_pdfs_is_no_match():
    banner = page(photo(), part=1, placement=Placement((1200, 1700), (50, 50, 300, 200)))
    assert relations(compared(banner, banner, same_party=False)) == []


@settings(max_examples=15)
@given(st.integers(0, 230), st.integers(0, 380), st.integers(64, 300), st.integers(64, 450), st.booleans())
def test_a_crop_of_any_shape_is_never_said_to_be_changed_or_mirrored(top, left, height, width, earlier):
    pair = page(photo()[top : top + height, left : left + width]), page(photo())
    assert compared(*pair[:: -1 if earlier else 1]).verdict == "no_traces"


@pytest.mark.parametrize(("senders", "links"), [(4, 4), (5, 0)])
def test_an_advert_on_a_pdf_that_many_parties_have_sent_is_no_match(senders, links):
    reuse, advert = Reuse().using(), page(photo(), part=1, placement=Placement((1200, 1700), (50, 50, 900, 600)))
    fingerprint = reuse.fingerprint(advert)
    candidates = [Candidate(fingerprint, True, False, False, lambda: advert) for _ in range(senders)]
    assert len(reuse.compare(advert.summary(), fingerprint, candidates).findings) == links


def test_two_pages_are_no_match_if_their_alignment_leaves_only_the_letterhead_to_compare(monkeypatch):
    def letterhead_only(*arguments, **options):
        found = overlay(*arguments, **options)
        found.shared[95:] = 0
        return found

    overlay = alignment.overlay
    monkeypatch.setattr(alignment, "overlay", letterhead_only)
    assert relations(compared(page(receipt(number=20931), "document"), page(receipt(), "document"))) == []


def test_the_same_file_is_linked_though_an_earlier_version_read_it_otherwise():
    reuse, sent = Reuse().using(), first_scan()
    now = reuse.fingerprint(sent)
    stored = replace(now, details=now.details[:-1] + bytes([now.details[-1] ^ 1]))
    result = reuse.compare(sent.summary(), now, [Candidate(stored, True, False, False, lambda: sent)])
    assert relations(result) == ["identical"]


def test_a_copy_is_found_behind_any_number_of_look_alikes():
    reuse, later = Reuse().using(), page(receipt(), "document")
    earlier = [page(receipt(date=f"{day}/03/2025"), "document") for day in (15, 16, 17, 18, 14)]
    candidates = [Candidate(reuse.fingerprint(later), False, False, False, lambda it=it: it) for it in earlier]
    [finding] = reuse.compare(later.summary(), reuse.fingerprint(later), candidates).findings
    assert finding.link.candidate is candidates[-1]


@pytest.mark.parametrize("seed", range(20))
def test_an_exact_copy_overlaps_in_full_whatever_the_rounding_errors(seed):
    rgb, errors = first_scan().rgb, np.random.default_rng(seed).normal(size=(3, 3))
    matrix = np.eye(3) + errors * [[1e-16, 1e-16, 1e-13], [1e-16, 1e-16, 1e-13], [1e-19, 1e-19, 0]]
    assert alignment.overlay(rgb, rgb, matrix, 300_000).shared.mean() > 0.9
