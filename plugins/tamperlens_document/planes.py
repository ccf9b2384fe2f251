"""What the network is shown."""

import cv2
import numpy as np

PLANES = 5
STRIDE = 8  # pixels to a cell of the network's answer
MULTIPLE = 32  # the sides of its input are multiples of this

# Differences of a level or two betray a patch, and those of a hundred are ink: a logarithm shows both.
_COMPRESSED = np.arcsinh(np.arange(-128, 128) / 1.5) / 2.5
# For each plane, the number that the network sees for each level.
SCALES = np.array([1.6 - np.arange(256) * 2 / 255, *[_COMPRESSED] * (PLANES - 1)], np.float32)
# The 8-bit network takes those numbers in steps of this size from ZERO.
STEP, ZERO = float(np.abs(SCALES).max()) / 127, 128
_BYTES = np.rint(SCALES / STEP + ZERO).astype(np.uint8)


def planes_of(rgb: np.ndarray) -> list[np.ndarray]:
    """`uint8` levels: luma, its fine detail, and how luma and each chroma differ from the paper nearby."""
    height, width = rgb.shape[:2]
    colour = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
    paper = cv2.medianBlur(np.ascontiguousarray(colour[4::8, 4::8]), 7)
    paper = cv2.resize(paper, (width, height), interpolation=cv2.INTER_LINEAR)
    luma = cv2.extractChannel(colour, 0)
    detail = cv2.addWeighted(luma, 1, cv2.blur(luma, (3, 3)), -1, 128)
    return [luma, detail, *cv2.split(cv2.addWeighted(colour, 1, paper, -1, 128))]


def bytes_of(rgb: np.ndarray) -> np.ndarray:
    """The planes as the 8-bit network takes them, H × W × PLANES."""
    return cv2.merge([cv2.LUT(level, table) for level, table in zip(planes_of(rgb), _BYTES, strict=True)])
