"""What a picture shows, as features of an ImageNet network, and small classifiers on them. card.md has the details."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tamperlens.toolkit.networks import session

if TYPE_CHECKING:
    from tamperlens.api.page import Page

BODY = Path(__file__).with_name("body.onnx")
SIDE = 192
_MARGIN = 0.24  # the share of each side that the second miniature leaves out
_SAMPLES_PER_PIXEL = 3  # of a miniature, in each direction


def log_odds(page: Page, head: Path) -> float:
    """What a classifier that `training.router.head` saved says of a page. All of them share one run of the body."""
    weights = _loaded(head)
    hidden = np.maximum(weights["first"] @ page.cached(_features_of) + weights["first_bias"], 0)
    return (weights["second"] @ hidden + weights["second_bias"]).item()


def miniatures(rgb: np.ndarray) -> np.ndarray:
    """The whole picture and its middle, 2 × SIDE × SIDE × 3. In the whole, a card is lost among what lies around it."""
    top, left = (int(length * _MARGIN) for length in rgb.shape[:2])
    return np.stack([_miniature(rgb), _miniature(rgb[top : len(rgb) - top, left : rgb.shape[1] - left])])


def features(views: np.ndarray) -> np.ndarray:
    """The body's 1,152 features of a picture's `miniatures`."""
    return session(BODY).run(None, {"miniatures": views})[0][0]


def _features_of(page: Page) -> np.ndarray:
    return features(miniatures(page.rgb))


def _miniature(rgb: np.ndarray) -> np.ndarray:
    """The picture squeezed into a square. Only some of a large one's pixels are sampled, so that it costs no more."""
    import cv2

    width, height = (SIDE * min(_SAMPLES_PER_PIXEL, -(-length // SIDE)) for length in rgb.shape[1::-1])
    return cv2.resize(cv2.resize(rgb, (width, height)), (SIDE, SIDE), interpolation=cv2.INTER_AREA)


@cache
def _loaded(head: Path) -> dict[str, np.ndarray]:
    with np.load(head) as weights:
        return dict(weights)
