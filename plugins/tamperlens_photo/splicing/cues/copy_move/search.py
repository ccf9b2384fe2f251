"""Turns the seeds of both searches into regions, the best first, within a fixed amount of work."""

from __future__ import annotations

import numpy as np

from tamperlens_photo.splicing.cues.copy_move.alignment import aligned_seed
from tamperlens_photo.splicing.cues.copy_move.artwork import on_plain_ground
from tamperlens_photo.splicing.cues.copy_move.keypoints import keypoint_seeds
from tamperlens_photo.splicing.cues.copy_move.picture import Picture, Seed, moved
from tamperlens_photo.splicing.cues.copy_move.regions import WORST_MISFIT, Region, grow, small_exact_copy
from tamperlens_photo.splicing.cues.copy_move.shifts import shift_seeds

MOST_REGIONS = 8
# The windows compared may cover the picture this many times, so that a wall of tiles takes no longer than a meadow.
MOST_COVER = 1.0
# Added to the misfit of what may be lettering, whose perfect fits would otherwise use up the work and hide a copy.
DEFERRAL = 0.1


def recurring_regions(picture: Picture) -> list[Region]:
    """Regions that recur elsewhere in the picture, whether copied or merely alike."""
    shifts = shift_seeds(picture)
    regions: list[Region] = []
    for seed in shifts:
        if not any(_explains(region, seed) for region in regions) and (small := small_exact_copy(picture, seed)):
            regions.append(small)
    fits = [aligned_seed(picture, seed) for seed in shifts + keypoint_seeds(picture)]
    fits = [
        (seed, misfit + DEFERRAL * on_plain_ground(picture, seed)) for seed, misfit in fits if misfit < WORST_MISFIT
    ]
    tries = covered = 0
    for seed, _ in sorted(fits, key=lambda fit: fit[1]):
        if tries == MOST_REGIONS or covered > MOST_COVER * picture.gray.size:
            break
        if any(_explains(region, seed) for region in regions):
            continue
        tries += 1
        if region := grow(picture, seed):
            regions.append(region)
            covered += region.mask.size
    return regions


def _explains(region: Region, seed: Seed) -> bool:
    """Whether the seed is part of this region, seen from either end."""
    ends = np.array([(seed.x, seed.y), moved(seed.move, np.array([seed.x, seed.y]))])
    for start, end in ends, ends[::-1]:
        if np.hypot(*moved(region.move, start) - end) < 3 and np.hypot(*(region.points - start).T).min() < seed.radius:
            return True
    return False
