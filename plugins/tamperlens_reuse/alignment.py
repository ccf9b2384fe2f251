"""Lays two pictures over each other: roughly by their keypoints, then to a fraction of a pixel by tracking corners."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tamperlens import Box
from tamperlens.toolkit import boxes
from tamperlens.toolkit.vision.alignment import carried, consensus, corners
from tamperlens.toolkit.vision.keypoints import pairs
from tamperlens_reuse.keypoints import Keypoints, describe, odd, resized
from tamperlens_reuse.texture import tiles

ROUGH_TOLERANCE = 0.008  # of the longer side
MIN_OVERLAP_SHARE = 0.25  # of at least one of the pictures
MIN_FRAME_SIDE = 48

CORNER_CELLS = 700
MIN_CORNER_STRENGTH = 0.02  # of a strong corner's
TRACK_WINDOW = 21
MIN_TRACKS = 12
MAX_TRACK_ERROR = 0.7  # as a share of the contrast in its window
TRACK_TOLERANCE = 1.0  # pixels
RIGID_WITHIN = 0.4  # pixels, for most of the clearest tracks
AFFINE_WITHIN = 0.06  # pixels, by which the best affine map may fit the tracks worse than the homography
BEND_REACH = 1.0  # in corner cells
BEND_NEIGHBOURS = 7
BEND_STEP = 16  # pixels


@dataclass(frozen=True)
class Overlay:
    """Two pictures in one frame, at the resolution of the coarser.

    Attributes:
        pictures: Their RGB pixels.
        shared: A `uint8` mask of where both have pixels.
        matrices: For each, the 3×3 matrix that carries the frame's pixels onto its own.
        rigid: One homography aligns them, with no bending.
        affine: That homography has no perspective, as is so for an edited file and not for a second photograph.
    """

    pictures: tuple[np.ndarray, np.ndarray]
    shared: np.ndarray
    matrices: tuple[np.ndarray, np.ndarray]
    rigid: bool
    affine: bool

    @cached_property
    def grays(self) -> tuple[np.ndarray, np.ndarray]:
        one, other = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in self.pictures)
        return one, other

    @property
    def transform(self) -> np.ndarray:
        """The matrix that carries the first picture's own pixels onto the second's."""
        return self.matrices[1] @ np.linalg.inv(self.matrices[0])

    def boxes_of(self, box: Box) -> tuple[Box, Box]:
        """Where a box of the frame lies on each picture."""
        outline = corners(box[2:]) + box[:2]
        one, other = (boxes.around(np.pad(carried(outline, matrix), ((0, 0), (0, 2)))) for matrix in self.matrices)
        return one, other


def rough_homography(one: Keypoints, other: Keypoints, other_size: tuple[int, int]) -> np.ndarray | None:
    """The matrix that carries one picture onto the other, mirrored or not, if enough keypoints agree on one."""
    ours, theirs = describe(one.patches), describe(other.patches)
    best, most, tolerance = None, 0, ROUGH_TOLERANCE * max(other_size)
    for handedness in (1, -1):
        rows, other_rows = pairs(ours * np.where(odd(), handedness, 1), theirs)
        if len(rows) <= most:
            continue
        found = consensus(one.places[rows] * [handedness, 1], other.places[other_rows], tolerance)
        if found and found[1].sum() > most:
            best, most = found[0] @ np.diag([handedness, 1, 1]), found[1].sum()
    return best


def overlay(
    one: np.ndarray, other: np.ndarray, matrix: np.ndarray, max_pixels: int, angle: float = 0.0, *, bend: bool = False
) -> Overlay | None:
    """Overlays two RGB pictures, given a rough matrix from one to the other. None if they share too little.

    Args:
        angle: The direction on `one`, in degrees, that becomes the frame's left-to-right.
        bend: Follow the curl of paper, where no homography fits.
    """
    if (framing := _frame(one.shape[1::-1], other.shape[1::-1], matrix, max_pixels, angle)) is None:
        return None
    to_one, size = framing
    to_other = matrix @ to_one
    first, second = _Source(one, to_one, size), _Source(other, to_other, size)
    fixed = first.seen_by(to_one)
    reference = _normalised(fixed)
    features = _spread_corners(reference, first.mask(to_one) & second.mask(to_other))
    for levels in (3, 1):
        start, end = _track(reference, _normalised(second.seen_by(to_other)), features, levels)
        if len(start) < MIN_TRACKS:
            return None
        correction = cv2.findHomography(start, end, cv2.USAC_ACCURATE, TRACK_TOLERANCE * levels)[0]
        if correction is None:
            return None
        to_other, end = to_other @ correction, carried(end, np.linalg.inv(correction))
        misfit = np.hypot(*(end - start).T)
        if np.abs(carried(start, correction) - start).max() < TRACK_TOLERANCE:
            break
    clearest = slice(max(MIN_TRACKS, len(start) // 2))
    rigid = bool(np.quantile(misfit[clearest], 0.7) < RIGID_WITHIN)
    affine = rigid and _is_affine(start[clearest], carried(end[clearest], to_other), misfit[clearest])
    moved = second.seen_by(to_other)
    if bend and not rigid:
        moved = _bent(moved, _bending(start, end, size))
        start, end = _track(reference, _normalised(moved), features, 2)
        moved = _bent(moved, _bending(start, end, size)) if len(start) >= MIN_TRACKS else moved
    shared = first.mask(to_one) & second.mask(to_other)
    return Overlay((fixed, moved), shared, (to_one, to_other), rigid, affine)


class _Source:
    """A picture that is reduced to about the frame's resolution, because warping does not average."""

    def __init__(self, rgb: np.ndarray, from_frame: np.ndarray, size: tuple[int, int]) -> None:
        self.size, self.outline = size, corners(rgb.shape[1::-1]) - 0.5
        factor = (_area(corners(size)) / _area(carried(corners(size), from_frame))) ** 0.5
        self.rgb = resized(rgb, np.maximum(1, np.array(rgb.shape[1::-1]) * factor)) if factor < 0.8 else rgb
        across, down = np.divide(self.rgb.shape[1::-1], rgb.shape[1::-1])
        self.reduction = np.array([[across, 0, across / 2 - 0.5], [0, down, down / 2 - 0.5], [0, 0, 1]])

    def seen_by(self, from_frame: np.ndarray) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(self.rgb, self.reduction @ from_frame, self.size, None, flags, cv2.BORDER_REPLICATE)

    def mask(self, from_frame: np.ndarray) -> np.ndarray:
        """Where the frame shows it, less a rim in which edges bleed."""
        outline = np.clip(carried(self.outline, np.linalg.inv(from_frame)), -(2**14), 2**14).round().astype(np.int32)
        mask = cv2.fillConvexPoly(np.zeros(self.size[::-1], np.uint8), outline, 1)
        return cv2.polylines(mask, [outline], True, 0, 9)


def _frame(
    size: tuple[int, ...], other_size: tuple[int, ...], matrix: np.ndarray, max_pixels: int, angle: float
) -> tuple[np.ndarray, tuple[int, int]] | None:
    """The matrix from the frame to the first picture, and the frame's size. The frame just holds the overlap."""
    inverse = np.linalg.pinv(matrix)
    depths = np.pad(corners(other_size), ((0, 0), (0, 1)), constant_values=1) @ inverse[2]
    if depths.min() * depths.max() <= 0:  # The other picture would pass through the horizon.
        return None
    # OpenCV loses most of the overlap where two edges differ by a mere rounding error, as those of exact copies do.
    outline = (np.round(8 * carried(corners(other_size), inverse)) / 8).astype(np.float32)
    area, overlap = cv2.intersectConvexConvex(corners(size).astype(np.float32), outline)
    if area < MIN_FRAME_SIDE**2:
        return None
    overlap = overlap.reshape(-1, 2)
    other_area = _area(carried(overlap, matrix))
    if max(area / np.prod(size), other_area / np.prod(other_size)) < MIN_OVERLAP_SHARE:
        return None
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), angle, 1), [0, 0, 1]])
    turned = carried(overlap, turn)
    low, extent = np.floor(turned.min(0)), np.ptp(turned, axis=0)
    scale = min(1, (other_area / area) ** 0.5, (max_pixels / extent.prod()) ** 0.5)
    scale = 1 if scale > 0.95 else scale
    width, height = np.ceil(extent * scale).astype(int).tolist()
    if min(width, height) < MIN_FRAME_SIDE or max(width, height) >= 2**14:
        return None
    return turn.T @ np.array([[1 / scale, 0, low[0]], [0, 1 / scale, low[1]], [0, 0, 1]]), (width, height)


def _normalised(rgb: np.ndarray) -> np.ndarray:
    """Luma with its local mean and contrast taken out, so that tone and light do not mislead the tracker."""
    gray = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (5, 5), 1).astype(np.float32)
    detail = gray - cv2.blur(gray, (TRACK_WINDOW, TRACK_WINDOW))
    contrast = cv2.blur(np.abs(detail), (TRACK_WINDOW, TRACK_WINDOW))
    return cv2.add(cv2.divide(detail, contrast + 3, scale=36), 128, dtype=cv2.CV_8U)  # type: ignore[call-overload]


def _spread_corners(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The strongest corner of each cell of a grid, where there is one."""
    half = cv2.pyrDown(picture)
    strength = cv2.cornerMinEigenVal(half, 5) * cv2.erode(mask[::2, ::2], np.ones((9, 9), np.uint8))
    side = max(4, min(*half.shape, round((half.size / CORNER_CELLS) ** 0.5)))
    cells = tiles(strength, side)
    best = cells.max(2)
    row, column = np.nonzero(best > MIN_CORNER_STRENGTH * max(best.max(), 1e-6))
    down, across = np.divmod(cells.argmax(2)[row, column], side)
    return 2 * np.stack([column * side + across, row * side + down], 1).astype(np.float32)


def _track(one: np.ndarray, other: np.ndarray, features: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """The corners that are found again, and where, the clearest first (Lucas and Kanade 1981)."""
    if not len(features):
        return features, features
    window = TRACK_WINDOW, TRACK_WINDOW
    ends, found, errors = cv2.calcOpticalFlowPyrLK(one, other, features, None, winSize=window, maxLevel=levels)  # type: ignore[call-overload]
    contrast = cv2.blur(cv2.absdiff(one, 128), window)[tuple(features.astype(int).T[::-1])]  # type: ignore[call-overload]
    kept = np.flatnonzero((found.ravel() > 0) & (errors.ravel() < MAX_TRACK_ERROR * contrast))
    kept = kept[np.argsort(-contrast[kept].astype(int), kind="stable")]
    return features[kept].astype(np.float64), ends[kept].astype(np.float64)


def _bending(start: np.ndarray, end: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """H×W×2: a smooth displacement that follows the tracks, each evened out by its neighbours."""
    shifts = end - start
    nearest = np.argsort(np.hypot(*(start[:, None] - start).T), axis=1)[:, :BEND_NEIGHBOURS]
    usual = np.median(shifts[nearest], axis=1)
    shifts = np.where(np.hypot(*(shifts - usual).T)[:, None] < 2 * TRACK_TOLERANCE, shifts, usual)
    columns, rows = (max(2, side // BEND_STEP) for side in size)
    reach = BEND_REACH * (np.prod(size) / CORNER_CELLS) ** 0.5 / 2
    across, down = (
        # These tails are long, so that a place far from any track follows the nearest.
        1 / (1 + (((np.arange(count) + 0.5)[:, None] * side / count - start[:, axis]) / reach) ** 4)
        for axis, (count, side) in enumerate(zip((columns, rows), size, strict=True))
    )
    field = np.stack([(down * shifts[:, axis]) @ across.T for axis in (0, 1)], 2) / (down @ across.T)[..., None]
    return cv2.resize(field.astype(np.float32), size)


def _bent(rgb: np.ndarray, field: np.ndarray) -> np.ndarray:
    return cv2.remap(rgb, field, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _is_affine(start: np.ndarray, end: np.ndarray, homography_misfit: np.ndarray) -> bool:
    fitted = homography_misfit < TRACK_TOLERANCE
    source, target = np.pad(start[fitted], ((0, 0), (0, 1)), constant_values=1), end[fitted]
    affine = np.linalg.lstsq(source, target)[0]
    misfit = np.hypot(*(source @ affine - target).T) / abs(np.linalg.det(affine[:2])) ** 0.5
    return bool(misfit.mean() < homography_misfit[fitted].mean() + AFFINE_WITHIN)


def _area(polygon: np.ndarray) -> float:
    return max(1e-9, cv2.contourArea(polygon.astype(np.float32)))
