"""Prints artwork on paper and scans it, with the flaws of both."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from training.document.synthetic.artwork import Sheet, pick


@dataclass(frozen=True)
class Equipment:
    """A printer, its paper and a scanner. Levels run from 0 to 1, and lengths are in pixels."""

    roughness: float = 0.25  # how ragged the edge of a stroke is
    spread: float = 0.0  # how far ink bleeds, or thins if negative
    density: float = 0.9
    fading: float = 0.05  # patches and streaks of weak ink, as on thermal paper
    dot_pitch: float = 0.0  # of a dot-matrix head; 0 for none
    paper: tuple[float, ...] = (0.94, 0.935, 0.92)
    grain: float = 0.008
    shading: float = 0.01
    wear: float = 0.0  # the chance of each blemish: a crease, a streak, the paper's edge, show-through
    blur: float = 0.7
    halo: float = 0.0  # the share of light that paper and glass scatter over several pixels
    fringe: float = 0.15  # misregistration of red and blue
    noise: float = 0.006
    noise_size: float = 0.0  # of the clumps that a camera's demosaicing leaves; 0 for none
    sharpening: float = 0.0
    black: float = 0.0  # the tone curve maps `black` to 0 and `white` to 1
    white: float = 1.0
    whitening: float = 0.0  # levels this close to the paper's are made white; 0 for none
    grey: bool = False
    quality: int = 0  # of the JPEG that the scanner writes; 0 for none

    @classmethod
    def any(cls, rng: Generator) -> Equipment:
        """Anything from a worn till roll under a phone to a laser print on a flatbed."""

        def sometimes(chance: float, low: float, high: float) -> float:
            return rng.uniform(low, high) if rng.random() < chance else 0.0

        level = rng.uniform(0.9, 0.99) - sometimes(0.25, 0, 0.3)
        bilevel, shading = rng.random() < 0.06, np.exp(rng.uniform(-6, -3))
        return cls(
            roughness=rng.uniform(0.03, 0.25) + sometimes(0.4, 0, 0.4),
            spread=rng.uniform(-0.12, 0.2),
            density=rng.uniform(0.8, 1) - sometimes(0.45 * (not bilevel), 0, 0.5),
            fading=0.02 + sometimes(0.55, 0, 0.25),
            dot_pitch=sometimes(0.15, 2.2, 4),
            paper=tuple(level * (1 - np.abs(rng.normal(0, pick(rng, [0.004, 0.015, 0.06]), 3)))),
            grain=np.exp(rng.uniform(-6.5, -4)),
            shading=shading,
            wear=pick(rng, [0.05, 0.2, 0.4]),
            blur=rng.uniform(0.35, 0.9) + sometimes(0.35, 0, 1.1),
            halo=sometimes(0.6, 0.02, 0.16),
            fringe=sometimes(0.6, -0.4, 0.4),
            noise=np.exp(rng.uniform(-6.8, -4.2)),
            noise_size=sometimes(0.35, 0.5, 1.2),
            sharpening=sometimes(0.4, 0.2, 1.8),
            black=level * 0.65 if bilevel else sometimes(0.4, 0, 0.35),
            white=level * 0.66 if bilevel else pick(rng, [1, 1, level * rng.uniform(0.88, 1.05)]),
            whitening=sometimes(0.2, 0.001, 1.5 * shading),
            grey=bilevel or rng.random() < 0.3,
            quality=int(pick(rng, [0, 0, rng.integers(20, 60), rng.integers(50, 96), rng.integers(70, 96)])),
        )


def saved_as_jpeg(rgb: np.ndarray, quality: int) -> np.ndarray:
    """The pixels after one save."""
    _, data = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))


def scanned(
    sheet: Sheet, kit: Equipment, rng: Generator, placing: np.ndarray | None = None, size: tuple[int, int] | None = None
) -> Sheet:
    """A scan of `size` (width, height), the artwork placed by a 2×3 matrix: by default whole and slightly askew."""
    width, height = size or sheet.rgb.shape[1::-1]
    if placing is None:
        placing = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 0.5), 1)
        placing[:, 2] = placing[:, 2] + rng.uniform(-6, 6, 2)
    ink = _printed(_placed(sheet.rgb, placing, width, height), kit, rng)
    paper = _paper(ink, kit, rng)
    light = cv2.merge([paper * np.float32(level) for level in kit.paper]) * (1 - ink)
    if kit.wear and rng.random() < kit.wear / 2:
        _attach(light, rng)
    rgb = _sensed(light, kit, rng)
    boxes = sheet.boxes_placed(placing, (width, height))
    return Sheet(saved_as_jpeg(rgb, kit.quality) if kit.quality else rgb, boxes, sheet.typeface)


def _placed(rgb: np.ndarray, placing: np.ndarray, width: int, height: int) -> np.ndarray:
    """Ink cover from 0 to 1. Artwork that shrinks much is sampled twice as finely, against aliasing."""
    fine = 2 if np.hypot(*placing[0, :2]) < 0.6 else 1
    placed = cv2.warpAffine(rgb, placing * fine, (width * fine, height * fine), borderValue=(255, 255, 255))
    return 1 - cv2.resize(placed, (width, height), interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


@cache
def _noise_stock() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((1024, 1024), np.float32)


def _noise(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """White noise. Small pieces are cut from a stock, because drawing it afresh would be most of training's cost."""
    if max(shape) > 320:
        return rng.standard_normal(shape[:2], np.float32)
    y, x = rng.integers(700, size=2)
    return _noise_stock()[y : y + shape[0], x : x + shape[1]]


def _field(rng: Generator, shape: tuple[int, ...], across: float, down: float) -> np.ndarray:
    """Smooth noise whose features are about `across` by `down` pixels."""
    coarse = _noise(rng, (int(shape[0] / down) + 2, int(shape[1] / across) + 2))
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def _printed(ink: np.ndarray, kit: Equipment, rng: Generator) -> np.ndarray:
    shape = ink.shape
    cover = cv2.GaussianBlur(cv2.cvtColor(ink, cv2.COLOR_RGB2GRAY), (3, 3), 0.7)
    ragged = 1 + (1 - cover) * (kit.spread * 3 + kit.roughness * _field(rng, shape, 1.7, 1.7))
    weak = (
        _field(rng, shape, 70, 45) + 0.7 * _field(rng, shape, rng.uniform(2, 12), 400) + 0.5 * _field(rng, shape, 3, 3)
    )
    strength = ragged * kit.density * (1 + kit.fading * (weak - 0.5))
    if kit.dot_pitch:
        rows, columns = (np.cos(np.arange(n, dtype=np.float32) * 2 * np.pi / kit.dot_pitch) for n in shape[:2])
        strength *= 0.85 + 0.3 * rows[:, None] + 0.15 * columns
    return np.clip(ink * cv2.merge([strength.astype(np.float32)] * 3), 0, 1)


def _paper(ink: np.ndarray, kit: Equipment, rng: Generator) -> np.ndarray:
    """The sheet's reflectance, about 1."""
    height, width = shape = ink.shape[:2]
    fibre = rng.uniform(1.3, 4)
    paper = 1 + np.float32(kit.grain) * _field(rng, shape, fibre, fibre)
    paper += np.float32(kit.shading) * (_field(rng, shape, 150, 150) + 0.25 * _field(rng, shape, 30, 20))
    for blemish in ("crease", "fold", "edge", "streak", "show-through", "specks"):
        if rng.random() >= kit.wear * (0.5 if blemish in ("edge", "show-through") else 1):
            continue
        if blemish == "streak":
            x = rng.integers(width)
            paper[:, x : x + rng.integers(1, 5)] *= rng.uniform(0.9, 1.02)
            paper *= 1 + _noise(rng, (1, width)) * rng.uniform(0, 0.004)  # each column has a sensor cell of its own
        elif blemish == "show-through":
            paper -= cv2.GaussianBlur(ink[::-1, ::-1, 1].copy(), (0, 0), 1.5) * rng.uniform(0.02, 0.12)
        elif blemish == "specks":
            for x, y in rng.integers((width, height), size=(rng.integers(1, 12), 2)).tolist():
                cv2.circle(paper, (x, y), int(pick(rng, [0, 0, 1, 1, 2, 5])), (rng.uniform(0.1, 0.9),), -1)
        else:
            angle = rng.integers(4) * np.pi / 2 + rng.normal(0, pick(rng, [0.002, 0.03, 0.6]))
            xs = (np.arange(width) - rng.integers(width)) * np.cos(angle)
            ys = (np.arange(height) - rng.integers(height)) * np.sin(angle)
            past = xs.astype(np.float32) + ys.astype(np.float32)[:, None]
            past += _field(rng, shape, 40, 40) * rng.uniform(0, 0.5 if blemish == "edge" else 2)
            if blemish == "edge":
                paper += np.clip(past - 40, 0, 1) * (pick(rng, [0, rng.uniform(0.1, 1), 1.2]) - paper)
            else:
                side = np.clip(past, 0, 1) if blemish == "fold" else 1
                paper -= (
                    side * np.exp(-np.abs(past) / rng.uniform(1, 25 if blemish == "fold" else 3)) * rng.uniform(0, 0.15)
                )
    return paper


def _attach(light: np.ndarray, rng: Generator) -> None:
    """A punched hole, a staple, or a label or tape stuck on before the scan, with the shadow of its edge."""
    shape = np.zeros(light.shape[:2], np.uint8)
    centre, thing = rng.uniform(0, shape.shape[::-1]).tolist(), pick(rng, ["hole", "hole", "staple", "label"])
    if thing == "hole":
        width = rng.uniform(20, 80)
        cv2.ellipse(shape, (centre, (width, width * rng.uniform(0.9, 1)), 0), (255,), -1, cv2.LINE_AA)
    else:
        sides = (rng.uniform(50, 120), rng.uniform(3, 7)) if thing == "staple" else rng.uniform(120, 400, 2).tolist()
        corners = cv2.boxPoints((centre, sides, rng.normal(0, pick(rng, [2, 40]))))
        cv2.fillConvexPoly(shape, (corners * 16).astype(np.int32), (255,), cv2.LINE_AA, 4)
    cover = cv2.GaussianBlur(shape * np.float32(1 / 255), (0, 0), 0.8)
    shadow = np.roll(cv2.GaussianBlur(cover, (0, 0), rng.uniform(1, 3)), rng.integers(-4, 5, 2), (0, 1))
    if thing == "label":
        light *= 1 + cover[..., None] * (rng.uniform(-0.08, 0.03) + rng.normal(0, 0.015, 3))
    else:
        light += cover[..., None] * (pick(rng, [rng.uniform(0, 0.2), rng.uniform(0.2, 1.1), 1]) - light)
    light *= 1 - np.abs(shadow - cover)[..., None] * rng.uniform(0, 0.6)


def _sensed(light: np.ndarray, kit: Equipment, rng: Generator) -> np.ndarray:
    def noisy(plane: np.ndarray) -> np.ndarray:
        noise = _noise(rng, plane.shape)
        if kit.noise_size:
            noise = cv2.GaussianBlur(noise, (5, 5), kit.noise_size) * np.float32(3 * kit.noise_size)
        return plane + np.float32(kit.noise) * noise

    if kit.grey:
        light = cv2.cvtColor(light, cv2.COLOR_RGB2GRAY)
    light = cv2.GaussianBlur(light, (0, 0), kit.blur)
    if kit.halo:
        light = cv2.addWeighted(light, 1 - kit.halo, cv2.blur(cv2.blur(light, (9, 9)), (9, 9)), kit.halo, 0)
    if kit.grey:
        light = noisy(light)
    else:
        slip = np.array([kit.fringe, 1, -kit.fringe], np.float32)
        red, green, blue = cv2.split(light)
        planes = [cv2.filter2D(red, -1, slip), green, cv2.filter2D(blue, -1, slip[::-1].copy())]
        light = cv2.merge([noisy(plane) for plane in planes])
    if kit.sharpening:
        light = cv2.addWeighted(light, 1 + kit.sharpening, cv2.GaussianBlur(light, (0, 0), 1.2), -kit.sharpening, 0)
    if kit.whitening:
        light[light > np.mean(kit.paper) - kit.whitening] = 1
    gain = 255 / (kit.white - kit.black)
    levels = cv2.addWeighted(light, gain, light, 0, -kit.black * gain, dtype=cv2.CV_8U)
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB) if kit.grey else levels
