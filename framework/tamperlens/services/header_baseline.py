"""The baseline that looks at no pixel. A detector that cannot beat it may only have learnt how a set was saved."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np

from tamperlens.api.page import Page

_FOLDS = 5


def header_features(page: Page) -> np.ndarray:
    """The file's format, the picture's sides and, for a JPEG, its luma and chroma quantisation tables."""
    tables = np.zeros((2, 8, 8))
    if page.jpeg is not None:
        tables[: len(page.jpeg.tables[:2])] = page.jpeg.tables[:2]
    name = page.exhibit.format if page.exhibit else ""
    return np.array([zlib.crc32(name.encode()) % 1000, page.width, page.height, *tables.ravel()])


def header_classifier() -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(class_weight="balanced", random_state=0)


def header_scores(features: np.ndarray, forged: np.ndarray) -> np.ndarray | None:
    """Each file's score from a classifier that did not see it; None if there are too few files of a class."""
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    if min(forged.sum(), (~forged).sum()) < _FOLDS:
        return None
    if (features == features[0]).all():  # The folds' slightly different priors would pass for a signal.
        return np.zeros(len(forged))
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
    return cross_val_predict(header_classifier(), features, forged, cv=folds, method="predict_proba")[:, 1]
