"""What the localiser and the grain network see of a picture, as the bytes that their 8-bit kernels take."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens.toolkit.compiling import compiled

# ImageNet's, over all channels.
MEAN, DEVIATION = 114.5, 57.6
LUMA_AND_CHROMA = ((0.299, 0.587, 0.114), (-0.337, -0.663, 1.0), (1.0, -0.837, -0.163))
LUMA_SHARE = 1 / 32
DETAIL_STEP, DETAIL_ZERO = 0.107, 128
COLOUR, DETAIL = (3, 1 / DEVIATION, 115), (4, DETAIL_STEP, DETAIL_ZERO)
"""Each input's channels, the value of one step, and the byte that stands for 0. The colour is the picture itself."""

_MIX = np.array(LUMA_AND_CHROMA, np.float32)


def detail(rgb: np.ndarray) -> np.ndarray:
    """H×W×4: the high-pass residuals of luma and chroma, and luma itself, all compressed."""
    taps = np.array([1, 2, 1], np.float32)
    soft = cv2.sepFilter2D(rgb, cv2.CV_16S, taps, taps, borderType=cv2.BORDER_REPLICATE)
    planes = np.empty(rgb.shape[:2], "<u4")
    _fill_detail(np.ascontiguousarray(rgb).ravel(), soft.ravel(), planes.ravel())
    return planes[..., None].view(np.uint8)


@compiled(fastmath=True, error_model="numpy")
def _fill_detail(rgb: np.ndarray, soft: np.ndarray, planes: np.ndarray) -> None:
    single = np.float32
    for at in range(len(planes)):
        red, green, blue = single(rgb[3 * at]), single(rgb[3 * at + 1]), single(rgb[3 * at + 2])
        luma = _MIX[0, 0] * red + _MIX[0, 1] * green + _MIX[0, 2] * blue
        packed = _byte((luma - single(MEAN)) * single(LUMA_SHARE))
        red -= single(soft[3 * at]) * single(1 / 16)
        green -= single(soft[3 * at + 1]) * single(1 / 16)
        blue -= single(soft[3 * at + 2]) * single(1 / 16)
        for plane in range(2, -1, -1):
            packed = packed << 8 | _byte(_MIX[plane, 0] * red + _MIX[plane, 1] * green + _MIX[plane, 2] * blue)
        planes[at] = packed


@compiled(fastmath=True, error_model="numpy", inline="always")
def _byte(value: np.float32) -> np.int32:
    """Faint noise and strong edges both matter, so a value is compressed and hardly ever clipped."""
    single = np.float32
    level = value / np.sqrt(abs(value) + single(1)) * single(1 / DETAIL_STEP) + single(DETAIL_ZERO + 0.5)
    return np.int32(min(max(level, single(0)), single(255)))
