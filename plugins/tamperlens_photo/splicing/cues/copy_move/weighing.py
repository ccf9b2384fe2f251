"""Tells a copy from a look-alike, by weights that `training.photo.copy_move` fits."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from functools import cache

import numpy as np

from tamperlens_photo.splicing.cues.copy_move.picture import Picture
from tamperlens_photo.splicing.cues.copy_move.regions import PATTERN_OVERLAP, Region
from tamperlens_photo.splicing.cues.copy_move.traits import Traits, further_instances, traits_of
from tamperlens_photo.splicing.weights import COPY_MOVE

# Chance likenesses are small, and commoner in a large picture. These are the sizes from which each is discounted.
SMALL_AREA, LARGE_PICTURE = 300, 400_000
# Log odds for each e-fold beyond LARGE_PICTURE. The fit sees no such pictures.
SIZE_PENALTY = 0.5
# By the number of further instances: a forger may paste a thing a few times, but many times make a pattern.
PATTERN_PENALTIES = (0, 0.5, 1.5, 3, 14, 18, 18)
# Below these log odds, further instances are not looked for.
WORTH_CHECKING = -2.0
# Shares of a region without any grain, from the most seen in a true copy to the usual in a screenshot's bars.
BLANK_SHARES, BLANK_PENALTY = (0.6, 0.9), 4.0
# Beyond this, more shared detail tells nothing more.
MOST_SHARED = 4.0
# The fitted penalty for blank pixels grows up to this share.
MOST_BLANK = 0.3
# Over these shares of blank pixels, what looks like grain is ever more likely to be the steps of a drawn gradient.
SHADED_SHARES = (0.05, 0.2)
# Strokes on even ground fit each other loosely at any angle. This penalty fades as `shared` grows over this range.
LOOSE_ARTWORK_PENALTY, LOOSE_SHARED = 6.0, (1.5, 4.0)
# Upright artwork ends at these log odds or below.
ARTWORK_LOG_ODDS = -3.0


def log_odds(picture: Picture, region: Region) -> float:
    """Above zero when the region is taken for a copy."""
    if region.overlap > PATTERN_OVERLAP:
        return -math.inf
    weight = weigh(traits_of(picture, region), _fitted())
    weight -= SIZE_PENALTY * math.log(max(picture.gray.size / LARGE_PICTURE, 1))
    return weight - PATTERN_PENALTIES[further_instances(picture, region)] if weight > WORTH_CHECKING else weight


def terms(traits: Traits) -> dict[str, float]:
    """The traits on the scales on which they add up."""
    photographed = float(np.interp(traits.blank, SHADED_SHARES, (1, 0)))
    # Faint grain is lost in the blur under which `shared` is measured, but is the best of detail if it is identical.
    shared = max(traits.shared, MOST_SHARED * photographed * traits.identical / traits.area)
    return {
        "shared": math.log(min(shared, MOST_SHARED) + 0.02),
        "depth": math.log(min(traits.depth, 25)),
        "small": math.log(min(traits.area / SMALL_AREA, 1)),
        "cut": math.log(min(max(traits.cut, 1), 1000)),
        "relit": math.log(traits.relit + 0.4),
        "whole": traits.whole,
        "overlap": math.log1p(100 * traits.overlap),
        "upright": traits.upright,
        "blank": min(traits.blank, MOST_BLANK) * traits.upright,
        "grain": math.log1p(min(traits.grain, 300)) * photographed,
        "identical": math.log1p(min(traits.identical, 300)) * photographed,
    }


def weigh(traits: Traits, weights: Mapping[str, float]) -> float:
    """The log odds of a copy: the fitted sum, less the penalties for what repeats honestly."""
    weight = weights["intercept"] + sum(weights[name] * term for name, term in terms(traits).items())
    weight -= BLANK_PENALTY * float(np.interp(traits.blank, BLANK_SHARES, (0, 1)))
    weight -= LOOSE_ARTWORK_PENALTY * traits.artwork * float(np.interp(traits.shared, LOOSE_SHARED, (1, 0)))
    # Type and drawn shapes repeat exactly, so no exactness tells against them; but they repeat only upright or flipped.
    return weight - traits.artwork * traits.upright * (max(weight, 0) - ARTWORK_LOG_ODDS)


@cache
def _fitted() -> dict[str, float]:
    return json.loads(COPY_MOVE.read_text())
