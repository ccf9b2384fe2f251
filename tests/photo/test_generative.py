"""`coffee-redrawn.png` is `ORIGINAL`, which is CC0, after `stabilityai/sdxl-vae`. No network was trained on it."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from tamperlens import Page, read
from tamperlens_photo.splicing.analyzer import Splicing
from tamperlens_photo.splicing.cues.generative import generated_picture, generated_region
from tests.photo.scenes import from_sensor, marks, overlap, photo, saved, score

ORIGINAL = photo()[32:288, 112:368]
REDRAWN = next(read(Path(__file__).with_name("coffee-redrawn.png"))).rgb


def analyze(page):
    return Splicing().using().analyze(page)


def test_a_redrawn_picture_is_flagged_with_a_finding_that_says_so():
    result = analyze(Page(REDRAWN))
    assert result.verdict == "suspicious"
    assert result.findings[0].cue == "generated-picture" and "whole picture" in result.findings[0].summary
    assert analyze(Page(ORIGINAL.copy())).verdict == "no_traces"


def test_a_redrawn_picture_is_still_flagged_as_a_jpeg():
    result = analyze(saved(REDRAWN, 95))
    assert (result.verdict, result.findings[0].cue) == ("suspicious", "generated-picture")
    assert result.map.min() > 0.5
    assert analyze(saved(ORIGINAL, 95)).verdict == "no_traces"


def test_a_jpeg_says_that_a_generated_region_could_not_be_seen():
    [note] = generated_region(saved(ORIGINAL, 95))
    assert not note.score and "JPEG" in note.summary


def test_a_redrawn_region_is_marked():
    host, region = saved(ORIGINAL, 85).rgb.copy(), np.s_[70:170, 90:190]
    before = score(generated_region(Page(host.copy())))
    host[region] = REDRAWN[region]
    found = generated_region(Page(host))
    assert score(found) > 5 * before
    assert overlap(marks(found), region, (256, 256)) > 0.7


def portrait(rgb):
    sharp = cv2.GaussianBlur(cv2.circle(np.zeros(rgb.shape[:2], np.float32), (240, 160), 110, 1, -1), (0, 0), 3)
    return cv2.blendLinear(rgb, cv2.GaussianBlur(rgb, (0, 0), 4), sharp, 1 - sharp)


@pytest.mark.parametrize("name", ["chelsea", "astronaut"])
@pytest.mark.parametrize(
    "process",
    [
        lambda rgb: Page(from_sensor(rgb)),
        lambda rgb: saved(portrait(rgb), 95),
        lambda rgb: saved(cv2.bilateralFilter(from_sensor(rgb), 9, 40, 4), 95),
    ],
    ids=["uncompressed", "portrait blur", "denoised"],
)
def test_what_cameras_and_phones_do_is_not_taken_for_a_generator(name, process):
    page = process(photo(name))
    assert max(score(generated_picture(page)), score(generated_region(page))) < 0.5
