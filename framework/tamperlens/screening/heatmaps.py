"""Maps as they are stored: 8-bit PNGs, in which 128 and above marks the suspected region."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

MARKED = 128


def pack(values: np.ndarray, longest: int) -> bytes:
    """A map of values from 0 to 1 as a PNG of at most `longest` pixels a side."""
    levels = cv2.convertScaleAbs(np.asarray(values, np.float32), alpha=255)
    if (scale := longest / max(levels.shape)) < 1:
        size = [max(1, round(side * scale)) for side in levels.shape[::-1]]
        levels = cv2.resize(levels, size, interpolation=cv2.INTER_AREA)
    return png(levels)


def png(levels: np.ndarray) -> bytes:
    return cv2.imencode(".png", levels)[1].tobytes()


def compose(
    layers: Iterable[tuple[bytes, Sequence[int]]], size: tuple[int, int], longest: int | None = None
) -> np.ndarray:
    """Stretches each PNG over its box on a page of `size` (width, height), keeping the highest level."""
    scale = min(1.0, longest / max(size)) if longest else 1.0
    page = np.zeros((max(1, round(size[1] * scale)), max(1, round(size[0] * scale))), np.uint8)
    for data, box in layers:
        x, y = round(box[0] * scale), round(box[1] * scale)
        width, height = max(1, round(box[2] * scale)), max(1, round(box[3] * scale))
        levels = cv2.resize(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE), (width, height))  # type: ignore[arg-type]
        # A PDF's picture may reach past the edges of its page.
        target = page[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
        np.maximum(target, levels[max(-y, 0) :, max(-x, 0) :][: target.shape[0], : target.shape[1]], out=target)
    return page
