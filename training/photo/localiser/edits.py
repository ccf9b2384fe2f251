"""Makes training examples: a splice, a clone, a removal or no edit at all, handled alike afterwards."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from training.photo.handling import capture, log_uniform, publish, resize
from training.photo.selections import select, soften, trace
from training.photo.sources import Sources

# Room around the canvas from which a clone is taken; a multiple of 16, which keeps the JPEG grid in place.
MARGIN = 32
CANVAS = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
# An edit that changes its pixels by fewer grey levels than this (white on white) cannot be learned, and is redrawn.
MIN_CHANGE = 3
MIN_AREA = 350


class Example(NamedTuple):
    """A square `uint8` picture, and a mask from 0 to 1 of what was edited on it."""

    rgb: np.ndarray
    mask: np.ndarray


def example(rng: Generator, sources: Sources, side: int, edited: bool) -> Example:
    """A random example, `side` pixels large."""
    canvas = side if rng.random() < 0.75 else int(side * log_uniform(rng, 0.6, 1.8))
    while True:
        scene = capture(rng, sources.scene(rng, canvas + 2 * MARGIN).view(rng, canvas + 2 * MARGIN))
        host = rgb = scene[CANVAS].copy()
        opacity = np.zeros((canvas, canvas), np.float32)
        if not edited:
            return Example(*publish(rng, host, opacity, side))
        for _ in range(1 + (rng.random() < 0.15)):
            edit = (_splice, _clone, _remove, _retouch)[rng.choice(4, p=(0.72, 0.15, 0.07, 0.06))]
            layer, selection = edit(rng, sources, scene)
            alpha = soften(rng, selection)
            if edit is _splice and rng.random() < 0.1:
                rgb = _shadowed(rng, rgb, alpha)
            rgb, opacity = cv2.blendLinear(layer, rgb, alpha, 1 - alpha), np.maximum(opacity, alpha)
        mask = (opacity > 0.4).astype(np.uint8)
        area = cv2.countNonZero(mask)
        if MIN_AREA < area < 0.7 * mask.size and np.mean(cv2.mean(cv2.absdiff(rgb, host), mask)[:3]) > MIN_CHANGE:
            return Example(*publish(rng, rgb, mask.astype(np.float32), side))


def _splice(rng: Generator, sources: Sources, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A layer from another photograph with another history, and the selection to paste."""
    host = scene[CANVAS]
    size = len(host) if rng.random() < 0.65 else int(len(host) * log_uniform(rng, 0.3, 0.9))
    native = size if rng.random() < 0.35 else int(size * log_uniform(rng, 0.6, 1.9))
    if size < len(host) or rng.random() < 0.5:
        donor, outline = sources.object_view(rng, native)
    else:
        donor, outline = sources.square(rng, native).view(rng, native), None
    # The donor's block grid seldom lands on the host's.
    y, x = rng.integers(8, size=2)
    layer = resize(rng, capture(rng, cv2.copyMakeBorder(donor, y, 0, x, 0, cv2.BORDER_REFLECT))[y:, x:], size)
    if outline is None:
        layer = _turn(rng, layer) if rng.random() < 0.15 else layer
        mask = select(rng, sources, layer, along_edges=0.3)
    else:
        mask = trace(rng, cv2.resize(outline, (size, size), interpolation=cv2.INTER_NEAREST_EXACT), layer)
        spare = len(host) - size
        top, left = rng.integers(spare + 1, size=2)
        layer = cv2.copyMakeBorder(layer, top, spare - top, left, spare - left, cv2.BORDER_REFLECT)
        mask = np.pad(mask, ((top, spare - top), (left, spare - left)))
    return _matched(rng, layer, host, mask) if rng.random() < 0.5 else layer, mask


def _matched(rng: Generator, layer: np.ndarray, host: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The layer with its colour and contrast moved towards those of the place where it goes."""
    (own_mean, own_spread), (mean, spread) = cv2.meanStdDev(layer, mask=mask), cv2.meanStdDev(host, mask=mask)
    share = rng.uniform(0.2, 0.9)
    gain = np.clip((spread.mean() + 10) / (own_spread.mean() + 10), 0.5, 1.5) ** (share * rng.random())
    offsets = own_mean + share * (mean - own_mean) - gain * own_mean
    return cv2.transform(layer, np.hstack([gain * np.eye(3), offsets]))


def _shadowed(rng: Generator, rgb: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """The picture with a soft shadow painted beside what is about to be pasted."""
    moved = cv2.warpAffine(alpha, np.array([(1, 0, rng.normal(0, 5)), (0, 1, rng.uniform(0, 10))]), alpha.shape)
    shade = cv2.stackBlur(moved, (2 * int(rng.integers(3, 15)) + 1,) * 2) * rng.uniform(0.2, 0.6)
    return cv2.blendLinear(np.zeros_like(rgb), rgb, shade, 1 - shade)


def _clone(rng: Generator, sources: Sources, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A layer from elsewhere in the same photograph, and the selection to paste."""
    layer = _elsewhere(rng, scene)
    return layer, select(rng, sources, layer, along_edges=0.35, largest=1)


def _remove(rng: Generator, sources: Sources, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A selection inpainted from its surroundings, mostly with texture from nearby, as a healing brush does."""
    host = scene[CANVAS]
    mask = select(rng, sources, host, along_edges=0, largest=0.6)
    small, hole = (cv2.resize(part, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA) for part in (host, mask))
    layer = cv2.resize(cv2.inpaint(small, hole, 2, int(rng.integers(2))), mask.shape, interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.65:
        texture = _elsewhere(rng, scene)
        detail = cv2.subtract(texture, cv2.GaussianBlur(texture, (0, 0), rng.uniform(2, 5)), dtype=cv2.CV_16S)
        layer = cv2.add(layer, detail, dtype=cv2.CV_8U)
    return layer, mask


def _retouch(rng: Generator, sources: Sources, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same content, slightly warped: the scene still makes sense, so only traces in the pixels can tell."""
    matrix = cv2.getRotationMatrix2D((len(scene) / 2,) * 2, rng.normal(0, 2), log_uniform(rng, 0.95, 1.12))
    flags = cv2.INTER_CUBIC if rng.random() < 0.5 else cv2.INTER_LINEAR
    layer = cv2.warpAffine(scene, matrix, scene.shape[:2], flags=flags)[CANVAS].copy()
    return layer, select(rng, sources, layer, along_edges=0.3, largest=1)


def _elsewhere(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """The canvas's worth of the scene, moved and perhaps mirrored or turned."""
    canvas = len(scene[CANVAS])
    if rng.random() < 0.3:
        scene = cv2.flip(scene, int(rng.choice((1, 1, 0, -1))))
    if rng.random() < 0.3:
        scene = _turn(rng, scene)
    y, x = MARGIN + rng.permutation([rng.integers(MARGIN // 2, MARGIN), rng.integers(MARGIN)]) * rng.choice((-1, 1), 2)
    return scene[y : y + canvas, x : x + canvas].copy()


def _turn(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """A free transform: some rotation and scaling."""
    side = len(rgb)
    matrix = cv2.getRotationMatrix2D((side / 2, side / 2), rng.normal(0, 20), log_uniform(rng, 0.8, 1.6))
    flags = cv2.INTER_CUBIC if rng.random() < 0.6 else cv2.INTER_LINEAR
    return cv2.warpAffine(rgb, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT)
