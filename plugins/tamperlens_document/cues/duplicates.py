"""Finds pieces that are more alike than printing and scanning twice allows, on one page or with an enrolled one.

Patches are cut at the corners of the ink, which a copy carries with it. A slight blur removes most of what a JPEG
save adds to them, and little of what makes two printings of a letter differ.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np
from scipy.spatial import cKDTree

from tamperlens import Box, Page
from tamperlens.toolkit import dct
from tamperlens.toolkit.boxes import grown, slices
from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens_document.cues.strength import MOST_EVIDENCE, UNSURE, evidence_at
from tamperlens_document.ink import square
from tamperlens_document.regions import regions_of

SIDE = 7  # samples across a patch
MOST_PATCHES = 40_000  # six times what a long receipt has
FAINTEST = 6  # standard deviation within a patch; flatter ones are alike by chance
FARTHEST = 2.5  # root-mean-square grey levels between patches, beyond which they are not paired
NOISE_PER_STEP = 0.085  # copies saved with steps near 3 (quality 90) lay 0.3 to 0.4 levels apart
CLOSEST_PRINT = 0.9  # two laser printings of a letter, scanned at 200 dpi, come no closer
ENOUGH = 3.0  # summed log-ratios of distance: two or three patches, as one copied character has
REPEATING_SHARE = 0.12  # of patches with an exact twin, from which a page was never paper or is stored as symbols
NEARLY_EQUAL = 1.5  # real scans have twins this close for up to 2% of their patches, and most resized screens over 6%
SPOTLESS = 0.995  # share of the paper at one level; scans that are clipped to white keep specks and ringing
SPARSE_PAGE = 400  # patches
SHORTEST_RUN, SAME_SIGN = 5, 0.9  # signs in a row, and their correlation; an amount has up to four equal digits
_BLACK = 30  # grey level
_BAND = 1024  # rows examined at once, which bounds memory
_COSINES = dct.cosines(SIDE)
_COARSE = np.stack([np.outer(_COSINES[u], _COSINES[v]).ravel() for u in range(4) for v in range(4 - u) if u + v], 1)


@dataclass(frozen=True)
class Patches:
    """`places` holds each patch's x and y, `levels` its SIDE² samples in 1/16 grey levels, `sources` its page."""

    places: np.ndarray
    levels: np.ndarray
    sources: np.ndarray

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(self.levels @ (_COARSE / (16 * SIDE)), balanced_tree=False)


@dataclass(frozen=True)
class PagePatches(Patches):
    """One page's, with half a patch's side, a letter's height and how far the last save moves equal patches apart."""

    reach: int
    letter: float
    noise: float


@dataclass(frozen=True)
class _Pairs:
    """For each like pair: our patch's row, the other's page and its x and y from ours, and their distance."""

    rows: np.ndarray
    shifts: np.ndarray
    distances: np.ndarray

    @property
    def forward(self) -> np.ndarray:
        """Within one page each pair is listed from both ends. This picks one."""
        return (self.shifts[:, 2] > 0) | ((self.shifts[:, 2] == 0) & (self.shifts[:, 1] > 0))


def patches_of(page: Page) -> PagePatches:
    """Cuts the page's patches. Call it through `page.cached`."""
    regions = page.cached(regions_of)
    stride = regions.scale * 2
    reach, margin = stride * (SIDE // 2), stride * SIDE
    places, levels = [np.empty((0, 2), int)], [np.empty((0, SIDE * SIDE), np.float32)]
    for top in range(0, page.height - 2 * margin if page.width > 2 * margin else 0, _BAND):
        smooth = cv2.GaussianBlur(page.gray[top : top + _BAND + 2 * margin].astype(np.float32), (0, 0), stride / 2)
        corners = cv2.cornerMinEigenVal(smooth, 2 * stride + 1)
        peaks = (corners == cv2.dilate(corners, square(2 * stride + 1))) & (corners > 8 / stride**2)
        inner = peaks[margin:-margin, margin:-margin]
        ys, xs = np.array(np.divmod(np.flatnonzero(inner), inner.shape[1])) + margin
        windows = np.lib.stride_tricks.sliding_window_view(smooth, (2 * reach + 1,) * 2)[..., ::stride, ::stride]
        places.append(np.stack([xs, ys + top], 1))
        levels.append(windows[ys - reach, xs - reach].reshape(-1, SIDE * SIDE))
    samples = np.vstack(levels)
    samples -= samples.mean(1, keepdims=True)
    # A patch must vary both ways: along a ruled line, all are alike.
    grids = samples.reshape(-1, SIDE, SIDE)
    contrast = np.sqrt(np.minimum(grids.var(1).mean(1), grids.var(2).mean(1)))
    kept = np.sort(np.argsort(-contrast)[: min(MOST_PATCHES, np.count_nonzero(contrast > FAINTEST))])
    return PagePatches(
        places=np.vstack(places)[kept].astype(np.int32),
        levels=np.rint(samples[kept] * 16).astype(np.int16),
        sources=np.zeros(len(kept), np.int32),
        reach=reach + stride,
        letter=regions.ink.height * regions.scale,
        noise=0.12 + (NOISE_PER_STEP * float(page.jpeg.tables[0][:3, :3].mean()) if page.jpeg else 0),
    )


def _pairs(ours: Patches, theirs: Patches) -> _Pairs:
    if not len(ours.places) or not len(theirs.places):
        return _Pairs(np.empty(0, int), np.empty((0, 3), int), np.empty(0))
    _, nearest = theirs.tree.query(ours.tree.data, 4, eps=0.5, distance_upper_bound=FARTHEST * 0.8)
    rows, columns = np.nonzero(nearest < len(theirs.places))
    others = nearest[rows, columns]
    distances = (ours.levels[rows] - theirs.levels[others]).std(1) / 16
    shifts = np.column_stack([theirs.sources[others], theirs.places[others] - ours.places[rows]])
    kept = (distances < FARTHEST) & ((ours is not theirs) | (np.abs(shifts).max(1) > 6))
    return _Pairs(rows[kept], shifts[kept], distances[kept])


def _twins(page: Page) -> _Pairs:
    patches = page.cached(patches_of)
    return _pairs(patches, patches)


def _repeats(page: Page, closer_than: float) -> tuple[float, np.ndarray]:
    """The share of patches with a twin this close, and the x and y of each different shift between twins."""
    patches, twins = page.cached(patches_of), page.cached(_twins)
    close = twins.distances < closer_than
    shifts = np.unique(twins.shifts[close & twins.forward, 1:], axis=0)
    return len(np.unique(twins.rows[close])) / max(1, len(patches.places)), shifts


def _flatness(page: Page, box: Box, margin: int) -> float:
    """The share of the paper in a box, from this many pixels off the ink, that has its commonest level."""
    regions = page.cached(regions_of)
    place = slices(regions.off_page(box))
    paper = regions.gray[place][cv2.dilate(regions.ink.mask[place], square(2 * margin)) == 0]
    return float(np.bincount(paper, minlength=1).max() / max(1, paper.size))


def repeats_itself(page: Page) -> bool:
    """Whether equal letters have equal pixels all over the page. Call it through `page.cached`."""
    patches = page.cached(patches_of)
    exact, exact_shifts = _repeats(page, min(1.5 * patches.noise, CLOSEST_PRINT))
    # Resizing or a coarse save moves a screen's letters apart, but less than printing does.
    near, near_shifts = _repeats(page, NEARLY_EQUAL)
    if (exact > REPEATING_SHARE and len(exact_shifts) > 8) or (near > REPEATING_SHARE / 2 and len(near_shifts) > 20):
        return True
    # A page with little on it has few repeats to show, so there spotless paper is enough.
    few = len(patches.places) < SPARSE_PAGE or (len(exact_shifts) > 2 and exact > REPEATING_SHARE / 2)
    return bool(few and len(exact_shifts) and _flatness(page, (0, 0, page.width, page.height), 16) > 0.97)


def _is_typeset(page: Page) -> bool:
    """Whether its twins lie in exact rows and columns, as on a screen and on no scanner."""
    shifts = _repeats(page, NEARLY_EQUAL)[1]
    in_line = np.count_nonzero((shifts == 0).any(1))
    return bool(in_line >= 3 and 2 * in_line >= len(shifts))


def _is_beside_black(page: Page, box: Box) -> bool:
    """Whether solid black lies beside a box. Its slanting edge is a stair of equal steps, which look like copies."""
    regions = page.cached(regions_of)
    near = regions.gray[slices(grown(regions.off_page(box), round(regions.ink.height), regions.gray.shape))]
    return bool(cv2.dilate(near, square(0.7 * regions.ink.height)).min() < _BLACK)


def _is_in_a_run(page: Page, place: np.ndarray) -> bool:
    """Whether one sign repeats evenly along the line there, as fillers and leaders do. Some are equal by chance."""
    letter, sideways = page.cached(patches_of).letter, page.cached(regions_of).ink.sideways
    gray, (x, y) = (page.gray.T, place[::-1]) if sideways else (page.gray, place)
    reach, span = round(letter / 2), round(1.5 * letter * SHORTEST_RUN)
    sign = gray[slices(grown((x, y, 1, 1), reach, gray.shape))]
    line = gray[slices(grown((x - span, y, 2 * span, 1), 2 * reach, gray.shape))]
    alike = cv2.matchTemplate(line, sign, cv2.TM_CCOEFF_NORMED).max(0) > SAME_SIGN
    steps = np.diff(np.flatnonzero(np.diff(alike.view(np.int8)) > 0))
    runs = (steps[start : start + SHORTEST_RUN - 1] for start in range(len(steps) - SHORTEST_RUN + 2))
    return any(run.max() < min(2 * letter, 1.15 * run.min() + 1) for run in runs)


def copied_on_the_page(page: Page) -> list[Evidence]:
    """Pairs of equal pieces within the page. Which of the two is the copy is left to other cues."""
    patches, twins, typeset, evidence = page.cached(patches_of), page.cached(_twins), _is_typeset(page), []
    if len(patches.places) == MOST_PATCHES:
        reason = "The page has so much print that its faintest parts were not searched for copies."
        evidence.append(not_checked("duplicate", reason, "each sheet as a picture of its own"))
    summary = "This {} is a copy of another place on the page: two printings are never so exactly alike."
    for strength, box, (_, dx, dy) in _copies(patches, twins, twins.forward, partial(_is_in_a_run, page)):
        twin = box[0] + dx, box[1] + dy, box[2], box[3]
        if _is_beside_black(page, box):
            continue
        # Paper that is spotless right up to the ink is a screen's, or black and white, where letters repeat by chance.
        if typeset or any(_flatness(page, grown(each, 20, page.rgb.shape), 3) > SPOTLESS for each in (box, twin)):
            strength = min(strength, UNSURE)
        evidence.append(evidence_at("duplicate", box, strength, summary, twin))
    return evidence


def copied_from(patches: PagePatches, enrolled: Patches) -> list[Evidence]:
    """Pieces lifted from enrolled pages. A page that is one of them is not compared with itself."""
    pairs = _pairs(patches, enrolled)
    elsewhere = ~np.isin(pairs.shifts[:, 0], _same_sheets(patches, pairs))
    # What lies at the same place on both pages, or on several enrolled ones, is a heading laid over every scan.
    moved = np.abs(pairs.shifts[:, 1:]).max(1) > 0
    exact = pairs.rows[elsewhere & (pairs.distances < 1.5 * patches.noise)]
    rare = np.bincount(exact, minlength=len(patches.places))[pairs.rows] < 2
    summary = "This {} is a copy of part of an enrolled page: two printings are never so exactly alike."
    copies = _copies(patches, pairs, elsewhere & moved & rare)
    return [evidence_at("lifted", box, strength, summary) for strength, box, _ in copies]


def _same_sheets(patches: Patches, pairs: _Pairs) -> list[int]:
    """The enrolled pages that one shift matches all over this page, and not in one part such as a portrait."""
    shifts, groups, counts = np.unique(pairs.shifts, axis=0, return_inverse=True, return_counts=True)
    return [
        shifts[group, 0]
        for group in np.flatnonzero(counts > 0.05 * len(patches.places))
        if (patches.places[pairs.rows[groups == group]].std(0) > 0.6 * patches.places.std(0)).all()
    ]


def _copies(
    patches: PagePatches, pairs: _Pairs, wanted: np.ndarray, excused: Callable[[np.ndarray], bool] = lambda _: False
) -> list[tuple[float, Box, list[int]]]:
    """Groups neighbouring pairs of one shift, and weighs each group against the page's closest honest twins."""
    if not wanted.any():
        return []
    places, distances = patches.places[pairs.rows[wanted]], pairs.distances[wanted]
    shifts, groups = np.unique(pairs.shifts[wanted], axis=0, return_inverse=True)
    closest = np.full(len(shifts), FARTHEST)
    np.minimum.at(closest, groups, distances)
    order, rank = np.argsort(closest), 8 + len(patches.places) // 1000
    honest = closest[order[rank]] if len(order) > rank else FARTHEST
    noise, reach = patches.noise, patches.reach
    weights = np.log(np.maximum(0.75 * min(honest, 4 * noise + 0.6) / np.maximum(distances, noise), 1))
    found = []
    for group in order[: min(rank, MOST_EVIDENCE)]:
        members = np.flatnonzero((groups == group) & (distances < max(honest, 3 * noise)))
        members = members[_chained(places[members], distances[members], 2 * patches.letter)]
        if weights[members].any():
            members = members[[not excused(place) for place in places[members]]]
        if len(members) > 1 and weights[members].any():
            x, y, width, height = cv2.boundingRect(places[members])
            box = x - reach, y - reach, width + 2 * reach, height + 2 * reach
            # Whole blocks apart, a coarse JPEG save can itself make two like things equal.
            weight = weights[members].sum() / (1 if (shifts[group, 1:] % 8).any() else 25)
            found.append((float(weight / ENOUGH) ** 0.7, box, shifts[group].tolist()))
    return found


def _chained(places: np.ndarray, distances: np.ndarray, gap: float) -> np.ndarray:
    """Which places can be reached from the closest pair's by steps shorter than `gap`."""
    if not len(places):
        return np.zeros(0, bool)
    cells = ((places - places.min(0)) // gap).astype(int)
    grid = np.zeros(cells.max(0) + 1, np.uint8)
    grid[tuple(cells.T)] = 1
    labels = cv2.connectedComponents(grid)[1][tuple(cells.T)]
    return labels == labels[distances.argmin()]
