"""Verifies a candidate on its pixels."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit import boxes
from tamperlens.toolkit.vision.alignment import carried, corners
from tamperlens_reuse import alignment, documents, photographs, texture
from tamperlens_reuse.alignment import Overlay
from tamperlens_reuse.differences import Change, Judgement
from tamperlens_reuse.landmarks import Landmarks, Trait, keypoints_of

SCENERY_FROM = 0.4  # of what the overlap shows
WHOLE_FROM = 0.75  # of a picture's keypoints, which lie in the overlap
MOSTLY_FROM = 0.5  # Two pages that each lie less within the other share a letterhead at most.
MIN_KEYPOINTS_BEYOND = 3
SAME_VIEW_WITHIN = 0.01  # of a side
EDGE_OFFSETS = 0.015, -0.015, -0.045  # of a picture's side: just within its edge, just beyond, and further beyond
EDGE_CONTRAST, MIN_EDGE_LEVELS, MIN_EDGES = 2.5, 6, 3

Pages = tuple[Page, ...]


@dataclass(frozen=True, eq=False)
class Match:
    """The same picture or sheet. `transform` carries this picture's pixels onto the candidate's."""

    transform: np.ndarray
    differences: list[Change]
    one_capture: bool = False

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.transform) < 0)


def verify(page: Page, own: Landmarks, other_page: Page, other: Landmarks) -> Match | None:
    # The frame is that of the picture which reads better, so that its text is the right way round for OCR.
    order = -1 if other.legibility > own.legibility else 1
    pages, landmarks = (page, other_page)[::order], (own, other)[::order]
    matrix = alignment.rough_homography(pages[0].cached(keypoints_of), pages[1].cached(keypoints_of), landmarks[1].size)
    if matrix is None:
        return None
    compare = _compare_photographs if _shows_scenery(pages[0], landmarks, matrix) else _compare_documents
    if (found := compare(pages, landmarks, matrix)) is None:
        return None
    transform, differences = np.linalg.matrix_power(found.overlay.transform, order), []
    for change in found.changes:
        here, there = found.overlay.boxes_of(change.box)[::order]
        here, there = boxes.grown(here, 2, page.gray.shape), boxes.grown(there, 2, other_page.gray.shape)
        differences.append(Change(here, change.texts and change.texts[::order], there))
    return Match(transform / transform[2, 2], differences, found.one_capture)


def _shows_scenery(page: Page, landmarks: tuple[Landmarks, ...], matrix: np.ndarray) -> bool:
    """Whether the pair is compared as photographs. Routing may have taken a photograph's screenshot for a document."""
    one, other = (marks.traits for marks in landmarks)
    if Trait.DOCUMENT not in one & other and not (one | other) & Trait.WRITTEN:
        return True
    if Trait.SCENIC not in one | other or (one & Trait.WRITTEN and other & Trait.WRITTEN):
        return False
    outline = carried(corners(landmarks[1].size), np.linalg.pinv(matrix))
    x, y, width, height = cv2.boundingRect(np.clip(outline, 0, landmarks[0].size).astype(np.float32))
    overlap = page.gray[y : y + height, x : x + width]
    scenery, anything = texture.scenery(overlap) if overlap.size else (0, 0)
    return scenery > SCENERY_FROM * anything


def _compare_photographs(pages: Pages, landmarks: tuple[Landmarks, ...], matrix: np.ndarray) -> Judgement | None:
    overlay = alignment.overlay(pages[0].rgb, pages[1].rgb, matrix, photographs.MAX_PIXELS)
    if overlay is None:
        return None
    if not overlay.affine and _one_frames_the_other(pages, overlay.transform):
        overlay = alignment.overlay(pages[0].rgb, pages[1].rgb, matrix, photographs.MAX_PIXELS, bend=True)
        return Judgement(overlay, [], one_capture=True) if overlay and photographs.look_alike(overlay) else None
    if not overlay.rigid or (not overlay.affine and _each_shows_more(pages, overlay.transform)):
        return None
    carried_corners = carried(corners(landmarks[0].size), overlay.transform) / landmarks[1].size
    off = np.abs(carried_corners[:, None] - corners((1, 1))).max(2).min(1)
    changes = photographs.compare(overlay, same_view=off.max() < SAME_VIEW_WITHIN)
    return None if changes is None else Judgement(overlay, changes, one_capture=True)


def _one_frames_the_other(pages: Pages, matrix: np.ndarray) -> bool:
    """Whether one shows the other's edges, as a photograph of a print does. In a wider shot the scene would go on."""
    along = np.linspace(0.05, 0.95, 40)
    for inner, outer, onto in _both_ways(pages, matrix):
        edges = 0
        for axis, far in itertools.product((0, 1), (False, True)):
            lines = [np.stack([along, np.full_like(along, 1 - at if far else at)], 1) for at in EDGE_OFFSETS]
            places = carried(np.roll(np.vstack(lines), axis, 1) * (inner.width, inner.height), onto)
            if _inside(places, (outer.width - 1, outer.height - 1)).all():
                within, beyond, further = outer.rgb[tuple(places.astype(int).T[::-1])].astype(int).reshape(3, -1, 3)
                step, usual = (np.median(np.abs(line - beyond).max(1)) for line in (within, further))
                edges += step > EDGE_CONTRAST * usual + MIN_EDGE_LEVELS
        if edges >= MIN_EDGES:
            return True
    return False


def _each_shows_more(pages: Pages, matrix: np.ndarray) -> bool:
    """Whether each picture has something beyond the other's edge, as two shots have when the camera turns."""
    for page, other, onto in _both_ways(pages, matrix):
        points = page.cached(keypoints_of)
        # The fill around a tilted copy has keypoints on its edge, but none that lie wholly beyond it.
        diagonal = 2 * points.scales[:, None] * [1, 1]
        ends = [points.places + diagonal * signs for signs in ([1, 1], [1, -1], [-1, 1], [-1, -1])]
        beyond = ~np.any([_inside(carried(end, onto), (other.width, other.height)) for end in ends], axis=0)
        if beyond.sum() < MIN_KEYPOINTS_BEYOND:
            return False
    return True


def _compare_documents(pages: Pages, landmarks: tuple[Landmarks, ...], matrix: np.ndarray) -> Judgement | None:
    angle, dated = landmarks[0].angle, all(Trait.DATED in marks.traits for marks in landmarks)
    overlay = alignment.overlay(pages[0].rgb, pages[1].rgb, matrix, documents.MAX_PIXELS, angle, bend=True)
    if overlay is None:
        return None
    judgement = documents.compare(overlay, born_digital=all(page.rendered for page in pages), dated=dated)
    return judgement if judgement and _shares_more_than_a_template(landmarks, judgement) else None


def _shares_more_than_a_template(landmarks: tuple[Landmarks, ...], judgement: Judgement) -> bool:
    """Whether what the two have in common is more than a letterhead, a blank form or small print."""
    overlay, one, other = judgement.overlay, landmarks[0].traits, landmarks[1].traits
    coverage = [_compared_share(landmarks[side], overlay, overlay.matrices[side]) for side in (0, 1)]
    if max(coverage) < MOSTLY_FROM and not judgement.one_capture:
        return False  # A false alignment may leave so little overlap that nothing in it differs.
    either, both, written = one | other, one & other, bool(one & Trait.WRITTEN and other & Trait.WRITTEN)
    if Trait.UNREAD in both:
        return True
    if judgement.changes and not written and min(coverage) >= WHOLE_FROM:
        return False  # One is the blank form, and the other is filled in.
    if min(coverage) >= WHOLE_FROM:
        numbers = [set(marks.codes[: marks.numbers].tolist()) for marks in landmarks]
        mirrored = np.linalg.det(overlay.transform) < 0
        if Trait.HAS_FIGURES in both and all(numbers) and numbers[0].isdisjoint(numbers[1]) and not mirrored:
            return judgement.one_capture  # Whatever their ink seems to share, they print other numbers.
        # A mirrored page cannot be read, so its twin speaks for both.
        spoken_for = Trait.HAS_FIGURES in either and (written or judgement.exact)
        return spoken_for or (judgement.one_capture and Trait.SCENIC in either)
    part = one if coverage[0] >= coverage[1] else other
    telling = Trait.HAS_FIGURES in either and bool(part & Trait.WRITTEN)
    return judgement.one_capture or (telling and (overlay.affine or Trait.DATED in both or Trait.DATED not in either))


def _compared_share(marks: Landmarks, overlay: Overlay, from_frame: np.ndarray) -> float:
    """The share of a picture's landmarks that lie where the overlay has pixels of both."""
    places = carried(marks.places, np.linalg.pinv(from_frame))
    x, y = places[_inside(places, (overlay.shared.shape[1] - 1, overlay.shared.shape[0] - 1))].astype(int).T
    return np.count_nonzero(overlay.shared[y, x]) / len(places)


def _both_ways(pages: Pages, matrix: np.ndarray) -> list[tuple[Page, Page, np.ndarray]]:
    return [(pages[0], pages[1], matrix), (pages[1], pages[0], np.linalg.inv(matrix))]


def _inside(places: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(((places >= 0) & (places <= size)).all(1))
