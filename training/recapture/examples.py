"""Simulated photographs of screens and prints, and direct pictures of the same subjects."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from training.document.synthetic.artwork import pick
from training.router import examples as routing
from training.router.examples import Sources
from training.router.scenes import SIDE, handled, laid_on, lit, part_of, table

_TEXTURE_SIDE = 40  # a piece of a photograph this small shows a surface and no scene
_ROWS, _COLUMNS = np.mgrid[-1:1:64j, -1:1:64j].astype(np.float32)


def direct(rng: Generator, sources: Sources) -> np.ndarray:
    """A photograph, a document, or a look-alike: a dark device, a flat object, or a screen far back in a room."""
    subject = rng.choice(["photo", "document", "dark device", "object", "room"], p=[0.5, 0.2, 0.1, 0.13, 0.07])
    if subject == "document":
        return routing.document(rng, sources)
    if subject == "dark device":
        reflection = cv2.resize(cv2.resize(part_of(rng, sources.photos, 0.3), (6, 4)), (400, 300))
        return _in_scene(rng, _in_device(rng, cv2.convertScaleAbs(reflection, alpha=rng.uniform(0.03, 0.2))), sources)
    if subject == "object":
        rgb = pick(rng, sources.photos)
        y, x = rng.integers(np.subtract(rgb.shape[:2], _TEXTURE_SIDE))
        return _in_scene(rng, cv2.resize(rgb[y : y + _TEXTURE_SIDE, x : x + _TEXTURE_SIDE], (400, 300)), sources)
    rgb = cv2.resize(part_of(rng, sources.photos, 0.15 if rng.random() < 0.35 else 0.8), (SIDE, SIDE))
    if subject == "room":
        rgb = laid_on(rng, _lit_device(rng, sources), rgb, rng.uniform(0.12, 0.33, 2))
    elif rng.random() < 0.08:
        top, side = (rng.integers(4, 90, 2) * pick(rng, [(1, 0), (0, 1), (1, 1)])).tolist()
        rgb = cv2.copyMakeBorder(rgb, top, top, side, side, cv2.BORDER_CONSTANT, value=[int(rng.choice([0, 255]))] * 3)
    if rng.random() < 0.3:
        rgb = _toned(rgb, rng.uniform(0.8, 1.3), rng.uniform(0.7, 1.5), rng.uniform(0.92, 1.08, 3))
    return handled(rng, lit(rng, rgb) if rng.random() < 0.3 else rgb)


def recaptured(rng: Generator, sources: Sources) -> np.ndarray:
    """A screen or a print that takes most of the picture, with at least a sliver of its edge in view."""
    return _in_scene(rng, _print(rng, sources) if rng.random() < 0.18 else _lit_device(rng, sources), sources)


def _in_scene(rng: Generator, thing: np.ndarray, sources: Sources) -> np.ndarray:
    shares = rng.uniform(0.6, 1) * rng.uniform(0.8, 1.2, 2) if rng.random() < 0.4 else rng.uniform(0.8, 1.2, 2)
    shares[shares.argmin()] = min(shares.min(), 0.98)
    scene = cv2.convertScaleAbs(table(rng, sources.photos, rng.random()), alpha=rng.uniform(0.2, 1.4))
    rgb = laid_on(rng, thing, scene, shares, hand=rng.random() < 0.1)
    return handled(rng, lit(rng, rgb) if rng.random() < 0.3 else rgb)


def _lit_device(rng: Generator, sources: Sources) -> np.ndarray:
    return _in_device(rng, _glowing(rng, _screen_content(rng, sources)))


def _screen_content(rng: Generator, sources: Sources) -> np.ndarray:
    """A photograph or a page, often in a viewer's window, or else an app."""
    subject = rng.choice(["photo", "page", "app"], p=[0.65, 0.15, 0.2])
    if subject == "app":
        return pick(rng, sources.screens)
    rgb = cv2.resize(part_of(rng, sources.photos if subject == "photo" else sources.pages, 0.7), (400, 300))
    if rng.random() < 0.45:
        return rgb
    level = int(rng.choice([0, 0, 30, 45, 240, 255]))
    top, bottom, side = rng.integers((8, 8, 0), (50, 50, 130)).tolist()
    rgb = cv2.copyMakeBorder(rgb, top, bottom, side, side, cv2.BORDER_CONSTANT, value=[level] * 3)
    for y in (top // 2, len(rgb) - bottom // 2):
        for x in range(int(rng.integers(10, 200)), int(rng.integers(100, rgb.shape[1])), int(rng.integers(14, 50))):
            colour = rng.integers(0, 256, 3).tolist() if rng.random() < 0.4 else [(level + 150) % 256] * 3
            cv2.rectangle(rgb, (x, y - 3), (x + 8, y + 3), colour, cv2.FILLED)
    return rgb


def _glowing(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """As a camera sees a display: blue and harsh, with a black that glows, a reflection and bands of moiré."""
    coolness = rng.uniform(-0.03, 0.14)
    gains = rng.uniform(0.8, 1.3) * np.array([1 - coolness, 1 + rng.normal(0, 0.03), 1 + coolness])
    rgb = _toned(rgb, rng.uniform(0.9, 1.7), rng.uniform(0.9, 1.6), gains)
    x, y = rng.normal(0, 0.4, 2)
    distance = (_COLUMNS - x) ** 2 + (_ROWS - y) ** 2
    falloff = 1 / (1 + distance * rng.uniform(0, 0.4))
    glow = rng.uniform(4, 36) * np.array([0.75, 0.9, 1.3]) * falloff[..., None] ** 2
    if rng.random() < 0.35:
        x, y = rng.uniform(-1, 1, 2)
        glow += (
            rng.uniform(20, 130) * np.exp(-((_COLUMNS - x) ** 2 + (_ROWS - y) ** 2) / rng.uniform(0.02, 0.6))[..., None]
        )
    size = rgb.shape[1::-1]
    gain = cv2.resize(falloff.astype(np.float32), size)[..., None]
    if rng.random() < 0.35:
        across, down, *bends = rng.normal(0, 1, 5) * rng.uniform(5, 50)
        phase = across * _COLUMNS + down * _ROWS + np.tensordot(bends, [_COLUMNS**2, _ROWS**2, _ROWS * _COLUMNS], 1) / 3
        phases = cv2.resize(phase.astype(np.float32), size)[..., None] + np.float32([0, 2, 4]) * np.float32(
            rng.random()
        )
        gain = gain * (1 + np.float32(rng.uniform(0.02, 0.1)) * np.sin(phases))
    return cv2.add(rgb * gain, cv2.resize(glow.astype(np.float32), size), dtype=cv2.CV_8U)


def _in_device(rng: Generator, screen: np.ndarray) -> np.ndarray:
    """The screen in the bezel of a phone, a monitor or a laptop with its keyboard."""
    bezel = (rng.uniform(3, 35) if rng.random() < 0.88 else rng.uniform(120, 230)) + rng.uniform(0, 6, 3)
    side = int(rng.uniform(4, 26))
    top, bottom = (side + rng.integers(0, 22, 2)).tolist()
    rgb = cv2.copyMakeBorder(screen, top, bottom, side, side, cv2.BORDER_CONSTANT, value=bezel.tolist())
    height, width = rgb.shape[:2]
    cv2.rectangle(rgb, (0, 0), (width - 1, height - 1), (bezel + rng.uniform(0, 90)).tolist(), 2)
    if width > height and rng.random() < 0.3:
        deck = np.full((int(rng.uniform(30, 170)), width, 3), rng.uniform(25, 170), np.uint8)
        for y in range(16, len(deck), 24):
            for x in range(30 + y % 11, width - 50, width // 16):
                cv2.rectangle(deck, (x, y), (x + width // 20, y + 18), (20, 20, 22), cv2.FILLED)
                cv2.circle(deck, (x + 9, y + 8), 2, (190, 190, 190), cv2.FILLED)
        rgb = np.vstack([rgb, deck])
    return rgb


def _print(rng: Generator, sources: Sources) -> np.ndarray:
    """A photograph on paper, which has no deep black, and usually a white margin."""
    rgb = _toned(cv2.resize(part_of(rng, sources.photos, 0.7), (400, 300)), 1, rng.uniform(0.55, 1), np.ones(3))
    margins = (rng.integers(6, 70) + rng.integers(0, 30, 4)) * (rng.random() < 0.75)
    rgb = cv2.copyMakeBorder(rgb, *margins.tolist(), cv2.BORDER_CONSTANT, value=(255, 255, 255))
    black = rng.uniform(15, 60)
    return cv2.convertScaleAbs(rgb, alpha=(rng.uniform(205, 250) - black) / 255, beta=black)


def _toned(rgb: np.ndarray, gamma: float, saturation: float, gains: np.ndarray) -> np.ndarray:
    curves = 255 * np.linspace(0, 1, 256)[:, None] ** gamma * gains
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    return cv2.LUT(cv2.transform(rgb, mix), curves.clip(0, 255).astype(np.uint8)[None])
