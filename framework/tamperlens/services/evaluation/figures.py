"""Detection figures, each with a 95% confidence interval."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import stats

_RESAMPLES = 1000


@dataclass(frozen=True)
class Figure:
    """A value from `count` files, and its interval."""

    value: float
    low: float
    high: float
    count: int


def rate(hits: np.ndarray) -> Figure | None:
    """A share, with Wilson's interval."""
    if not len(hits):
        return None
    low, high = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return Figure(float(hits.mean()), float(low), float(high), len(hits))


def mean(values: np.ndarray) -> Figure | None:
    """A mean, with a bootstrap interval."""
    if not len(values):
        return None
    random = np.random.default_rng(0)
    means = [random.choice(values, len(values)).mean() for _ in range(_RESAMPLES)]
    return _figure(values.mean(), means, len(values))


def auc(authentic: np.ndarray, forged: np.ndarray) -> Figure | None:
    """The chance that a forgery outscores an authentic file, ties counting half; each class is resampled alone."""
    if not len(authentic) or not len(forged):
        return None
    random = np.random.default_rng(0)
    areas = [_area(*(random.choice(scores, len(scores)) for scores in (authentic, forged))) for _ in range(_RESAMPLES)]
    return _figure(_area(authentic, forged), areas, len(authentic) + len(forged))


def roc(authentic: np.ndarray, forged: np.ndarray) -> list[tuple[float, float]]:
    """The false-alarm rate and the share caught at each threshold, from the strictest."""
    if not len(authentic) or not len(forged):
        return []
    thresholds = np.unique(np.concatenate([authentic, forged]))[::-1]
    alarms, caught = (1 - np.searchsorted(np.sort(s), thresholds) / len(s) for s in (authentic, forged))
    return [(0.0, 0.0), *zip(alarms.tolist(), caught.tolist(), strict=True)]


def pixel_f1(marked: np.ndarray, edited: np.ndarray) -> float:
    return float(2 * (marked & edited).sum() / max(1, marked.sum() + edited.sum()))


def _area(authentic: np.ndarray, forged: np.ndarray) -> float:
    ordered = np.sort(authentic)
    beaten = np.searchsorted(ordered, forged, "left") + np.searchsorted(ordered, forged, "right")
    return float(beaten.mean() / 2 / len(authentic))


def _figure(value: float, resampled: list[float], count: int) -> Figure:
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Figure(float(value), float(low), float(high), count)
