"""Lays a flat thing in a scene, lights it, and shrinks the picture to what the network sees."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from tamperlens.toolkit.subject import miniatures
from training.document.synthetic.artwork import pick

SIDE = 512  # sources are kept this small, which is still more than the network sees
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_SKINS = ((236, 196, 170), (214, 160, 125), (170, 115, 80), (105, 68, 48))


def shrunk(rgb: np.ndarray) -> np.ndarray:
    scale = SIDE / np.sqrt(rgb.shape[0] * rgb.shape[1])
    return cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def part_of(rng: Generator, pictures: Sequence[np.ndarray], least: float) -> np.ndarray:
    """A random part of a random picture, with at least about this share of its sides."""
    rgb = pick(rng, pictures)
    high, wide = np.array(rgb.shape[:2]) * rng.uniform(least, 1) * rng.uniform(0.9, 1, 2)
    y, x = rng.integers(rgb.shape[0] - int(high) + 1), rng.integers(rgb.shape[1] - int(wide) + 1)
    return rgb[y : y + int(high), x : x + int(wide)]


def table(rng: Generator, photos: Sequence[np.ndarray], clutter: float) -> np.ndarray:
    """A square background, from one plain colour at a `clutter` of 0 to a part of a photograph at 1."""
    scene = cv2.resize(part_of(rng, photos, 0.05 if rng.random() < 0.35 else 0.8), (SIDE, SIDE))
    return cv2.addWeighted(scene, clutter, np.full_like(scene, cv2.mean(scene)[:3]), 1 - clutter, 0)


def laid_on(rng: Generator, thing: np.ndarray, scene: np.ndarray, shares: np.ndarray, hand: bool = False) -> np.ndarray:
    """The thing in perspective, over these `shares` of the scene's width and height, perhaps held in a hand."""
    looseness = rng.choice([0.1, 0.5, 1])
    angle = rng.normal(0, 0.17 * looseness)
    corners = (_SQUARE - 0.5 + rng.normal(0, 0.04 * looseness, (4, 2))) * shares
    corners = corners @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    corners = (corners + 0.5 + rng.normal(0, 0.02 + 0.15 * np.maximum(0, 1 - shares))) * SIDE
    skin, grip = np.array(pick(rng, _SKINS)) * rng.uniform(0.75, 1.05), corners[[0, 3]].mean(axis=0)
    if hand:
        for finger in range(4):
            _draw_finger(scene, np.add(grip, (-50, 130)), corners[3] + (corners[2] - corners[3]) * finger / 4, skin, 60)
        _draw_finger(scene, np.add(grip, (-160, 330)), np.add(grip, (-40, 120)), skin, 130)
    warp = cv2.getPerspectiveTransform((_SQUARE * thing.shape[1::-1]).astype(np.float32), corners.astype(np.float32))
    scene = cv2.warpPerspective(thing, warp, (SIDE, SIDE), scene, borderMode=cv2.BORDER_TRANSPARENT)
    if hand:
        _draw_finger(scene, np.add(grip, (-60, 110)), grip + rng.uniform(0, 30, 2), skin, 44)
    return scene


def _draw_finger(scene: np.ndarray, base: np.ndarray, tip: np.ndarray, skin: np.ndarray, width: int) -> None:
    for share in np.linspace(1, 0.2, 6):  # lighter towards its middle, so that it looks round
        colour = (skin * (1.05 - 0.3 * share**2)).tolist()
        cv2.line(scene, base.astype(int).tolist(), tip.astype(int).tolist(), colour, int(width * share))


def lit(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """Under dim, tinted and uneven light."""
    light = rng.uniform(0.5, 1) * rng.uniform(0.75, 1, (3, 3, 1)) * rng.uniform(0.82, 1, 3)
    return cv2.multiply(rgb, cv2.resize((light * 255).astype(np.uint8), rgb.shape[1::-1]), scale=1 / 255)


def handled(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """The miniatures, sometimes grey, blurred or turned. Every class gets this, so that only the subject tells."""
    if rng.random() < 0.12:
        rgb = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.2:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.5, 1.8))
    return np.ascontiguousarray(np.rot90(miniatures(rgb), rng.integers(4) if rng.random() < 0.25 else 0, (1, 2)))
