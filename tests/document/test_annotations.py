import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tamperlens import Page
from tamperlens.toolkit.boxes import around, grown, overlap, slices
from tamperlens_document import Document

alone = Document().using()


@pytest.fixture(scope="module")
def scan(receipts):
    return receipts.scan(0)


@pytest.fixture
def rgb(scan):
    """Saved once already, so that anything added shows."""
    return Page(scan.rgb).resaved(70).rgb.copy()


def notes(result):
    return [finding.summary for finding in result.findings if finding.note]


def typed(rgb, at):
    for place, digit in enumerate("20070032"):
        cv2.putText(rgb, digit, (at[0] + 19 * place, at[1]), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (0, 0, 0), 2, cv2.LINE_AA)
    return Page(rgb)


def underlined(rgb, scan):
    x, y, _, height = scan.boxes["word"][-1]
    line = np.add([(0, 0), (50, 3), (100, 1), (150, 5)], (min(x, 300), y + height + 14))
    return cv2.polylines(rgb, [line.astype(np.int32)], False, (0, 0, 0), 3, cv2.LINE_AA)


def test_a_filing_number_typed_above_the_writing_is_a_note(rgb):
    result = alone.analyze(typed(rgb, (200, 45)))
    assert result.verdict == "no_traces"
    assert "above all the writing" in notes(result)[0]


def test_the_same_number_typed_among_the_writing_is_an_edit(rgb):
    assert alone.analyze(typed(rgb, (200, 500))).verdict == "suspicious"


def test_a_line_drawn_under_a_word_is_a_note(rgb, scan):
    result = alone.analyze(Page(underlined(rgb, scan)))
    assert result.verdict == "no_traces"
    assert "A line seems to have been drawn" in notes(result)[0]


def test_a_line_does_not_excuse_the_erasure_that_it_is_drawn_through(rgb, scan):
    x, y, width, height = max(scan.boxes["word"][20:40], key=lambda box: box[2])
    rgb[slices((x - 2, y - 2, width + 4, height + 4))] = np.median(rgb, axis=(0, 1))
    cv2.line(rgb, (x, y + height // 2), (x + width, y + height // 2), (0, 0, 0), 3)
    assert alone.analyze(Page(rgb)).verdict == "suspicious"


def written(rgb, at, text, size, colour=(0, 0, 0)):
    image = Image.fromarray(rgb)
    ImageDraw.Draw(image).text(at, text, colour, ImageFont.load_default(size))
    return np.array(image)


@pytest.mark.parametrize("lower_lines_too", [True, False], ids=["at the usual spacing", "set apart"])
def test_a_first_line_retyped_over_the_pages_own_is_an_edit(rgb, scan, lower_lines_too):
    top = min(box[1] for box in scan.boxes["word"])
    x, y, width, height = grown(around([box for box in scan.boxes["word"] if box[1] < top + 15]), 3, rgb.shape)
    if not lower_lines_too:
        rgb[y - 48 : y - 48 + height] = rgb[y : y + height].copy()
        rgb[y : y + height] = rgb[-height - 10 : -10]
        y -= 48
    rgb[y : y + height, x : x + width] = np.median(rgb, axis=(0, 1))
    result = alone.analyze(Page(written(rgb, (x + 3, y), "Invoice 2007 0032", 26)))
    assert result.verdict == "suspicious"
    assert notes(result) == []


def circled(rgb, box, colour):
    x, y, width, height = box
    centre, axes = (x + width // 2, y + height // 2), (width // 2 + 30, height // 2 + 30)
    return cv2.ellipse(rgb, centre, axes, 0, 0, 360, colour, 4, cv2.LINE_AA)


@pytest.fixture(scope="module")
def amount(scan):
    return [box for box in scan.boxes["word"] if box[0] > 0.7 * scan.rgb.shape[1] and box[1] > 300][2]


@pytest.mark.parametrize("colour", [(220, 20, 20), (20, 60, 230)])
def test_a_ring_drawn_round_an_amount_is_a_note_that_says_so(rgb, amount, colour):
    result = alone.analyze(Page(circled(rgb, amount, colour)).resaved(92))
    assert result.verdict == "no_traces"
    assert [finding.cue for finding in result.findings] == ["ring"]
    assert overlap(result.findings[0].box, amount) == 1


def test_a_ring_does_not_excuse_the_edit_inside_it(rgb, amount):
    rgb[slices(grown(amount, 3, rgb.shape))] = np.median(rgb, axis=(0, 1))
    edited = circled(written(rgb, (amount[0], amount[1] - 5), "99.90", 26), amount, (220, 20, 20))
    result = alone.analyze(Page(edited).resaved(92))
    assert result.verdict == "suspicious"
    assert not any("signature" in finding.summary for finding in result.findings)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [("Scanned with PaperApp", "no_traces"), ("Scanned total 4,100.00", "suspicious"), ("Paid in full", "suspicious")],
)
def test_only_a_scanner_apps_badge_is_excused_at_the_foot(rgb, text, verdict):
    cv2.rectangle(rgb, (rgb.shape[1] - 300, len(rgb) - 46), (rgb.shape[1] - 274, len(rgb) - 20), (20, 150, 140), -1)
    result = alone.analyze(Page(written(rgb, (rgb.shape[1] - 266, len(rgb) - 45), text, 22)).resaved(92))
    assert result.verdict == verdict
    assert any("badge of a scanner app" in note for note in notes(result)) == (verdict == "no_traces")
