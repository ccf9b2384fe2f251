"""What honestly happens to a picture, in a camera and afterwards. Edited and unedited examples get the same."""

from __future__ import annotations

import io
import string
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

# Pillow's names for Photoshop's quantisation tables, which are flatter than libjpeg's.
EDITOR_TABLES = ("web_high", "web_very_high", "web_maximum", "medium", "high", "maximum")
NOISE_SIDE = 1536


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """A number between two bounds, with every ratio as likely as any other."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def resize(rng: Generator, rgb: np.ndarray, side: int) -> np.ndarray:
    """A square picture at another size, by one of the filters that programs use, aliasing ones included."""
    if rgb.shape[:2] == (side, side):
        return np.ascontiguousarray(rgb)
    if len(rgb) > 2.5 * side:
        rgb = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.55:
        kernel = Image.Resampling.LANCZOS if rng.random() < 0.5 else Image.Resampling.BICUBIC
        return np.array(Image.fromarray(rgb).resize((side, side), kernel))
    smooth = cv2.INTER_AREA if len(rgb) > side else cv2.INTER_CUBIC
    filters = (smooth, cv2.INTER_CUBIC, cv2.INTER_LINEAR, cv2.INTER_NEAREST_EXACT)
    return cv2.resize(rgb, (side, side), interpolation=filters[rng.choice(4, p=(0.45, 0.27, 0.25, 0.03))])


def save(rng: Generator, rgb: np.ndarray, lowest: int) -> np.ndarray:
    """The pixels after a JPEG save of quality `lowest` or better."""
    saved = io.BytesIO()
    if rng.random() < 0.25:
        Image.fromarray(rgb).save(saved, "JPEG", quality=str(rng.choice(EDITOR_TABLES)))
    else:
        quality = int(rng.triangular(lowest, 88, 100))
        Image.fromarray(rgb).save(saved, "JPEG", quality=quality, subsampling=int(rng.choice((0, 1, 2, 2, 2))))
    return np.asarray(cv2.imdecode(np.frombuffer(saved.getbuffer(), np.uint8), cv2.IMREAD_COLOR_RGB))


def tone(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """Another exposure, white balance and saturation."""
    saturation = 0 if rng.random() < 0.03 else rng.uniform(0.6, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.15:
        mix = rng.permutation(mix)
    gains = log_uniform(rng, 0.75, 1.25) * rng.uniform(0.93, 1.07, 3)
    curves = (np.linspace(0, 1, 256)[:, None] ** log_uniform(rng, 0.7, 1.5)) * gains * 255
    return cv2.LUT(cv2.transform(rgb, mix), curves.clip(0, 255).round().astype(np.uint8)[None])


def sharpen(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """An unsharp mask."""
    amount = log_uniform(rng, 0.3, 2)
    return cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.6, 1.5)), -amount, 0)


@cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((NOISE_SIDE, NOISE_SIDE, 3), np.float32)


def grain(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """Sensor noise or film grain, between grey and fully coloured."""
    y, x = rng.integers(NOISE_SIDE - max(rgb.shape), size=2)
    colour = rng.random()
    mix = (colour * np.eye(3) + (1 - colour) / 3**0.5) * log_uniform(rng, 0.7, 6)
    noise = cv2.transform(_noise()[y : y + rgb.shape[0], x : x + rgb.shape[1]], mix)
    if rng.random() < 0.5:
        noise = cv2.GaussianBlur(noise, (3, 3), rng.uniform(0.4, 0.8))
    return cv2.add(rgb, noise, dtype=cv2.CV_8U)


def touch_up(rng: Generator, rgb: np.ndarray, toned: float, sharpened: float) -> np.ndarray:
    """The picture, toned and sharpened with these chances, and seldom given grain."""
    if rng.random() < toned:
        rgb = tone(rng, rgb)
    if rng.random() < sharpened:
        rgb = sharpen(rng, rgb)
    if rng.random() < 0.04:
        rgb = grain(rng, rgb)
    return rgb


def demosaic(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """The picture as a Bayer sensor would have recorded it."""
    raw = rgb[..., 1].copy()
    raw[::2, ::2], raw[1::2, 1::2] = rgb[::2, ::2, 0], rgb[1::2, 1::2, 2]
    return cv2.cvtColor(raw, cv2.COLOR_BayerRGGB2RGB_EA if rng.random() < 0.5 else cv2.COLOR_BayerRGGB2RGB)


def capture(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """A picture with a history of its own: a lens, a sensor, a camera's processing and usually a JPEG save."""
    if rng.random() < 0.7:
        rgb = tone(rng, rgb)
    if rng.random() < 0.1:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1.2))
    if rng.random() < 0.28:
        rgb = grain(rng, rgb)
    if rng.random() < 0.1:
        rgb = demosaic(rng, rgb)
    if rng.random() < 0.06:
        rgb = cv2.bilateralFilter(rgb, 5, rng.uniform(10, 40), 2)
    if rng.random() < 0.4:
        rgb = sharpen(rng, rgb)
    return save(rng, rgb, 55) if rng.random() < 0.82 else rgb


def caption(rng: Generator, rgb: np.ndarray, depth: int | None = None) -> np.ndarray:
    """A date stamp or watermark, which cameras and agencies add without deceiving anyone; perhaps in the top rows."""
    text = "".join(rng.choice(list(string.ascii_letters + string.digits * 4 + "  /:."), rng.integers(4, 16)))
    colour = [(255, 255, 255), (0, 0, 0), (255, 150, 30), tuple(rng.integers(256, size=3).tolist())][rng.integers(4)]
    corner = (int(rng.integers(-20, len(rgb) - 30)), int(rng.integers(depth or len(rgb))))
    written = Image.fromarray(rgb)
    font = _font(int(log_uniform(rng, 9, 40)))
    ImageDraw.Draw(written).text(corner, text, colour, font, "ls", stroke_width=int(rng.random() < 0.2))
    opacity = min(1, rng.uniform(0.4, 1.6))
    return cv2.addWeighted(np.asarray(written), opacity, rgb, 1 - opacity, 0)


_font = cache(ImageFont.load_default)


def frame(rng: Generator, rgb: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bars along the edges, as in a screenshot or a framed print; they hide whatever edit lay there."""
    rgb, mask = rgb.copy(), mask.copy()
    colour = [0, 255, rng.integers(256), rng.integers(256, size=3)][rng.integers(4)]
    for turns in rng.choice(4, rng.integers(1, 4), replace=False):
        depth = int(log_uniform(rng, 2, len(rgb) / 3))
        np.rot90(rgb, turns)[:depth], np.rot90(mask, turns)[:depth] = colour, 0
        if turns == 0 and depth > 12:
            rgb = caption(rng, rgb, depth)
    return rgb, mask


def publish(rng: Generator, rgb: np.ndarray, mask: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """A picture and its mask, `side` pixels large, after the resizing, touching up and saving that follow an edit."""
    if len(rgb) != side:
        if rng.random() < 0.4:
            rgb = save(rng, rgb, 70)
        rgb, mask = resize(rng, rgb, side), cv2.resize(mask, (side, side), interpolation=cv2.INTER_AREA)
    rgb = touch_up(rng, rgb, toned=0.15, sharpened=0.07)
    if rng.random() < 0.08:
        # A screenshot shows a picture that was saved, and then scaled to the screen.
        if rng.random() < 0.4:
            rgb = resize(rng, save(rng, resize(rng, rgb, int(side * log_uniform(rng, 0.6, 1.3))), 70), side)
        rgb, mask = frame(rng, rgb, mask)
    if rng.random() < 0.06:
        rgb = caption(rng, rgb)
    if rng.random() < 0.85:
        rgb = save(rng, rgb, 60)
    if rng.random() < 0.1:
        # Cropping moves the block grid.
        y, x = rng.integers(8, size=2)
        rgb, mask = (cv2.copyMakeBorder(part[y:, x:], 0, y, 0, x, cv2.BORDER_REFLECT) for part in (rgb, mask))
    if rng.random() < 0.2:
        rgb = save(rng, rgb, 65)
    return rgb, mask
