"""The selections that people make in an editor, as `uint8` masks from 0 to 255."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from training.photo.handling import log_uniform
from training.photo.sources import Sources

MIN_RIM = 120
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def select(rng: Generator, sources: Sources, rgb: np.ndarray, along_edges: float, largest: float = 1.6) -> np.ndarray:
    """A selection on a square picture, which follows the picture's own edges with the chance `along_edges`."""
    if rng.random() >= along_edges:
        return _draw(rng, sources, len(rgb), largest)
    smooth = cv2.blur(rgb, (3, 3))
    contrast = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, _NEIGHBOURS)

    def fit(mask: np.ndarray) -> float:
        rim = contrast[cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, _NEIGHBOURS) > 0]
        return float(np.log1p(rim.max(1)).mean()) if len(rim) > MIN_RIM else 0

    tries = (_snap(_draw(rng, sources, len(rgb), largest), smooth, rng.uniform(0.15, 0.4)) for _ in range(3))
    return max(tries, key=fit)


def trace(rng: Generator, mask: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """An object's rough outline, often tightened to its true edge."""
    return _snap(mask, cv2.blur(rgb, (2, 2)), rng.uniform(0.03, 0.08)) if rng.random() < 0.35 else mask


def soften(rng: Generator, mask: np.ndarray) -> np.ndarray:
    """The selection's opacity, from 0 to 1: smoothed, a little grown or shrunk, and hard, anti-aliased or feathered."""
    radius = log_uniform(rng, 0.7, 2)
    blurred = cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), radius)
    # Near the edge, the blurred mask rises by 0.4 / radius per pixel, which gives a distance finer than a pixel.
    inside = (blurred - rng.uniform(0.4, 0.85)) * radius / 0.4
    edge = rng.random()
    if edge < 0.14:
        return (inside > 0).astype(np.float32)
    alpha: np.ndarray = np.clip(0.5 + inside / rng.uniform(0.8, 1.5), 0, 1) * (blurred > 0.05)
    alpha[blurred > 0.98] = 1
    if edge > 0.7:
        alpha = cv2.GaussianBlur(alpha, (0, 0), log_uniform(rng, 0.5, 3))
    return _brushed_out(rng, alpha) if rng.random() < 0.18 else alpha


def _brushed_out(rng: Generator, alpha: np.ndarray) -> np.ndarray:
    """Part of the edge faded with a wide, soft eraser, as at the neck of a pasted head."""
    faded = np.clip(2 * cv2.stackBlur(alpha, (2 * int(rng.integers(5, 20)) + 1,) * 2) - 1, 0, 1)
    where = cv2.resize(rng.normal(0.5, 2, (3, 3)).astype(np.float32), alpha.shape).clip(0, 1)
    return alpha * (1 - where + where * faded)


def _draw(rng: Generator, sources: Sources, side: int, largest: float) -> np.ndarray:
    """A shape drawn without regard to the picture, at most `largest` times its side across."""
    size = side * log_uniform(rng, 0.27, largest)
    tool = rng.choice(("outline", "lasso", "polygon", "rectangle", "ellipse"), p=(0.4, 0.22, 0.13, 0.14, 0.11))
    if tool == "outline":
        outline = sources.outlines[rng.integers(len(sources.outlines))].mask
        contour = max(cv2.findContours(outline, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_TC89_L1)[0], key=len)
        points = (contour[:, 0] - np.array(outline.shape[::-1]) / 2) / max(outline.shape) * 1.3
    else:
        points = _figure(rng, str(tool)) * (1, rng.uniform(0.45, 1))
    if rng.random() < (0.2 if tool == "rectangle" else 0.6):
        angle = rng.uniform(0, 2 * np.pi)
        points = points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    # A selection larger than the picture lies off centre, so that its edge shows.
    reach = 0.35 * side if size < side else 0.5 * size
    points = points * size + side / 2 + rng.uniform(-reach, reach, 2)
    return cv2.fillPoly(np.zeros((side, side), np.uint8), [points.round().astype(np.int32)], 255)


def _figure(rng: Generator, tool: str) -> np.ndarray:
    """The corners of a figure about one unit across."""
    if tool == "rectangle":
        return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
    corners = rng.integers(3, 8) if tool == "polygon" else 64
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    radii = np.full(corners, 0.5)
    if tool == "polygon":
        angles, radii = angles + rng.uniform(-0.3, 0.3, corners), rng.uniform(0.4, 0.7, corners)
    elif tool == "lasso":
        waves = np.arange(2, 20)[:, None]
        heights = rng.normal(0, 0.35, waves.shape) / waves ** rng.uniform(1, 1.8)
        radii *= np.exp((heights * np.sin(waves * angles + rng.uniform(0, 7, waves.shape))).sum(0))
    return np.stack([np.cos(angles), np.sin(angles)], 1) * radii[:, None]


def _snap(mask: np.ndarray, rgb: np.ndarray, freedom: float) -> np.ndarray:
    """Pulls a selection to the picture's edges as a magnetic lasso does, within a band of `freedom` times its size."""
    band = np.ones((int(cv2.countNonZero(mask) ** 0.5 * freedom) | 1,) * 2, np.uint8)
    markers = (cv2.dilate(mask, band) == 0) + 2 * (cv2.erode(mask, band) > 0).astype(np.int32)
    if markers.max() < 2:
        return mask
    # The watershed overwrites the outermost pixels.
    padded = [cv2.copyMakeBorder(part, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for part in (rgb, markers)]
    inside = cv2.watershed(*padded)[1:-1, 1:-1] == 2
    return cv2.medianBlur(inside.astype(np.uint8) * np.uint8(255), 5)
