import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamperlens.toolkit.vision.alignment import carried, consensus, corners, refined
from tamperlens.toolkit.vision.keypoints import CLEAR_RATIO, pairs, sift
from tests.photo.scenes import photo

GRAY = cv2.cvtColor(photo(), cv2.COLOR_RGB2GRAY)
SIZE = GRAY.shape[::-1]


@settings(max_examples=25, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 40), st.integers(2, 40))
def test_pairs_are_the_clear_nearest_neighbours_and_share_no_row(seed, count, other_count):
    rng = np.random.default_rng(seed)
    ours, theirs = (rng.normal(size=(rows, 4)).astype(np.float32) for rows in (count, other_count))
    clear = [a for a, b in cv2.BFMatcher().knnMatch(ours, theirs, 2) if a.distance < CLEAR_RATIO * b.distance]
    closest = {match.trainIdx: match.queryIdx for match in sorted(clear, key=lambda match: -match.distance)}
    rows, other_rows = pairs(ours, theirs)
    assert sorted(zip(other_rows, rows, strict=True)) == sorted(closest.items())


@pytest.mark.parametrize("perspective", [False, True])
def test_a_turned_picture_is_laid_on_its_original_to_a_fraction_of_a_pixel(perspective):
    true = np.vstack([cv2.getRotationMatrix2D((200, 150), 25, 1.2), (0, 0, 1)])
    turned = cv2.warpPerspective(GRAY, true, SIZE)
    (places, looks), (own_places, own_looks) = sift(GRAY), sift(turned)
    own, other = pairs(own_looks, looks)
    rough, _ = consensus(own_places[own], places[other], 2, perspective=perspective)
    correlation, exact = refined(turned, GRAY, rough, 10, perspective=perspective)
    assert correlation > 0.95
    assert carried(corners(SIZE), exact @ true) == pytest.approx(corners(SIZE), abs=0.5)


def test_a_blank_picture_aligns_with_nothing():
    (places, looks), blank = sift(GRAY), np.zeros_like(GRAY)
    own, other = pairs(sift(blank)[1], looks)
    assert consensus(places[own], places[other], 2) is None
    assert refined(blank, GRAY, np.eye(3), 5) is None
