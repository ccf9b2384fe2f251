"""Measures what tells a copy from a look-alike.

Two windows of a house share their design. A copy also shares what no two things do: grain, dirt and light. And its
likeness stops dead at the line along which it was cut, while that of a look-alike fades.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens_photo.splicing.cues.copy_move.alignment import aligned_seed
from tamperlens_photo.splicing.cues.copy_move.artwork import drawn
from tamperlens_photo.splicing.cues.copy_move.grain import recurring_grain
from tamperlens_photo.splicing.cues.copy_move.picture import Picture, Seed, moved, scale_of
from tamperlens_photo.splicing.cues.copy_move.regions import Region, pulled, square

# Squared grey levels. Detail below this is the banding of a smooth gradient, which recurs in any sky.
BANDING = 0.06
# Bands of up to this many grey levels are assumed on JPEG's grid, since an earlier save may have been coarser.
BAND_ON_GRID = 4.0
# A further place counts as one more instance if it fits within this many times the region's own misfit.
AS_GOOD = 2.5
RIVALS_TRIED = 6
# Pixels of identical grain: from the first number to the second, a region ceases to pass for artwork.
IDENTICAL_GRAIN = (5, 25)


@dataclass(frozen=True)
class Traits:
    """What is known of a recurring region.

    Attributes:
        shared: The mean log ratio of its detail to what differs between the two places.
        artwork: From 0 to 1, how much it looks like lettering or a drawing.
        blank: The share of it that is perfectly even, and so matches anything else of that tone.
        area: In pixels.
        depth: Pixels from its innermost point to its outline.
        cut: How many times more the places differ just outside it than inside.
        relit: The difference in mean grey level between the places.
        overlap: The share of it that lies in its own counterpart.
        upright: The move at most flips it or turns it by a right angle.
        whole: The move is by whole pixels, as an editor's are and a lens's are only by chance. Faint detail that
            recurs on JPEG's grid does not count.
        grain: The number of calm pixels whose noise recurs.
        identical: The number of those in which it recurs exactly.
    """

    shared: float
    artwork: float
    blank: float
    area: int
    depth: float
    cut: float
    relit: float
    overlap: float
    upright: bool
    whole: bool
    grain: float
    identical: float


def traits_of(picture: Picture, region: Region) -> Traits:
    """Measures a region."""
    comparison, mask = region.comparison, region.mask.view(np.uint8)
    across, down = comparison.slopes
    xx, yy, xy = (cv2.blur(product, (9, 9))[region.mask] for product in (across**2, down**2, across * down))
    # Detail in the weakest direction, since a straight edge matches any other straight edge.
    weakest = np.maximum((xx + yy) / 2 - np.sqrt((xx - yy) ** 2 / 4 + xy**2), 0)
    weight = cv2.erode(mask, square(3)) + np.float32(0.02) * mask
    difference = cv2.blur(comparison.difference * weight, (7, 7))[region.mask] / cv2.blur(weight, (7, 7))[region.mask]
    on_grid = picture.on_grid(region.move)
    banding = BANDING * max(picture.band, BAND_ON_GRID * on_grid) ** 2
    shared = np.log1p(weakest / (np.maximum(difference, 0) + banding))
    scale = scale_of(region.move)
    there = pulled(picture.smooth(scale), comparison.window, region.move, cv2.INTER_LINEAR)
    contrast = cv2.morphologyEx(picture.gray[comparison.window], cv2.MORPH_GRADIENT, square(3))
    grain = recurring_grain(picture, region)
    return Traits(
        shared=float(shared.mean()),
        artwork=drawn(picture, region, shared) * float(np.interp(grain.identical, IDENTICAL_GRAIN, (1, 0))),
        grain=grain.alike,
        identical=grain.identical,
        blank=float((contrast[region.mask] == 0).mean()),
        area=len(shared),
        depth=float(region.depths.max()),
        cut=_cut(region),
        relit=abs(float((comparison.here - there)[region.mask].mean())),
        overlap=region.overlap,
        upright=bool(np.abs(region.move - np.rint(region.move))[:, :2].max() < 0.03 and round(scale) == 1),
        whole=bool((region.move == np.rint(region.move)).all() and (shared.mean() > 1 or not on_grid)),
    )


def _cut(region: Region) -> float:
    """Compares the better quarter of a band around the region with its inside. Blank pixels say nothing either way."""
    comparison, mask = region.comparison, region.mask.view(np.uint8)
    relative = comparison.difference / np.sqrt(comparison.detail + 1)
    usual = np.median(relative[region.mask]) + 0.01
    band = (cv2.dilate(mask, square(15)) > cv2.dilate(mask, square(5))) & comparison.inside
    band &= (comparison.detail > usual) | (relative > 4 * usual)
    return float(np.quantile(relative[band], 0.25) / usual) if np.count_nonzero(band) > 20 else 10.0


def further_instances(picture: Picture, region: Region) -> int:
    """In how many other places the most detailed part of the region is found as exactly as in its counterpart."""
    rows, columns = region.comparison.window
    depth = region.depths.max()
    reach = int(np.clip(depth - 2, 6, 16)) // 2
    detail = cv2.blur(np.sqrt(np.abs(region.comparison.detail) + 0.01), (4 * reach + 1,) * 2)
    y, x = np.unravel_index(((region.depths >= min(2 * reach + 2, depth)) * detail).argmax(), detail.shape)
    half = np.ascontiguousarray(picture.smooth(1.6)[::2, ::2])
    centre = np.clip(np.array([x + columns.start, y + rows.start]) // 2, reach, np.array(half.shape[::-1]) - reach - 1)
    left, top = centre - reach
    unlike = cv2.matchTemplate(half, half[top:, left:][: 2 * reach + 1, : 2 * reach + 1], cv2.TM_SQDIFF)

    def misfit(move: np.ndarray) -> float:
        return aligned_seed(picture, Seed(2 * centre[0], 2 * centre[1], 2 * reach, move))[1]

    def rule_out(corner: np.ndarray) -> None:
        cv2.circle(unlike, np.rint(corner).astype(int).tolist(), 6, (1e12,), cv2.FILLED)

    rule_out(centre - reach)
    rule_out(moved(region.move, 2 * centre) / 2 - reach)
    own, count = misfit(region.move), 0
    for _ in range(RIVALS_TRIED):
        corner = np.array(np.unravel_index(unlike.argmin(), unlike.shape)[::-1])
        rule_out(corner)
        count += misfit(np.column_stack([np.eye(2), 2 * (corner + reach - centre)])) < AS_GOOD * own
    return count
