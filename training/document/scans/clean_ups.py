"""What the software of scanners, phones and archives does to honest pages. Each leaves traces that resemble an edit."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from training.document.synthetic.artwork import BLACK, ink_colour, pick


def cleaned_up(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    """The picture after none, one or several of them."""
    for clean_up, chance in _CHANCES.items():
        if rng.random() < chance:
            rgb = clean_up(rgb, rng)
    return rgb


def _denoised(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    """Faint detail is dropped, and strong detail kept or raised."""
    soft, faint = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(1, 2)), rng.uniform(2, 10)
    steps = np.arange(-128, 128)
    kept = np.where(np.abs(steps) > faint, steps * rng.uniform(1, 1.6), steps * rng.uniform(0, 0.3))
    detail = cv2.LUT(cv2.addWeighted(rgb, 1, soft, -1, 128), (kept + 128.5).clip(0, 255).astype(np.uint8))
    return cv2.addWeighted(soft, 1, detail, 1, -128)


def _flattened(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    """Tones near the paper's become one tone, and lighter ones perhaps white."""
    levels, paper = np.arange(256), np.quantile(rgb[::8, ::8, 1], rng.uniform(0.5, 0.95))
    curve = np.where(levels > paper - rng.uniform(3, 25), pick(rng, [paper, paper, 255]), levels)
    return cv2.LUT(rgb, np.where(levels > paper + pick(rng, [0, 1, 3, 255]), 255, curve).astype(np.uint8))


def _background_removed(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    """Paper keeps its texture only near ink, as in a layered PDF."""
    paper = np.quantile(rgb[::8, ::8], 0.7, (0, 1))
    ink = (rgb[..., 1] < paper[1] - rng.uniform(15, 60)).view(np.uint8)
    near = cv2.dilate(ink, np.ones((int(rng.integers(1, 8)),) * 2, np.uint8))
    ground = cv2.blur(cv2.dilate(rgb, np.ones((9, 9), np.uint8)), (9, 9)) if rng.random() < 0.5 else 255
    return np.where(near[..., None], rgb, ground)


def _posterised(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    step = pick(rng, [4, 8, 17, 17, 51])
    return cv2.LUT(rgb, (np.rint(np.arange(256) / step) * step).clip(0, 255).astype(np.uint8))


def _toned(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    curve = 255 * rng.uniform(0.85, 1.1) * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.5, 0.7))
    return cv2.LUT(rgb, np.rint(curve).clip(0, 255).astype(np.uint8))


def _straightened(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    """Turned a little, and perhaps enlarged from a coarser scan."""
    size = rgb.shape[1], len(rgb)
    way = pick(rng, [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC])
    if rng.random() < 0.4:
        by = rng.uniform(0.45, 0.9)
        return cv2.resize(cv2.resize(rgb, None, None, by, by, cv2.INTER_AREA), size, interpolation=way)
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.normal(0, 0.3), 1)
    return cv2.warpAffine(rgb, turn, size, flags=way, borderMode=cv2.BORDER_REFLECT)


def _margin_painted(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    """The scan was laid on a larger sheet, or its edge or a punched hole was painted out."""
    rgb, colour = rgb.copy(), pick(rng, [0, 255, 255, 255, int(np.median(rgb[::8, ::8]))])
    if rng.random() < 0.2:
        return cv2.circle(rgb, rng.integers(len(rgb), size=2).tolist(), int(rng.integers(18, 40)), (colour,) * 3, -1)
    for side in rng.integers(4, size=2):
        np.rot90(rgb, side)[: rng.integers(10, 70)] = colour
    return rgb


def underlined(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    """A clerk's line, drawn with a mouse. It changes no writing."""
    xs = rng.integers(len(rgb) // 2) + np.linspace(0, rng.uniform(90, 260), 8)
    line = np.column_stack([xs, rng.integers(len(rgb)) + rng.normal(0, 2.5, 8).cumsum()]).astype(np.int32)
    colour = pick(rng, [BLACK, BLACK, ink_colour(rng)])
    return cv2.polylines(rgb.copy(), [line], False, colour, int(rng.integers(1, 4)), cv2.LINE_AA)


_CHANCES = {
    _denoised: 0.12,
    _flattened: 0.12,
    _background_removed: 0.04,
    _toned: 0.15,
    _straightened: 0.12,
    _posterised: 0.03,
    _margin_painted: 0.05,
}
