"""The unit of all timings: the photo paper's features, written plainly. Their order here is not binding."""

import numpy as np
from scipy.fft import dctn

ZIGZAG = sorted(range(64), key=lambda k: (k // 8 + k % 8, k // 8 if (k // 8 + k % 8) % 2 else k % 8))
YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
BENFORD = np.log10(1 + 1 / np.arange(1, 10))


def yardstick(rgb):
    h, w = rgb.shape[0] // 8, rgb.shape[1] // 8
    features = []
    for plane in np.moveaxis(rgb[: h * 8, : w * 8] @ YCBCR.T, 2, 0):
        modes = dctn(plane.reshape(h, 8, w, 8).swapaxes(1, 2), axes=(2, 3), norm="ortho").reshape(-1, 64).T[ZIGZAG]
        for mode in modes[1:26]:
            mantissa = np.log10(np.abs(mode[np.abs(mode) > 1e-6])) % 1
            digits = np.bincount((10**mantissa).astype(int), minlength=11)[1:10] / max(1, len(mantissa))
            features += [
                np.abs(digits - BENFORD).mean(),
                *np.histogram(mantissa, 10, (0, 1))[0] / max(1, len(mantissa)),
                mode.std(ddof=1),
            ]
        for mode in modes:
            p = np.unique(np.rint(mode), return_counts=True)[1] / len(mode)
            features.append(-(p * np.log2(p)).sum())
    return np.array(features)


def in_paper_order(features: np.ndarray) -> np.ndarray:
    """Rearranges the yardstick's features as `benford_features` gives them."""
    by_channel = features.reshape(3, -1)
    modes = by_channel[:, :300].reshape(3, 25, 12)
    return np.concatenate([modes[..., 0], modes[..., 1:11], modes[..., 11], by_channel[:, 300:]], axis=None)
