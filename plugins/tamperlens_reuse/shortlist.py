"""Decides from two landmarks alone whether a candidate is worth decoding."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens_reuse import codes, page_text
from tamperlens_reuse.landmarks import Landmarks, Trait

MIN_AGREEING_PLACES = 4
PLACE_TOLERANCE = 0.03  # of the longer side, which allows for some perspective
MAX_SCALE_CHANGE = 6  # relative to the two pictures' sizes
RIM = 0.08  # of each side, in which a crop may have cut a number or a patch
MIN_NUMBERS = 4
MIN_NUMBER_SHARE = 0.6  # of the candidate's numbers in view. Receipts of one shop seldom share so many.
MIN_KEYPOINT_SHARE = 0.5  # of its keypoints in view, which stands in where numbers are missing or misread
MIN_LEGIBLE_SHARE = 0.6  # of the words that were read of the other picture


def is_worth_comparing(own: Landmarks, other: Landmarks) -> bool:
    """False for a pair of what everyone sends: small print, blank forms, logos, and the banners on PDFs."""
    either, both = own.traits | other.traits, own.traits & other.traits
    return bool(either & (Trait.WRITTEN | Trait.SCENIC)) and Trait.BANNER not in both


def similarity(own: Landmarks, other: Landmarks) -> float:
    """The share of the candidate's codes in view that this picture has in the right place, or 0 if it is too low."""
    if page_text.contradict(own.signature, other.signature):
        return 0.0
    code, probe = codes.matching(other.codes, own.codes)
    if len(code) < MIN_AGREEING_PLACES:
        return 0.0
    fits = [_fit(own, other, code, probe, handedness) for handedness in (1, -1)]
    agreeing, in_view = max(fits, key=lambda fit: fit[0].sum())
    if len(np.unique(other.places[agreeing], axis=0)) < MIN_AGREEING_PLACES:
        return 0.0
    in_view |= agreeing
    keypoint_share = agreeing[other.numbers :].sum() / max(1, in_view[other.numbers :].sum())
    numbers_in_view = in_view[: other.numbers].sum()
    expected_words = other.legibility * in_view.mean()
    if numbers_in_view < MIN_NUMBERS or own.legibility < MIN_LEGIBLE_SHARE * expected_words:
        return float(keypoint_share)
    number_share = (np.isin(other.codes, own.codes[: own.numbers]) & in_view).sum() / numbers_in_view
    if number_share < MIN_NUMBER_SHARE and keypoint_share < MIN_KEYPOINT_SHARE:
        return 0.0
    return float(max(number_share, keypoint_share))


def _fit(
    own: Landmarks, other: Landmarks, code: np.ndarray, probe: np.ndarray, handedness: int
) -> tuple[np.ndarray, ...]:
    """For each of the candidate's codes: whether it agrees with the best similarity, and whether it is in view."""
    agreeing = np.zeros(len(other.codes), bool)
    places = other.places * [handedness, 1]
    tolerance = PLACE_TOLERANCE * max(own.size)
    matrix, inliers = cv2.estimateAffinePartial2D(places[code], own.places[probe], None, cv2.RANSAC, tolerance, 200)
    if matrix is None:
        return agreeing, agreeing
    scale = np.hypot(*matrix[0, :2]) * max(other.size) / max(own.size)
    if not 1 / MAX_SCALE_CHANGE < scale < MAX_SCALE_CHANGE:
        return agreeing, agreeing
    agreeing[code[inliers.ravel() > 0]] = True
    carried = places @ matrix[:, :2].T + matrix[:, 2]
    rim = RIM * np.array(own.size)
    return agreeing, ((carried >= rim) & (carried < own.size - rim)).all(1)
