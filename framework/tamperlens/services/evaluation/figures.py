"""Detection figures, each with a 95% confidence interval."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

_RESAMPLES, _BATCH = 1000, 50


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
    return _bootstrapped(np.mean, values)


def auc(authentic: np.ndarray, forged: np.ndarray) -> Figure | None:
    """The chance that a forgery outscores an authentic file, ties counting half; each class is resampled alone."""
    return _bootstrapped(_area, authentic, forged)


def roc(authentic: np.ndarray, forged: np.ndarray) -> list[tuple[float, float]]:
    """The false-alarm rate and the share caught at each threshold, from the strictest."""
    from sklearn.metrics import roc_curve

    if not len(authentic) or not len(forged):
        return []
    labels = np.repeat([False, True], [len(authentic), len(forged)])
    alarms, caught, _ = roc_curve(labels, np.concatenate([authentic, forged]), drop_intermediate=False)
    return list(zip(alarms.tolist(), caught.tolist(), strict=True))


def pixel_f1(marked: np.ndarray, edited: np.ndarray) -> float:
    """The F1 of one boolean map against another of the same shape."""
    return float(2 * (marked & edited).sum() / max(1, marked.sum() + edited.sum()))


def _area(authentic: np.ndarray, forged: np.ndarray, axis: int = -1) -> np.ndarray:
    wins = stats.mannwhitneyu(forged, authentic, axis=axis, method="asymptotic").statistic
    return wins / (authentic.shape[axis] * forged.shape[axis])


def _bootstrapped(statistic: Callable[..., np.ndarray], *samples: np.ndarray) -> Figure | None:
    if not all(map(len, samples)):
        return None
    # SciPy refuses a sample of one value. Two copies of it resample to the same statistic.
    doubled = [np.repeat(sample, 2) if len(sample) == 1 else sample for sample in samples]
    low, high = stats.bootstrap(
        doubled, statistic, n_resamples=_RESAMPLES, batch=_BATCH, method="percentile", random_state=0
    ).confidence_interval
    return Figure(float(statistic(*samples)), float(low), float(high), sum(map(len, samples)))
