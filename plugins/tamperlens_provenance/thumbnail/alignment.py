"""Finds how a picture lies on its thumbnail after turning, mirroring, cropping, rotating or correcting perspective."""

from collections.abc import Iterator
from heapq import nlargest
from itertools import product
from operator import attrgetter
from typing import NamedTuple

import cv2
import numpy as np

from tamperlens.toolkit.vision.alignment import carried, consensus, corners, refined
from tamperlens.toolkit.vision.keypoints import pairs, sift
from tamperlens_provenance.thumbnail.miniatures import MIN_SIDE, SIDE, edge_likeness, gray_of, reduced, resized

# Set on camera originals and honestly handled copies of them.
SAME_VIEW = 0.97  # correlation from which no other alignment is tried
SAME_SCENE = 0.9  # correlation from which it is the same scene, however coarse the thumbnail
SAME_DETAIL = 0.45  # correlation of edges below which the thumbnail is of something else
TIGHT_CROP = 0.3  # under this share, any picture resembles some part of the thumbnail, so it must match closely
MAX_MISFIT = 0.35  # of a detail's contrast, by which it may differ from its place in the thumbnail
NOISE = 15  # levels that count as contrast even in a plain detail
MIN_RETONED = 22  # pixels of the thumbnail; a smaller detail in other tones cannot be told from chance
EDGE = 3  # pixels left out all round, where bars and padding bleed in

_likeness = attrgetter("likeness")


class Fit(NamedTuple):
    """How a turned thumbnail lies on the picture: `warp` maps the picture's shares of width and height onto it."""

    likeness: float
    thumbnail: np.ndarray
    warp: np.ndarray

    @property
    def corners(self) -> np.ndarray:
        """The picture's, on the thumbnail."""
        return carried(corners((1, 1)), self.warp).astype(np.float32)

    @property
    def cover(self) -> float:
        """The picture's area, as a share of the thumbnail's."""
        return cv2.contourArea(self.corners) / self.thumbnail[..., 0].size

    def in_pixels(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The picture at the thumbnail's scale, and the warp from its pixels."""
        small = resized(picture, *np.linalg.norm(self.corners[[1, 3]] - self.corners[0], axis=1))
        return small, (self.warp / (*small.shape[1::-1], 1)).astype(np.float32)

    def side_by_side(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The thumbnail and the picture on the same pixels, and where both show."""
        small, warp = self.in_pixels(picture)
        size, flags = small.shape[1::-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        then = cv2.warpPerspective(self.thumbnail, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        inside = cv2.warpPerspective(np.ones(self.thumbnail.shape[:2], np.uint8), warp, size, flags=flags)
        return then, small, cv2.erode(inside, np.ones((2 * EDGE + 1,) * 2, np.uint8), borderValue=0) > 0


def aligned(thumbnail: np.ndarray, picture: np.ndarray) -> Fit | None:
    """The best fit, unless none shows the same scene."""
    turns, gray = _turns(thumbnail), gray_of(picture)
    stretched = max((_stretched(turn, gray) for turn in turns), key=_likeness)
    whole = _refined(stretched, picture)
    if whole.likeness >= SAME_VIEW:
        return whole
    nested = (fit for turn in turns for fit in _nested(turn, gray))
    fits = [_refined(fit, picture) for fit in nlargest(3, nested, _likeness)]
    fits = [f for f in fits if f.cover >= TIGHT_CROP or (whole.likeness < SAME_SCENE and f.likeness >= SAME_VIEW)]
    fits += [_refined(fit, picture, perspective=True) for fit in _by_keypoints(turns[::4], gray)]
    fits += [_refined(fit, picture) for fit in nlargest(1, _rotated(turns[:4], gray), _likeness)]
    fits += [whole, stretched]  # uneven shading can pull a refinement astray
    detail, best = max(((edge_likeness(*fit.side_by_side(picture)), fit) for fit in fits), key=lambda pair: pair[0])
    return best if detail >= SAME_DETAIL or (whole.likeness >= SAME_SCENE and best.cover >= TIGHT_CROP) else None


def could_be_a_detail(thumbnail: np.ndarray, picture: np.ndarray, least_share: float) -> bool:
    """Whether some part of the thumbnail, too small to align with, looks like the picture."""
    doubled = cv2.GaussianBlur(cv2.resize(thumbnail, None, fx=2, fy=2), (0, 0), 1).astype(np.float32)
    shares = 0.35 * 0.9 ** np.arange(20)  # of the thumbnail's longer side
    for side in 2 * SIDE * shares[shares >= least_share]:
        detail = cv2.GaussianBlur(reduced(picture, side), (0, 0), 1.2).astype(np.float32)
        allowed = MAX_MISFIT * (np.sqrt(detail.var(axis=(0, 1)).mean()) + NOISE)
        for turn in (turn for turn in _turns(detail)[:4] if all(np.less_equal(turn.shape, doubled.shape))):
            if cv2.matchTemplate(doubled, turn, cv2.TM_SQDIFF).min() < turn.size * allowed**2:
                return True
            if side >= 2 * MIN_RETONED and cv2.matchTemplate(doubled, turn, cv2.TM_CCOEFF_NORMED).max() >= SAME_SCENE:
                return True
    return False


def _turns(rgb: np.ndarray) -> list[np.ndarray]:
    return [np.ascontiguousarray(np.rot90(side, quarters)) for side in (rgb, rgb[:, ::-1]) for quarters in range(4)]


def _stretched(thumbnail: np.ndarray, gray: np.ndarray) -> Fit:
    likeness = cv2.matchTemplate(resized(gray, 40, 40), resized(gray_of(thumbnail), 40, 40), cv2.TM_CCOEFF_NORMED)
    return Fit(likeness.item(), thumbnail, np.diag([*thumbnail.shape[1::-1], 1.0]))


def _nested(thumbnail: np.ndarray, gray: np.ndarray) -> Iterator[Fit]:
    """The picture as a crop of the thumbnail, down to about a fifth of its width, and the thumbnail as a crop of it."""
    half = resized(gray_of(thumbnail), thumbnail.shape[1] / 2, thumbnail.shape[0] / 2)
    ratios = np.divide(half.shape, gray.shape)
    for scale in [ratios.max(), *ratios.min() * 0.95 ** np.arange(32)]:
        scaled = resized(gray, gray.shape[1] * scale, gray.shape[0] * scale)
        if min(scaled.shape) < MIN_SIDE / 3:
            return
        inside = scaled.size <= half.size
        outer, inner = (half, scaled) if inside else (scaled, half)
        _, likeness, _, corner = cv2.minMaxLoc(cv2.matchTemplate(outer, inner, cv2.TM_CCOEFF_NORMED))
        x, y = corner if inside else np.negative(corner)
        yield Fit(likeness, thumbnail, np.array([[scaled.shape[1], 0, x], [0, scaled.shape[0], y], [0, 0, 0.5]]) * 2)


def _rotated(thumbnails: list[np.ndarray], gray: np.ndarray) -> Iterator[Fit]:
    """The picture rotated about its centre and cut or filled out, for one too plain to have keypoints."""
    small = reduced(gray, SIDE / 4)
    size, flags = small.shape[::-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for thumbnail in thumbnails:
        levels = cv2.blur(gray_of(thumbnail), (4, 4)).clip(1)  # so that 0 means outside it
        for degrees, zoom in product(range(-45, 45, 5), 1.1 ** np.arange(-4, 5)):
            warp = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, zoom * max(levels.shape) / max(size))
            warp[:, 2] = warp[:, 2] + np.subtract(levels.shape[::-1], size) / 2
            then = cv2.warpAffine(levels, warp, size, flags=flags)
            if not (inside := cv2.erode(then, np.ones((3, 3), np.uint8)) > 0).any():
                continue
            one, other = (pixels[inside] - pixels[inside].mean() for pixels in (then, small))
            likeness = float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-6))
            yield Fit(likeness, thumbnail, np.vstack([warp * (*size, 1), (0, 0, 1)]))


def _by_keypoints(thumbnails: list[np.ndarray], gray: np.ndarray) -> Iterator[Fit]:
    """The picture at any angle or perspective, where both have corners and spots enough to match."""
    places, looks = sift(gray, contrastThreshold=0.01)
    for thumbnail in thumbnails:
        own_places, own_looks = sift(gray_of(thumbnail), contrastThreshold=0.01)
        own, other = pairs(own_looks, looks)
        if found := consensus(places[other], own_places[own], tolerance=2):
            fit = Fit(0, thumbnail, found[0] * (*gray.shape[::-1], 1))
            # Chance matches fold the picture, shrink it to a spot or throw it far away.
            if cv2.isContourConvex(fit.corners) and fit.cover > 0.03 and np.abs(fit.corners).max() < 3 * SIDE:
                yield fit


def _refined(fit: Fit, picture: np.ndarray, perspective: bool = False) -> Fit:
    """The fit to a fraction of a pixel, unless that leads far astray."""
    small, warp = fit.in_pixels(picture)
    if (found := refined(gray_of(small), gray_of(fit.thumbnail), warp, 25, perspective=perspective)) is None:
        return fit
    exact = Fit(found[0], fit.thumbnail, found[1] * (*small.shape[1::-1], 1))
    return exact if np.abs(exact.corners - fit.corners).max() <= SIDE / 8 else fit
