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


@cache
def session(weights: Path | bytes) -> onnxruntime.InferenceSession:
    """The session of an ONNX file, or of its bytes. Each process loads it once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Every picture has another shape, so a memory plan per shape would only pile up.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


@cache
def weights_hash(*files: Path) -> str:
    """The SHA-256 of some files of weights, for `Analyzer.shipped_model`."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def shrunk(rgb: np.ndarray, most_pixels: int) -> np.ndarray:
    """The picture, shrunk by the least whole factor that leaves at most `most_pixels`."""
    import cv2

    factor = math.ceil((rgb.shape[0] * rgb.shape[1] / most_pixels) ** 0.5)
    return rgb if factor == 1 else cv2.resize(rgb, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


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
