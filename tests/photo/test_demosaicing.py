import cv2
import numpy as np
import pytest

from tamperlens import Page
from tamperlens_photo.splicing.cues.demosaicing import demosaicing
from tests.photo.scenes import from_sensor, marks, overlap, pasted, photo, saved, score


def test_a_region_whose_pattern_is_out_of_step_is_found():
    donor = np.roll(from_sensor(photo("chelsea")), 1, axis=1)
    evidence = demosaicing(Page(pasted(from_sensor(photo()), donor)))
    assert score(evidence) > 0.5
    assert overlap(marks(evidence)) > 0.75


def test_a_resampled_region_is_found():
    donor = cv2.resize(from_sensor(photo("chelsea")), None, fx=0.9, fy=0.9, interpolation=cv2.INTER_CUBIC)
    evidence = demosaicing(Page(pasted(from_sensor(photo()), donor)))
    assert score(evidence) > 0.4
    assert overlap(marks(evidence)) > 0.7


@pytest.mark.parametrize("crop", [0, 1])
def test_an_unedited_picture_passes_on_either_checkerboard(crop):
    assert score(demosaicing(Page(from_sensor(photo())[:, crop:]))) < 0.1


@pytest.mark.parametrize("level", [128, 255])
def test_a_blank_or_burnt_out_area_is_no_evidence(level):
    rgb = from_sensor(photo())
    rgb[:100] = level
    assert score(demosaicing(Page(rgb))) < 0.1


def test_an_ordinary_jpeg_gets_a_note_and_no_score():
    evidence = demosaicing(saved(from_sensor(photo()), 75))
    assert score(evidence) == 0
    assert "No camera sensor" in evidence[0].summary
