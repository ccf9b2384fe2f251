import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from skimage import data

from harness.marks import pixel_f1
from harness.photo_sets import screenshot
from tamperlens import Page
from tamperlens_photo.splicing.analyzer import Splicing
from tamperlens_photo.splicing.cues.copy_move import copy_move
from training.photo.copy_move import pasted, turn

CAT = data.chelsea()
EYE, CHEEK = np.array([172, 115]), np.array([350, 215])


def copied(rgb=CAT, linear=((1, 0), (0, 1)), start=EYE, end=CHEEK, radius=36):
    """A picture with a disc copied, and the masks of the source and the copy."""
    source = cv2.circle(np.zeros(rgb.shape[:2], np.uint8), tuple(start), radius, 1, cv2.FILLED).astype(bool)
    forged, copy = pasted(rgb, source, np.column_stack([linear, end - np.dot(linear, start)]).astype(float))
    return forged, source, copy


def noisy(rgb, sigma):
    return np.random.default_rng(0).normal(rgb + 0.5, sigma).clip(0, 255).astype(np.uint8)


def score(page):
    return max((evidence.score for evidence in copy_move(page)), default=0)


def assert_found(page, truth, f1=0.8):
    found = copy_move(page)
    assert pixel_f1(found, truth) > f1
    return found[0]


def assert_quiet(page):
    assert score(page) < 0.5


@settings(max_examples=12)
@given(st.integers(0, 359), st.floats(0.7, 1.4), st.sampled_from([1, -1]))
def test_a_copy_is_found_at_any_angle_scale_and_handedness(degrees, scale, hand):
    forged, source, copy = copied(linear=turn(degrees) * scale * [hand, 1])
    assert_found(Page(forged), source | copy)


@pytest.mark.parametrize(
    "handle",
    [
        lambda rgb: Page(rgb).resaved(60),
        lambda rgb: Page(noisy(rgb, 5)),
        lambda rgb: Page(cv2.blur(rgb, (3, 3))),
        lambda rgb: Page(cv2.resize(rgb, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)).resaved(85),
    ],
    ids=["JPEG", "noise", "blur", "shrinking"],
)
def test_a_copy_outlasts_handling(handle):
    forged, source, copy = copied()
    assert_found(handle(forged), source | copy)


def test_a_small_copy_is_found():
    forged, source, copy = copied(start=np.array([120, 200]), radius=13)
    assert_found(Page(forged), source | copy, f1=0.7)


def test_a_copy_of_nothing_but_the_grain_of_a_sky_is_found():
    forged, source, copy = copied(noisy(np.full_like(CAT, 170), 3))
    assert_found(Page(forged), source | copy)


def test_a_darkened_copy_is_found():
    forged, source, copy = copied(linear=turn(30), radius=50)
    forged[copy] = forged[copy] * 0.85
    assert_found(Page(forged), source | copy)


def test_two_copies_of_one_source_are_both_marked():
    forged, source, copy = copied()
    forged, _, second = copied(forged, end=np.array([70, 230]))
    assert_found(Page(forged), source | copy | second)


def test_the_findings_name_the_pasted_end_and_what_was_done_to_it():
    forged, source, copy = copied(noisy(CAT, 3), linear=turn(40) * 1.25)  # the noise hides its JPEG history
    (evidence,) = copy_move(Page(forged))
    assert evidence.summary == (
        "A region at the bottom right repeats one in the middle (turned 40° clockwise, scaled to 125%), more exactly "
        "than two real things are alike. A seam along its edge suggests that it is the copy."
    )
    assert evidence.box == pytest.approx(cv2.boundingRect(copy.view(np.uint8)), abs=6)
    assert evidence.other_box == pytest.approx(cv2.boundingRect(source.view(np.uint8)), abs=6)
    assert np.median(evidence.map[copy]) > np.median(evidence.map[source]) > 0


def test_a_source_that_keeps_the_marks_of_an_earlier_save_is_shown_but_not_suspected():
    forged, source, copy = copied(Page(CAT).resaved(70).rgb.copy(), end=np.array([351, 216]), radius=45)
    result = Splicing().using().analyze(Page(forged).resaved(95))
    [finding] = [finding for finding in result.findings if finding.cue == "copy-move"]
    assert finding.summary.endswith("It lacks the marks of an earlier save, which suggests that it is the copy.")
    assert np.median(result.map[copy]) > 0.5 > np.median(result.map[source]) > 0


@pytest.mark.parametrize("start", [(59, 100), (200, 40)], ids=["letter", "blank patch"])
def test_a_small_copy_on_a_photographed_sign_is_found_by_its_grain(start):
    sign = Image.new("RGB", (400, 200), (225, 225, 220))
    ImageDraw.Draw(sign).text((50, 85), "4 Mill Road", (20, 20, 20), font_size=26)
    rgb = noisy(cv2.GaussianBlur(np.asarray(sign), (0, 0), 0.6), 1.2)
    assert_quiet(Page(rgb))
    forged, source, copy = copied(rgb, start=np.array(start), end=np.array([301, 103]), radius=11)
    assert_found(Page(forged), source | copy, f1=0.7)


def test_boxes_on_a_large_page_are_in_its_own_pixels():
    large = noisy(cv2.resize(CAT, (1901, 1203), interpolation=cv2.INTER_CUBIC), 4)
    forged, source, copy = copied(large, start=EYE * 4, end=CHEEK * 4 + 1, radius=120)
    evidence = assert_found(Page(forged), source | copy)
    boxes = sorted([evidence.box, evidence.other_box])
    assert np.abs(np.subtract(boxes, [cv2.boundingRect(end.view(np.uint8)) for end in (source, copy)])).max() < 16


@pytest.mark.parametrize("name", ["chelsea", "astronaut", "coffee", "rocket", "brick", "text", "checkerboard"])
def test_unedited_pictures_raise_no_alarm(name):
    page = Page(np.asarray(Image.fromarray(getattr(data, name)()).convert("RGB")))
    assert_quiet(page)
    assert_quiet(page.resaved(70))


def test_the_flat_blocks_of_a_coarse_jpeg_are_no_copies_even_once_exported_as_png():
    page = Page(cv2.resize(data.rocket()[:200, :200], (640, 640), interpolation=cv2.INTER_CUBIC)).resaved(25)
    assert_quiet(page)
    assert_quiet(Page(page.rgb))


def tiles():
    return np.tile(CAT[80:150, 140:210], (6, 7, 1))


def windows():
    wall = np.full((400, 500, 3), (190, 170, 150), np.uint8)
    for x, y in np.ndindex(4, 3):
        left, top = 40 + 115 * x, 30 + 125 * y
        wall[top : top + 70, left : left + 50] = 250
        for across, down in np.ndindex(2, 2):
            wall[top + 4 + 33 * down :, left + 4 + 23 * across :][:29, :19] = 40, 60, 90
    return wall


def caption():
    picture = Image.fromarray(CAT)
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 210, 451, 300), fill=(20, 20, 60))
    draw.multiline_text((8, 215), "Claim 2024-11-11 11:00:00\nthe claim and the Claim 2024", font_size=30)
    return np.asarray(picture)


@pytest.mark.parametrize("scene", [tiles, windows, caption])
def test_honest_repetition_raises_no_alarm(scene):
    assert_quiet(Page(scene()))
    assert_quiet(Page(noisy(cv2.GaussianBlur(scene(), (0, 0), 0.7), 3)).resaved(90))


def test_the_bars_of_a_screenshot_are_no_copy():
    assert score(screenshot(data.coffee()[:, :384])) < 0.1


def test_a_copy_is_found_beside_a_caption():
    forged, source, copy = copied(caption(), end=np.array([380, 60]))
    assert_found(Page(forged), source | copy)


@settings(max_examples=30)
@given(st.integers(1, 130), st.integers(1, 130), st.sampled_from([1, 2, 256]), st.sampled_from([1, 3, 16]))
def test_any_small_picture_gets_a_score_or_a_note(height, width, levels, cell):
    cells = np.random.default_rng(0).integers(0, levels, (130, 130, 1)) * (255 // max(levels - 1, 1))
    evidence = copy_move(
        Page(np.kron(cells[: 130 // cell + 1], np.ones((cell, cell, 3)))[:height, :width].astype("u1"))
    )
    assert all(0 <= item.score <= 1 for item in evidence)
    assert any("too narrow" in item.summary for item in evidence) == (min(height, width) < 48)


def test_the_same_page_gives_the_same_evidence():
    page = Page(copied(linear=turn(10))[0])
    one, other = copy_move(page), copy_move(page)
    assert one == other
    assert np.array_equal(one[0].map, other[0].map)
