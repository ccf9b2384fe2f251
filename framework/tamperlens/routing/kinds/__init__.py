"""Tells a photograph from a document by what the page shows. card.md describes the network."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    from tamperlens.api.page import Page

VERSION = "1"
NETWORK = Path(__file__).with_name("network.onnx")
SIDE = 192
# Real photographs stray further from the training pictures than real documents do. Chosen among 0, 0.5 and 1
# on the sets in docs/formats.md.
DOCUMENT_FROM = 1.0


def kind_of(page: Page) -> Literal["photo", "document"]:
    """A document is a picture whose subject is a sheet or a card: scanned, photographed or drawn from a PDF."""
    return "document" if page.rendered or page.layers or document_odds(page.rgb) > DOCUMENT_FROM else "photo"


def document_odds(rgb: np.ndarray) -> float:
    """The network's log odds that the picture shows a document."""
    return _session().run(None, {"miniature": miniature(rgb)[None]})[0].item()


def miniature(rgb: np.ndarray) -> np.ndarray:
    """The picture squeezed into a square, from at most nine samples a pixel, so that a large one costs no more."""
    import cv2

    width, height = (SIDE * min(3, -(-length // SIDE)) for length in rgb.shape[1::-1])
    return cv2.resize(cv2.resize(rgb, (width, height)), (SIDE, SIDE), interpolation=cv2.INTER_AREA)


@cache
def _session() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(NETWORK, options, providers=["CPUExecutionProvider"])
