"""Ranks a picture's candidates by their landmarks, and decodes only those that could be the same picture."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from tamperlens import Candidate, Fingerprint, PageSummary
from tamperlens_reuse import codes, matching, page_text
from tamperlens_reuse.landmarks import Landmarks, Trait
from tamperlens_reuse.matching import Match

MIN_SIMILARITY_SHARE = 0.5  # of that of a candidate which has proved to be something else
MIN_AGREEING_PLACES = 4
PLACE_TOLERANCE = 0.03  # of the longer side, which allows for some perspective
MAX_SCALE_CHANGE = 6  # relative to the two pictures' sizes
RIM = 0.08  # of each side, in which a crop may have cut a number or a patch
MIN_NUMBERS = 4
MIN_NUMBER_SHARE = 0.6  # of the candidate's numbers in view. Receipts of one shop seldom share so many.
MIN_KEYPOINT_SHARE = 0.5  # of its keypoints in view, which stands in where numbers are missing or misread
MIN_LEGIBLE_SHARE = 0.6  # of the words that were read of the other picture


def matches(page: PageSummary, fingerprint: Fingerprint, candidates: Sequence[Candidate]) -> dict[Candidate, Match]:
    """The candidates that are the same picture or sheet."""
    own, others = Landmarks.of(fingerprint, probes=True), {it: Landmarks.of(it.fingerprint) for it in candidates}
    others = {it: other for it, other in others.items() if _is_worth_comparing(own, other)}
    same = [it for it in others if it.identical and it.fingerprint.details == fingerprint.details]
    found = {it: Match(np.eye(3), []) for it in same}
    # The same file's other pages are no copies, but this one may have been indexed by a version that read it otherwise.
    ranks = {it: similarity(own, other) for it, other in others.items() if not (it.identical and same)}
    verdicts: dict[object, Match | None] = {}  # One file may be the picture of several exhibits.
    least, own_page = 0.0, None
    for candidate in sorted(ranks, key=ranks.__getitem__, reverse=True):
        if ranks[candidate] <= least:
            break
        own_page, other_page = own_page or page.load(), candidate.load()
        if candidate.identical and (other_page.number, other_page.part) != (page.number, page.part):
            continue
        key = (other_page.exhibit.path, other_page.number, other_page.part) if other_page.exhibit else candidate
        if key not in verdicts:
            verdicts[key] = matching.verify(own_page, own, other_page, others[candidate])
        if match := verdicts[key]:
            found[candidate] = match
        else:
            least = max(least, MIN_SIMILARITY_SHARE * ranks[candidate])
    return found


def _is_worth_comparing(own: Landmarks, other: Landmarks) -> bool:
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
    fits = [_fit(own, other, code, probe, hand) for hand in (1, -1)]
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


def _fit(own: Landmarks, other: Landmarks, code: np.ndarray, probe: np.ndarray, hand: int) -> tuple[np.ndarray, ...]:
    """For each of the candidate's codes: whether it agrees with the best similarity, and whether it is in view."""
    agreeing = np.zeros(len(other.codes), bool)
    places = other.places * [hand, 1]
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
