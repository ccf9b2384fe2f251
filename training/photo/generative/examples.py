"""Makes the detector's examples in aligned pairs: a patch and its generated twin, with the same handling."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from training.photo.generative.fills import random_hole
from training.photo.generative.network import CELL
from training.photo.handling import caption, demosaic, grain, log_uniform, resize, save, sharpen, touch_up

# A batch's side, its number of pairs, and its numbers of further honest examples and of hard negatives.
BATCH_SHAPES = ((96, 8, 3), (96, 8, 3), (96, 8, 3), (64, 16, 6))
# An autoencoder's outermost pixels show its padding.
RIM = 4
# Of the pairs from a generator that rebuilds whole patches, the share in which only a region is replaced.
REGION_SHARE = 0.5


@dataclass(frozen=True)
class Twins:
    """Generated twins of the patches from index `first` on. A fourth channel marks the only part that changed."""

    pixels: np.ndarray
    first: int
    share: float


def batches(
    rng: Generator, patches: np.ndarray, twins: Sequence[Twins], hard: np.ndarray | None = None
) -> Iterator[tuple[Tensor, Tensor]]:
    """Endless N×H×W×3 `uint8` pictures, and N×2×H/8×W/8 truths in the order of the detector's outputs."""
    shares = np.array([each.share for each in twins]) / sum(each.share for each in twins)
    while True:
        side, pairs, extra = BATCH_SHAPES[rng.integers(len(BATCH_SHAPES))]
        examples = [
            example
            for index in rng.choice(len(twins), pairs, p=shares)
            for example in pair(rng, patches, twins[index], side)
        ]
        examples += [honest(rng, patches[index], side) for index in rng.integers(len(patches), size=extra)]
        if hard is not None:
            examples += [_unedited(rng, hard[index], side, 0.3) for index in rng.integers(len(hard), size=extra)]
        pictures, truths = map(np.stack, zip(*examples, strict=True))
        yield torch.from_numpy(pictures), torch.from_numpy(truths)


def pair(rng: Generator, patches: np.ndarray, twins: Twins, side: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """An honest and a generated picture of the same patch, each with its truth."""
    index = rng.integers(len(twins.pixels))
    real, twin = patches[twins.first + index], twins.pixels[index]
    generated, hole = np.ascontiguousarray(twin[..., :3]), twin[..., 3].copy() if twin.shape[2] == 4 else None
    if hole is None and rng.random() < 0.7:
        # A shift of colour would give the twin away only beside its original.
        shift = cv2.blur(cv2.subtract(real, generated, dtype=cv2.CV_32F), (25, 25))
        generated = cv2.add(generated, shift, dtype=cv2.CV_8U)
    if hole is None and rng.random() < REGION_SHARE:
        hole = random_hole(rng, len(real))
    if hole is not None:
        # The host may have a history that the fill lacks: a sensor's noise, a save, and perhaps a shrinking since.
        real = sensor(rng, real) if rng.random() < 0.08 else real
        if rng.random() < 0.15:
            real = resize(rng, save(rng, resize(rng, real, int(len(real) * rng.uniform(1.1, 2))), 60), len(real))
        elif rng.random() < 0.55:
            real = save(rng, real, 60)
        opacity = cv2.GaussianBlur(hole / np.float32(255), (0, 0), log_uniform(rng, 0.3, 3))
        generated = cv2.blendLinear(generated, real, opacity, 1 - opacity)
    seed = rng.integers(2**63)
    nothing = np.zeros(real.shape[:2], np.uint8)
    real, _ = _handled(np.random.default_rng(seed), real, nothing, side)
    generated, region = _handled(np.random.default_rng(seed), generated, nothing if hole is None else hole, side)
    truth = np.stack([np.ones_like(region) if hole is None else region, region])
    return [(real, np.zeros_like(truth)), (generated, truth)]


def honest(rng: Generator, rgb: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """A patch after what phones and editors honestly do, which must not be taken for a generator's work."""
    if rng.random() < 0.4:
        return _unedited(rng, sensor(rng, rgb), side, 0.3)
    rgb = phone_processing(rng, rgb) if rng.random() < 0.8 else rgb
    return _unedited(rng, save(rng, rgb, 50) if rng.random() < 0.4 else rgb, side)


def _unedited(rng: Generator, rgb: np.ndarray, side: int, vigour: float = 1) -> tuple[np.ndarray, np.ndarray]:
    rgb, region = _handled(rng, rgb, np.zeros(rgb.shape[:2], np.uint8), side, vigour)
    return rgb, np.stack([region, region])


def sensor(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """A square picture as a camera's uncompressed file has it: soft, noisy, demosaiced, and perhaps tidied."""
    side = len(rgb)
    rgb = resize(rng, rgb[: (span := int(side / log_uniform(rng, 1, 2.5))), :span], side)
    rgb = cv2.convertScaleAbs(cv2.GaussianBlur(rgb, (0, 0), log_uniform(rng, 0.4, 1.6)), alpha=rng.uniform(0.4, 1.1))
    noise = rng.standard_normal((side, side, 1), np.float32) * log_uniform(rng, 0.5, 5) * rng.uniform(0.7, 1.6, 3)
    rgb = demosaic(rng, cv2.add(rgb, noise.astype(np.float32), dtype=cv2.CV_8U))
    if rng.random() < 0.7:
        luma_chroma = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
        luma_chroma[..., 1:] = cv2.GaussianBlur(luma_chroma[..., 1:], (0, 0), log_uniform(rng, 0.5, 2))
        rgb = cv2.cvtColor(luma_chroma, cv2.COLOR_YCrCb2RGB)
    if rng.random() < 0.5:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1))
    return sharpen(rng, rgb) if rng.random() < 0.5 else rgb


def phone_processing(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """Night mode's denoising, a beauty filter, portrait blur or digital zoom, on a square picture or part of it."""
    kind, side = rng.choice(("night", "beauty", "portrait", "zoom")), len(rgb)
    if kind == "zoom":
        changed = resize(rng, resize(rng, rgb, int(side / log_uniform(rng, 1.2, 3))), side)
    elif kind == "portrait":
        changed = cv2.GaussianBlur(rgb, (0, 0), log_uniform(rng, 0.8, 5))
    else:
        noisy = grain(rng, rgb) if kind == "night" else rgb
        median = rng.random() < 0.25
        changed = cv2.medianBlur(noisy, 3) if median else cv2.bilateralFilter(noisy, 7, rng.uniform(10, 60), 3)
    if kind in {"beauty", "portrait"}:
        opacity = cv2.GaussianBlur(random_hole(rng, side) / np.float32(255), (0, 0), log_uniform(rng, 0.7, 4))
        opacity = 1 - opacity if rng.random() < 0.5 else opacity
        changed = cv2.blendLinear(changed, rgb, opacity, 1 - opacity)
    return sharpen(rng, changed) if rng.random() < 0.5 else changed


def _handled(
    rng: Generator, rgb: np.ndarray, mask: np.ndarray, side: int, vigour: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """A crop that was turned, resized, toned and saved at random, and the mask's share of each of its cells.

    `vigour` scales the chances of resizing and saving.
    """
    room = len(rgb) - 2 * RIM
    resized = rng.random() < vigour * (0.6 if side < room * 0.6 else 0.2)
    span = int(log_uniform(rng, 0.65 * side, room)) if resized else side
    span = max(span, int(rng.uniform(side, room))) if resized and rng.random() < 0.5 else span
    y, x = RIM + rng.integers(room - span + 1, size=2)
    turns, step = rng.integers(4), rng.choice((1, -1))
    rgb, mask = (np.rot90(part[y : y + span, x : x + span], turns)[:, ::step].copy() for part in (rgb, mask))
    if resized:
        rgb = resize(rng, save(rng, rgb, 75) if rng.random() < 0.2 else rgb, side)
    rgb = touch_up(rng, rgb, toned=0.35, sharpened=0.08)
    if rng.random() < 0.03:
        rgb = caption(rng, rgb)
    if rng.random() < vigour * 0.03:
        webp = cv2.imencode(".webp", rgb[..., ::-1], (cv2.IMWRITE_WEBP_QUALITY, int(rng.integers(70, 98))))[1]
        rgb = np.asarray(cv2.imdecode(webp, cv2.IMREAD_COLOR_RGB))
    elif rng.random() < vigour * 0.42:
        rgb = save(rng, rgb, 70)
    return rgb, cv2.resize(mask, (side // CELL,) * 2, interpolation=cv2.INTER_AREA) / np.float32(255)
