"""Tells a photograph from a document by what the page shows. card.md describes the network."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tamperlens.toolkit.networks import session

if TYPE_CHECKING:
    import numpy as np

    from tamperlens.api.page import Page

VERSION = "2"
NETWORK = Path(__file__).with_name("network.onnx")
SIDE = 192
# In log odds, chosen on the sets in docs/formats.md. The middle is above 0 because real photographs stray further
# from the training pictures than real documents do.
UNSURE_FROM, DOCUMENT_FROM, SURE_FROM = -1.0, 1.0, 2.5
_SAMPLES_PER_PIXEL = 3  # of the miniature, in each direction


def kind_of(page: Page) -> Literal["photo", "document"]:
    """A document is a picture whose subject is a sheet, a card or an app's screen: scanned, photographed or drawn."""
    return "document" if page.cached(document_log_odds) > DOCUMENT_FROM else "photo"


def other_kinds(page: Page) -> list[str]:
    """The kind that the page may be instead, if the network is unsure."""
    if not UNSURE_FROM < page.cached(document_log_odds) < SURE_FROM:
        return []
    return ["photo" if kind_of(page) == "document" else "document"]


def document_log_odds(page: Page) -> float:
    if page.rendered or page.layers:
        return math.inf
    return session(NETWORK).run(None, {"miniature": miniature(page.rgb)[None]})[0].item()


def miniature(rgb: np.ndarray) -> np.ndarray:
    """The picture squeezed into a square. Only some of a large one's pixels are sampled, so that it costs no more."""
    import cv2

    width, height = (SIDE * min(_SAMPLES_PER_PIXEL, -(-length // SIDE)) for length in rgb.shape[1::-1])
    return cv2.resize(cv2.resize(rgb, (width, height)), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
