"""Grows a seed into the whole region that recurs under its move."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tamperlens_photo.splicing.cues.copy_move.alignment import aligned, detailed
from tamperlens_photo.splicing.cues.copy_move.picture import Picture, Seed, moved, scale_of

Window = tuple[slice, slice]

# Pixels searched around the region in each round of growth.
MARGINS = (20, 32, 64, 128, 256, 512)
# A pixel agrees while its difference is within this many times what is usual inside the region.
TOLERANCE = 7.0
# Squared grey levels: rounding to whole levels leaves this much after the blur.
ROUNDING = 0.015
SMALLEST_AREA = 120
POINTS = 400
# Pixels from a seed within which an exact copy counts as small.
SMALL_COPY_REACH = 26
# A region that covers this share of its own counterpart is a pattern or a symmetry, and is followed no further.
PATTERN_OVERLAP = 0.1
# Nor is one whose misfit is worse than this. Such a likeness would not pass for a copy anyway.
WORST_MISFIT = 0.6


@dataclass(eq=False)
class Comparison:
    """A window of the picture beside the place that `move` takes it to.

    Attributes:
        here: The window's smoothed grey levels.
        there: The other place's, laid over them, with its brightness, contrast and sharpness matched.
        inside: Where the other place is within the picture.
    """

    window: Window
    move: np.ndarray
    here: np.ndarray
    there: np.ndarray
    inside: np.ndarray

    @cached_property
    def difference(self) -> np.ndarray:
        """The local mean of the squared difference."""
        return cv2.blur(np.square(self.here - self.there), (3, 3))

    @cached_property
    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The window's gradient along x and along y."""
        across, down = (cv2.Sobel(self.here, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0))
        return across, down

    @cached_property
    def detail(self) -> np.ndarray:
        """The local mean of the squared gradient."""
        return cv2.blur(self.slopes[0] ** 2 + self.slopes[1] ** 2, (5, 5))


@dataclass(eq=False)
class Region:
    """The pixels of a comparison's window that recur."""

    comparison: Comparison
    mask: np.ndarray

    @property
    def move(self) -> np.ndarray:
        return self.comparison.move

    @cached_property
    def points(self) -> np.ndarray:
        """The x and y on the picture of an even sample of the region."""
        rows, columns = self.comparison.window
        return _spread(self.mask) + np.array([columns.start, rows.start])

    @cached_property
    def depths(self) -> np.ndarray:
        """Each pixel's distance from the outside."""
        return cv2.distanceTransform(np.pad(self.mask.view(np.uint8), 1), cv2.DIST_L2, 3)[1:-1, 1:-1]

    @cached_property
    def overlap(self) -> float:
        """The share of it that lies in its own counterpart. A paste hides what it covers, so a copy has none."""
        return float(self.holds(moved(self.move, self.points)).mean())

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Which of these points on the picture lie in the region."""
        rows, columns = self.comparison.window
        x, y = (np.rint(points).astype(int) - (columns.start, rows.start)).T
        height, width = self.mask.shape
        within = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return within & self.mask[y * within, x * within]


def grow(picture: Picture, seed: Seed) -> Region | None:
    """Marks what agrees, refits the move to that, and looks further, until the region stops growing."""
    points, move, area = seed.points, seed.move, 0
    for margin in MARGINS:
        core = detailed(picture.smooth(), points)
        comparison = compare(picture, window_around(core, margin, picture.gray.shape), move, core)
        region = Region(comparison, _agreeing(comparison, core))
        before, area = area, int(np.count_nonzero(region.mask))
        if area < SMALLEST_AREA:
            return None
        if area < 1.1 * before or region.overlap > PATTERN_OVERLAP:
            break
        points = region.points
        refit, misfit = aligned(picture, points, move)
        if misfit > WORST_MISFIT:
            break
        settled = np.abs(moved(refit - move, points)).max() < 0.1
        if settled and not region.mask[[3, -4]].any() and not region.mask[:, [3, -4]].any():
            break
        move = refit
    return region


def small_exact_copy(picture: Picture, seed: Seed) -> Region | None:
    """The region around a shifted seed in which every pixel recurs exactly, if it is too small for `grow` to trust.

    The blur on which `grow` works spreads the surroundings over most of such a copy.
    """
    centre = np.array([[seed.x, seed.y]])
    window = window_around(centre, SMALL_COPY_REACH, picture.gray.shape)
    there = pulled(picture.gray, window, seed.move, border=cv2.BORDER_CONSTANT)
    same = cv2.morphologyEx((picture.gray[window] == there).view(np.uint8), cv2.MORPH_OPEN, square(5))
    labels = cv2.connectedComponents(same, connectivity=4)[1]
    label = labels[seed.y - window[0].start, seed.x - window[1].start]
    mask = labels == label
    if not label or np.count_nonzero(mask) < SMALLEST_AREA or mask[[0, -1]].any() or mask[:, [0, -1]].any():
        return None
    mask = cv2.erode(mask.view(np.uint8), square(3)).view(bool)
    smooth = picture.smooth()[window]
    there = np.where(mask, smooth, pulled(picture.smooth(), window, seed.move))
    return Region(Comparison(window, seed.move, smooth, there, np.ones_like(mask)), mask)


def window_around(points: np.ndarray, margin: int, shape: tuple[int, ...]) -> Window:
    """The bounding box of the points, widened by `margin` and cut to the picture."""
    left, top = np.clip(points.min(axis=0) - margin, 0, shape[::-1]).astype(int)
    right, bottom = np.clip(points.max(axis=0) + margin + 1, 0, shape[::-1]).astype(int)
    return slice(top, bottom), slice(left, right)


def pulled(
    image: np.ndarray,
    window: Window,
    move: np.ndarray,
    interpolation: int = cv2.INTER_CUBIC,
    border: int = cv2.BORDER_REFLECT,
) -> np.ndarray:
    """What `image` holds where `move` takes each pixel of the window."""
    rows, columns = window
    local = np.column_stack([move[:, :2], moved(move, np.array([columns.start, rows.start]))])
    if (local == np.rint(local)).all():
        interpolation = cv2.INTER_NEAREST
    size = columns.stop - columns.start, rows.stop - rows.start
    return cv2.warpAffine(image, local, size, flags=interpolation | cv2.WARP_INVERSE_MAP, borderMode=border)


def compare(picture: Picture, window: Window, move: np.ndarray, points: np.ndarray) -> Comparison:
    """Lays the other place over the window, matching their tones at `points`."""
    rows, columns = window
    here = picture.smooth()[window]
    there = pulled(picture.smooth(scale_of(move)), window, move)
    curvature = cv2.Laplacian(there, -1)
    at = points[:, 1] - rows.start, points[:, 0] - columns.start
    gain, sharpness, brightness = _tones(here[at], there[at], curvature[at])
    there = cv2.addWeighted(there, gain, curvature, sharpness, brightness)

    height, width = picture.gray.shape
    corners = np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]])
    outline = moved(cv2.invertAffineTransform(move), corners) - (columns.start, rows.start)
    inside = cv2.fillConvexPoly(np.zeros(here.shape, np.uint8), np.rint(outline).astype(np.int32), 1)
    return Comparison(window, move, here, there, inside.view(bool))


def _tones(here: np.ndarray, there: np.ndarray, curvature: np.ndarray) -> tuple[float, float, float]:
    """The gain, share of `curvature` and brightness that turn `there` into `here`, by robust least squares."""
    level, gap = there.mean(), (here - there).astype(np.float64)
    terms = np.ones((3, len(here)))
    terms[0], terms[1] = there - level, curvature
    errors, tones = gap - _middle(gap), np.zeros(3)
    for _ in range(3):
        weighted = terms / (1 + errors**2 / (8 * _middle(errors**2) + 1e-4))
        tones = np.linalg.solve(weighted @ terms.T + 0.1 * np.eye(3), weighted @ gap)
        errors = gap - tones @ terms
    return 1 + tones[0], tones[1], tones[2] - tones[0] * level


def _middle(values: np.ndarray) -> float:
    """The upper median, which for a few hundred values takes a tenth of the time of `np.median`."""
    return float(np.sort(values)[len(values) // 2])


def _agreeing(comparison: Comparison, points: np.ndarray) -> np.ndarray:
    """The connected pixels around `points` that differ as little as those do."""
    rows, columns = comparison.window
    at = points[:, 1] - rows.start, points[:, 0] - columns.start
    # Compression and resampling err more where there is more detail, but less than in proportion.
    shape = np.sqrt(comparison.detail + 1)
    usual = _middle(comparison.difference[at] / shape[at]) * shape + ROUNDING
    agrees = ((comparison.difference < TOLERANCE * usual) & comparison.inside).view(np.uint8)
    agrees = cv2.morphologyEx(cv2.medianBlur(agrees, 5), cv2.MORPH_OPEN, square(5))
    # Blank areas agree under any move, so they count only between areas that have something to show.
    telling = agrees & (comparison.detail > usual)
    agrees = cv2.bitwise_and(agrees, cv2.morphologyEx(cv2.dilate(telling, square(5)), cv2.MORPH_CLOSE, square(21)))
    count, labels = cv2.connectedComponents(agrees, connectivity=4)
    votes = np.bincount(labels[at], minlength=count)
    votes[0] = 0
    return labels == (votes.argmax() if votes.any() else -1)


def square(side: int) -> np.ndarray:
    """A structuring element."""
    return np.ones((side, side), np.uint8)


def _spread(mask: np.ndarray) -> np.ndarray:
    """The x and y of about `POINTS` of a mask's pixels, on a grid."""
    stride = max(1, round((np.count_nonzero(mask) / POINTS) ** 0.5))
    points = np.argwhere(mask[::stride, ::stride]) * stride
    return np.ascontiguousarray(points[:, ::-1])
