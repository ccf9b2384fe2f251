"""Counts the grain that recurs. Two letters or two tiles share their shape, but only a copy shares their noise."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from tamperlens_photo.splicing.cues.copy_move.picture import Picture
from tamperlens_photo.splicing.cues.copy_move.regions import Region, pulled, square

# Grey levels within 5×5 pixels, below which a pixel is calm: its finest detail is noise, and not an edge's.
CALM_CONTRAST = 24
# This filter gives 0 on any even tone, upright edge or straight gradient, and so on the ground of rendered lettering.
_FINEST = np.outer((1, -2, 1), (1, -2, 1)).astype(np.float32)
# From the first share of a region that is free of grain up to the second, it is ever more likely to be rendered.
GRAINLESS_SHARES = (0.15, 0.4)


class Grain(NamedTuple):
    """Numbers of calm pixels whose finest detail recurs: closely, and to the last grey level."""

    alike: float
    identical: float


def recurring_grain(picture: Picture, region: Region) -> Grain:
    """The grain that a region shares with its counterpart."""
    window, mask = region.comparison.window, region.mask
    # On JPEG's grid, two different but smooth blocks are rounded to the same ripples.
    if picture.on_grid(region.move):
        return Grain(0, 0)
    here, there = picture.gray[window], pulled(picture.gray, window, region.move)
    calm = (cv2.morphologyEx(here, cv2.MORPH_GRADIENT, square(5)) < CALM_CONTRAST)[mask]
    finest = cv2.filter2D(here, -1, _FINEST)
    energy, lost = (cv2.blur(part**2, (3, 3))[mask] for part in (finest, finest - cv2.filter2D(there, -1, _FINEST)))
    grainy = energy > 0.5
    same = cv2.erode((here == there).view(np.uint8), square(3))[mask] > 0
    grainless = 1 - grainy[calm].mean() if calm.any() else 0
    photographed = float(np.interp(grainless, GRAINLESS_SHARES, (1, 0)))
    return Grain(photographed * np.sum(calm & (energy > 4 * lost + 2)), photographed * np.sum(calm & grainy & same))
