"""Runs pretrained networks with ONNX Runtime, on one thread and with no telemetry."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import onnxruntime

    from tamperlens.api.page import Page

# Generators seldom draw more pixels than the first number, and a camera's larger picture holds little finer detail than
# one of the second.
NATIVE_PIXELS, SHRUNK_PIXELS = 4_400_000, 1_500_000


@cache
def session(weights: Path | bytes) -> onnxruntime.InferenceSession:
    """The session of an ONNX file, or of its bytes. Each process loads it once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Every picture has another shape, so a memory plan per shape would only pile up.
    options.enable_mem_pattern = False
    # An arena would keep each network's largest run for ever. Without one, all share their memory with the arrays.
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


@cache
def weights_hash(*files: Path) -> str:
    """The SHA-256 of some files of weights, for `Analyzer.shipped_model`."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def at_working_size(page: Page) -> np.ndarray:
    """The picture as networks see it, shrunk by a whole factor if it is large. Call it through `page.cached`."""
    import cv2

    if page.width * page.height <= NATIVE_PIXELS:
        return page.rgb
    factor = math.ceil((page.width * page.height / SHRUNK_PIXELS) ** 0.5)
    return cv2.resize(page.rgb, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def in_squares(planes: np.ndarray) -> np.ndarray:
    """From H×W×C bytes to 1×H/2×W/2×4C. A first layer is several times as quick on few pixels with many channels."""
    height, _, channels = planes.shape
    pairs = planes.reshape(height // 2, 2, -1).view(f"V{2 * channels}")
    return pairs.transpose(0, 2, 1).copy().view(planes.dtype)[None]


def tiled(
    run: Callable[[np.ndarray], np.ndarray], picture: np.ndarray, *, cell: int, stride: int, tile: int, overlap: int
) -> np.ndarray:
    """Runs a convolutional network over a picture of any size, tile by tile, which bounds its memory.

    Args:
        run: Takes a piece of the picture, h×w×…, and gives … × h/cell × w/cell. It pads the piece if it must.
        cell: The network answers once for each cell × cell pixels.
        stride: Tiles begin on multiples of this, which is itself a multiple of `cell`.
        tile: The longest side of the part that a tile answers for, about.
        overlap: How far each tile sees beyond that part; a multiple of `stride`.

    Returns:
        … × H/cell × W/cell, rounded up.
    """
    import numpy as np

    def spans(length: int) -> list[tuple[int, int]]:
        count = -(-length // tile)
        step = -(-length // (count * stride)) * stride
        return [(start, min(start + step, length)) for start in range(0, length, step)]

    def answer(top: int, bottom: int, left: int, right: int) -> np.ndarray:
        y, x = max(0, top - overlap), max(0, left - overlap)
        seen = run(picture[y : bottom + overlap, x : right + overlap])
        return seen[..., (top - y) // cell : -(-(bottom - y) // cell), (left - x) // cell : -(-(right - x) // cell)]

    return np.block([[answer(*rows, *columns) for columns in spans(picture.shape[1])] for rows in spans(len(picture))])
