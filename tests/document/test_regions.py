import cv2
import numpy as np
import pytest

from tamperlens import Page
from tamperlens.toolkit.boxes import overlap
from tamperlens_document.regions import regions_of


def share_found(wanted, found):
    return np.mean([any(overlap(box, other) > 0.5 for other in found) for box in wanted])


def test_words_stamp_and_signature_are_found_on_a_certificate(certificates):
    sheet = certificates.scan(0)
    regions = regions_of(Page(sheet.rgb))
    assert share_found(sheet.boxes["word"], regions.words) > 0.9
    assert regions.name_of(sheet.boxes["stamp"][0]) == "stamp"
    assert regions.name_of((*np.add(sheet.boxes["stamp"][0][:2], 80), 50, 25)) != "stamp"
    assert regions.name_of(sheet.boxes["signature"][0]) == "signature"
    assert regions.marks["portrait"] == []


def test_words_and_portrait_are_found_on_a_guilloche(cards):
    sheet = cards.scan(0)
    regions = regions_of(Page(sheet.rgb))
    assert share_found(sheet.boxes["word"], regions.words) > 0.9
    assert len(regions.words) < 2 * len(sheet.boxes["word"])
    assert regions.name_of(sheet.boxes["portrait"][0]) == "portrait"


def test_faint_print_under_uneven_light_is_found(receipts):
    sheet = receipts.scan(0)
    faded = (240 - (240 - sheet.rgb.astype(float)) * 0.25) * np.linspace(0.6, 1, sheet.rgb.shape[1])[:, None]
    assert share_found(sheet.boxes["word"], regions_of(Page(faded.astype(np.uint8))).words) > 0.85


@pytest.mark.parametrize("degrees", [-12, 5, 90])
def test_the_direction_of_the_lines_is_found(receipts, degrees):
    turn = cv2.getRotationMatrix2D((400, 400), -degrees, 1)
    turned = cv2.warpAffine(receipts.page(0), turn, (800, 800), borderValue=(235, 235, 235))
    assert np.degrees(regions_of(Page(turned)).ink.angle) == pytest.approx(degrees, abs=2)


def test_a_very_large_page_is_reduced_and_its_boxes_are_carried_back(receipts):
    sheet = receipts.scan(0)
    regions = regions_of(Page(cv2.resize(sheet.rgb, None, fx=5, fy=5)))
    assert regions.scale > 1
    wanted = [tuple(5 * side for side in box) for box in sheet.boxes["word"]]
    assert share_found(wanted, [regions.on_page(box) for box in regions.words]) > 0.85
