"""Recovers the quantisation steps of an earlier JPEG save from the comb that they leave in a coefficient's histogram.

The model follows Bianchi and Piva's for aligned double compression, with a mixture of Gaussians as the envelope.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

# Quantised magnitudes from here up are too rare to judge, and share one last bin that counts for nothing.
BINS = 48
# The Gaussians' deviations, in coefficient units: from a clear sky to foliage.
SCALES = 0.5 * 1.6 ** np.arange(13)
# Steps beyond this leave too few coefficients above zero.
MAX_STEP = 40
# How far coefficients stray between two saves: by rounding to pixels alone, or by further saves in between.
BLURS = (0.45, 1.0, 2.0)
# The share of coefficients allowed to follow no comb, which bounds what a single one can prove.
STRAYS = 0.05
# A comb must gain this many nats over a single save, and explain this share of the histogram's unevenness.
MIN_GAIN, MIN_EXPLAINED = 10.0, 0.5

_CANDIDATES = [(step, blur) for step in range(2, MAX_STEP + 1) for blur in BLURS if step >= 3.5 * blur]
_STEPS, _BLURS = (np.array(column) for column in zip(*_CANDIDATES, strict=True))


@dataclass(frozen=True)
class Comb:
    """What an earlier save did to one DCT mode.

    Attributes:
        step: The earlier quantisation step.
        support: Per quantised magnitude, the log-likelihood ratio of two saves against one.
        with_comb: Per entry of `SCALES`, the mean support from content of that scale that was saved twice.
        without_comb: The same for content that was saved only the last time.
    """

    step: int
    support: np.ndarray
    with_comb: np.ndarray
    without_comb: np.ndarray


def find_comb(histogram: np.ndarray, last_step: int) -> Comb | None:
    """The comb in a histogram of quantised magnitudes (`BINS` + 1 counts), or None if one save explains it."""
    counts = histogram[1:BINS].astype(np.float64)
    if counts.sum() < 4 * MIN_GAIN:
        return None
    once, twice = _chances(last_step)
    weights = _envelope(counts, once)
    single = _among_nonzero(weights @ once)
    gains = (
        np.log(STRAYS + (1 - STRAYS) * _among_nonzero(weights.astype(np.float32) @ twice) / single.astype(np.float32))
        @ counts
    )
    # A much coarser last save leaves nothing of a fine comb.
    gains[last_step > 3 * _STEPS] = 0
    best = int(gains.argmax())
    seen = counts > 0
    # Chance alone gives half a nat of unevenness per bin.
    unevenness = counts[seen] @ np.log(counts[seen] / counts.sum() / single[seen]) - seen.sum() / 2
    if gains[best] < max(MIN_GAIN, MIN_EXPLAINED * unevenness):
        return None
    step, blur = _CANDIDATES[best]
    # A histogram that ends before its first tooth is merely narrow.
    if histogram[max(1, round((step - blur) / last_step)) :].sum() < 3 * MIN_GAIN:
        return None
    weights = _envelope(counts, (1 - STRAYS) * twice[best] + STRAYS * once)
    ratio = _among_nonzero(weights @ twice[best]) / _among_nonzero(weights @ once)
    support = np.pad(np.log(STRAYS + (1 - STRAYS) * ratio), 1)
    # Magnitudes this small are rounding noise, whatever the block's history.
    support[: 1 + int(1.5 * blur + 0.5) // last_step] = 0
    return Comb(step, support, twice[best] @ support[:BINS], once @ support[:BINS])


def _among_nonzero(chances: np.ndarray) -> np.ndarray:
    nonzero = chances[..., 1:] + 1e-12
    return nonzero / nonzero.sum(-1, keepdims=True)


def _envelope(counts: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The mixture weights of `SCALES` that best explain the counts of non-zero magnitudes, by EM."""
    shapes = _among_nonzero(chances)
    weights = np.ones(len(SCALES))
    for _ in range(20):
        weights *= shapes.dot(counts / weights.dot(shapes))
    weights /= chances[:, 1:].sum(1) + 1e-3
    return weights / weights.sum()


@lru_cache(maxsize=64)
def _chances(last_step: int) -> tuple[np.ndarray, np.ndarray]:
    """Each magnitude's chance after one save (scales × bins) and after two (candidates × scales × bins)."""
    edges = (np.arange(BINS + 1) - 0.5) * last_step
    # Only the few teeth beside an edge can stray across it.
    steps = np.arange(MAX_STEP + 1).clip(1)[:, None, None]
    teeth = np.rint(edges[1:, None] / steps) + np.arange(-2, 4)
    bounds = _beyond((teeth - 0.5) * steps)
    crossing = _exceeds((edges[1:, None] - teeth[..., :-1] * steps)[_STEPS] / _BLURS[:, None, None])
    beyond = bounds[..., -1][:, _STEPS] - np.einsum("scbt,cbt->scb", np.diff(bounds)[:, _STEPS], crossing)
    twice = -np.diff(2 * beyond.swapaxes(0, 1), prepend=1)
    return -np.diff(2 * _beyond(edges.clip(0))), twice.clip(0).astype(np.float32, order="C")


def _beyond(values: np.ndarray) -> np.ndarray:
    """The chance that a Gaussian of each of `SCALES` exceeds each value."""
    return _exceeds(np.multiply.outer(1 / SCALES, values))


def _exceeds(z: np.ndarray) -> np.ndarray:
    """The normal distribution's upper tail, to three decimals; SciPy would take longer to import than this to run."""
    return 0.5 - 0.5 * np.tanh(z * (0.7978846 + 0.0356774 * z * z))
