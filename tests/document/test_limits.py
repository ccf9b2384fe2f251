"""What `document` has to skip keeps the page from being cleared."""

import cv2
import numpy as np
import pytest

from tamperlens import Page
from tamperlens_document import Document
from tamperlens_document.cues import duplicates, odd_numbers
from tamperlens_document.screens import glyphs, numbers
from tests.document.test_screens import statement
from training.document.screens.renderers import drawn_by_pillow

alone = Document().using()


@pytest.mark.parametrize(("module", "limit", "most"), [(glyphs, "MOST_GLYPHS", 200), (numbers, "MOST_NUMBERS", 10)])
def test_a_screenshot_with_more_text_than_is_compared_says_so(monkeypatch, module, limit, most):
    rgb = drawn_by_pillow(statement()).rgb
    assert not alone.analyze(Page(rgb)).unchecked
    for holder in (module, odd_numbers):
        monkeypatch.setattr(holder, limit, most)
    [sentence] = alone.analyze(Page(rgb)).unchecked
    assert "lower part" in sentence and "Ask the sender for" in sentence


def test_a_scan_with_more_print_than_is_searched_says_so(monkeypatch, receipts):
    monkeypatch.setattr(duplicates, "MOST_PATCHES", 100)
    [sentence] = alone.analyze(Page(receipts.page(3))).unchecked
    assert "not searched for copies" in sentence


def test_a_white_patch_on_a_transparent_picture_is_not_cleared(receipts):
    rgb = cv2.rectangle(receipts.page(3).copy(), (200, 100), (330, 130), (255, 255, 255), cv2.FILLED)
    [sentence] = alone.analyze(Page(rgb, transparent=True)).unchecked
    assert "transparent" in sentence


def test_a_strip_gets_no_score_and_says_what_to_ask_for():
    result = alone.analyze(Page(np.zeros((40, 400, 3), np.uint8)))
    assert result.score is None and "Ask the sender for" in result.findings[0].summary
