"""Turns keypoints into the index's codes: a few steady ones to store, and many likely ones to search with.

A code is the signs of a keypoint's description. It is the same for the mirrored patch, because the signs that mirroring
changes are all taken relative to the first.
"""

import numpy as np
from scipy.special import log_ndtr

from tamperlens import Fingerprint
from tamperlens_reuse.keypoints import Keypoints, describe, odd

PROBES = 1600
DOUBTFUL_BITS = 5  # of each keypoint are tried both ways
GRID = 4  # cells a side, over which keypoints are spread

# The weights by which keypoints are ranked, chosen for the number of codes that a disguised copy finds again.
STORED_SCALE_WEIGHT, STORED_CONTRAST_WEIGHT, STORED_INSIDE_WEIGHT = 2.5, 0.8, 2.0
PROBE_CONTRAST_WEIGHT, PROBE_STEADINESS_WEIGHT = 0.5, 0.3
CROWDING_WEIGHT = 0.3
LARGE_SCALE = 0.01  # of the picture's side; a keypoint of this size survives shrinking, so a larger one is no better

_BITS = np.uint64(1) << np.arange(Fingerprint.CODE_BITS, dtype=np.uint64)[::-1]
_FLIPS = (np.arange(1 << DOUBTFUL_BITS)[:, None] >> np.arange(DOUBTFUL_BITS) & 1).astype(bool)


def to_store(points: Keypoints, size: tuple[int, int], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The codes and places of the keypoints that a copy is likeliest to share."""
    described = describe(points.patches)
    inside = np.minimum(points.places, size - points.places).min(1) / points.reaches
    merit = (
        STORED_SCALE_WEIGHT * np.log(np.minimum(points.scales, LARGE_SCALE * np.sqrt(np.prod(size))))
        + STORED_CONTRAST_WEIGHT * np.log(points.contrasts)
        + STORED_INSIDE_WEIGHT * np.log(np.clip(inside, 0.05, 1))
        + log_ndtr(_margins(described)).sum(1)
    )
    chosen = np.argsort(-_spread(merit, points.places, size), kind="stable")[:count]
    return _codes(described[chosen]), points.places[chosen]


def to_search(points: Keypoints, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The codes that an earlier copy is likeliest to have stored, and their places (multi-probe, Lv et al. 2007)."""
    described = describe(points.patches)
    margins = _margins(described)
    doubtful = np.argsort(margins, axis=1)[:, :DOUBTFUL_BITS]
    least = np.take_along_axis(margins, doubtful, 1)
    merit = _spread(np.log(points.scales) + PROBE_CONTRAST_WEIGHT * np.log(points.contrasts), points.places, size)
    merit += PROBE_STEADINESS_WEIGHT * log_ndtr(margins).sum(1)
    likelihood = merit[:, None] + (log_ndtr(-least) - log_ndtr(least)) @ _FLIPS.T
    best = np.argpartition(-likelihood.ravel(), PROBES)[:PROBES] if likelihood.size > PROBES else range(likelihood.size)
    point, flips = np.divmod(np.asarray(best, int), len(_FLIPS))
    masks = np.array([_odd_bits(), *_BITS])[doubtful[point]] * _FLIPS[flips]
    return _codes(described)[point] ^ np.bitwise_xor.reduce(masks, axis=1), points.places[point]


def matching(codes: np.ndarray, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each code and probe that match as they do in the index."""
    differing = codes[:, None] ^ probes
    code, probe = np.nonzero(differing < 1 << Fingerprint.CODE_BITS - Fingerprint.EXACT_BITS)
    close = np.bitwise_count(differing[code, probe]) <= Fingerprint.MAX_DIFFERING_BITS
    return code[close], probe[close]


def _codes(described: np.ndarray) -> np.ndarray:
    return ((described[:, 1:] > 0) @ _BITS) ^ ((described[:, 0] < 0) * _odd_bits())


def _odd_bits() -> np.uint64:
    return odd()[1:] @ _BITS


def _margins(described: np.ndarray) -> np.ndarray:
    """How far from changing its sign each number is that decides a code's bucket."""
    return np.abs(described[:, : 1 + Fingerprint.EXACT_BITS])


def _spread(merit: np.ndarray, places: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Lowers the merit of keypoints with many better ones in their cell, so that any half of the picture has some."""
    cells = (np.clip(places * GRID // size, 0, GRID - 1) @ [1, GRID]).astype(int)
    order = np.lexsort((-merit, cells))
    better = np.empty(len(merit))
    better[order] = np.arange(len(merit)) - np.searchsorted(cells[order], cells[order])
    return merit - CROWDING_WEIGHT * np.log1p(better)
