"""Generated pages: ordinary ones, and the odd ones on which analyzers tend to break."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from tamperlens.api.page import Exhibit, Page


def sample_page(kind: str = "photo", seed: int = 0, *, edited: bool = False) -> Page:
    """A JPEG page of a document, or else of clouds of colour. `edited` pastes a part of it elsewhere."""
    random = np.random.default_rng(seed)
    pixels = _document(random) if kind == "document" else _photo(random)
    rgb = np.clip(pixels + random.normal(0, 2.5, pixels.shape), 0, 255).astype(np.uint8)
    if edited:
        rgb[163:243, 221:341] = rgb[40:120, 40:160]
    return Page(rgb, kind=kind).resaved(75 if edited else 92)


def odd_pages(kind: str) -> Iterator[tuple[str, Page]]:
    """Pages with a description of each; none has an exhibit, and only some a JPEG."""
    random = np.random.default_rng(0)
    for height, width in ((1, 1), (7, 5), (16, 16), (3, 2000), (2000, 3), (257, 331)):
        page = Page(random.integers(0, 256, (height, width, 3), np.uint8), kind=kind)
        yield f"{width}×{height} pixels of noise", page
        yield f"a JPEG of {width}×{height} pixels of noise", page.resaved(80)
    for name, level in (("black", 0), ("white", 255)):
        yield f"a {name} page", Page(np.full((300, 400, 3), level, np.uint8), kind=kind)
    squares = (np.indices((320, 320)) // 8).sum(0) % 2 * 255
    yield "a chequerboard", Page(np.dstack([squares.astype(np.uint8)] * 3), kind=kind)


@contextmanager
def in_a_file(page: Page) -> Iterator[Page]:
    """A copy of a page, with an exhibit: a temporary JPEG if the page is one, or else a PNG."""
    with TemporaryDirectory(prefix="tamperlens-") as folder:
        path = Path(folder, "sample")
        path.write_bytes(page.jpeg.data if page.jpeg else cv2.imencode(".png", page.rgb[..., ::-1])[1].tobytes())
        stored = copy(page)
        stored.exhibit = Exhibit(path, "jpeg" if page.jpeg else "png", pages=lambda: [stored])
        yield stored


def _photo(random: np.random.Generator) -> np.ndarray:
    scales = (4, 16, 48, 128)
    layers = [
        cv2.resize(random.normal(0, 1, (n * 3 // 4, n, 3)), (384, 288), interpolation=cv2.INTER_CUBIC) for n in scales
    ]
    return 120 + np.tensordot(70 / np.power(scales, 0.4), np.array(layers), 1)


def _document(random: np.random.Generator) -> np.ndarray:
    paper = np.full((640, 480, 3), 236, np.uint8)
    cv2.putText(paper, "SAMPLE RECEIPT", (90, 60), cv2.FONT_HERSHEY_SIMPLEX, 1.0, (30, 30, 30), 2, cv2.LINE_AA)
    for row, item in enumerate(("Paper", "Pencils", "Ink", "Folders", "Stamps", "Tape", "Labels", "Glue", "Total")):
        for x, words in ((40, item), (220, f"x {random.integers(1, 20)}"), (340, f"{random.uniform(1, 99):.2f}")):
            cv2.putText(paper, words, (x, 130 + 50 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (45, 45, 45), 1, cv2.LINE_AA)
    return cv2.GaussianBlur(paper, (0, 0), 0.7).astype(float)
