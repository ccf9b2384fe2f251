"""Picks out, among thousands of families, the few whose template is worth aligning with a page.

A family's sketch holds a few of its steadiest landmarks. One matrix product pairs those of all families with the
page's, and a family gets a vote for each pair that agrees with one placing of the sheet.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tamperlens_document.landmarks import SCALES, Landmarks, align
from tamperlens_document.template import CHANCE

POINTS = 40  # of each layout
MOST_LAYOUTS = 4  # of a family
ALWAYS_LISTED, MOST_LISTED = 2, 6
CLOSE_SECOND = 0.6  # of the best family's votes, from which a further one is listed
_LOOK = 128  # bytes of a descriptor; a point's x and y follow as two `float16`
_DIMENSIONS = 32
_SURE_PAIRS = 10  # the likest pairs of a layout, of which every two propose a placing
_TOLERANCE = 8.0  # pixels
_LAYOUTS_AT_ONCE = 16


def sketch_of(references: Sequence[Landmarks]) -> np.ndarray:
    """Layouts × POINTS × 132 bytes. A reference that the earlier layouts would not find adds one."""
    layouts: list[np.ndarray] = []
    unfound = [reference for reference in references if len(reference.points) >= CHANCE]
    while unfound and len(layouts) < MOST_LAYOUTS:
        first = unfound.pop(0)
        seen = (align(first, other, 2)[0] for other in references if other is not first)
        steadiness = sum(seen, np.zeros(len(first.points)))
        # Ties are broken at random, so that the points lie all over the sheet.
        chosen = np.argsort(np.random.default_rng(0).random(len(steadiness)) - steadiness)[:POINTS]
        roots = np.rint(first.directions[chosen] * 255).astype(np.uint8)
        layout = np.zeros((POINTS, _LOOK + 4), np.uint8)
        layout[: len(chosen)] = np.hstack([roots, first.points[chosen].astype(np.float16).view(np.uint8)])
        layouts.append(layout)
        unfound = [other for other in unfound if _votes(layout[None], other)[0] < CHANCE]
    return np.array(layouts, np.uint8).reshape(-1, POINTS, _LOOK + 4)


def shortlist(page: Landmarks, sketches: Sequence[np.ndarray]) -> list[int]:
    """The indices of the sketches that fit the page best, best first."""
    owners = np.repeat(np.arange(len(sketches)), [len(sketch) for sketch in sketches])
    if not len(owners) or len(page.points) < CHANCE:
        return []
    votes = np.zeros(len(sketches), int)
    np.maximum.at(votes, owners, _votes(np.concatenate(sketches), page))
    best = np.argsort(-votes, kind="stable")[:MOST_LISTED]
    close = np.count_nonzero(votes[best] >= CLOSE_SECOND * votes.max())
    return best[: max(ALWAYS_LISTED, close)].tolist()


def _votes(layouts: np.ndarray, page: Landmarks) -> np.ndarray:
    """For each layout, the most of its points that one turn, scale and shift lays on their likest on the page."""
    # The page's own principal axes keep what tells its landmarks apart, in a quarter of the numbers.
    centred = page.directions - page.directions.mean(0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -_DIMENSIONS:]
    ours = page.directions @ axes
    # With half of each squared length as a further column, the largest product is the smallest distance.
    ours = np.ascontiguousarray(np.column_stack([ours, np.square(ours).sum(1) / -2]).T)
    places, votes = page.points @ np.array([1, 1j], np.complex64), []
    for some in np.array_split(layouts, len(layouts) // _LAYOUTS_AT_ONCE + 1):
        looks = some[..., :_LOOK].reshape(-1, _LOOK) * np.float32(1 / 255)
        theirs = np.column_stack([looks @ axes, np.ones(len(looks), np.float32)])
        nearest = (theirs @ ours).argmax(1)
        likeness = np.einsum("ij,ij->i", looks, page.directions[nearest]).reshape(-1, POINTS)
        points = some[..., _LOOK:].copy().view(np.float16).astype(np.float32).view(np.complex64)[..., 0]
        votes.append(_agreeing(points, places[nearest].reshape(-1, POINTS), likeness))
    return np.concatenate(votes)


def _agreeing(points: np.ndarray, places: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """All are layouts × POINTS. Positions are complex, so that one factor both turns and scales."""
    surest = np.argsort(-likeness, axis=1)[:, :_SURE_PAIRS]
    one, other = (surest[:, ends] for ends in np.triu_indices(_SURE_PAIRS, 1))
    start, end, from_start, from_end = (
        np.take_along_axis(each, at, 1) for each in (places, points) for at in (one, other)
    )
    factor = (end - start) / (from_end - from_start + np.float32(1e-3))
    laid = start[..., None] + factor[..., None] * (points[:, None] - from_start[..., None])
    agrees = (np.abs(laid - places[:, None]) < _TOLERANCE) & (likeness[:, None] > 0)
    return (agrees.sum(2) * (np.abs(factor) > SCALES[0]) * (np.abs(factor) < SCALES[1])).max(1)
