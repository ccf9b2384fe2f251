"""The honest ways in which people reframe a photograph and change its tones."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps


def cropped(rgb: np.ndarray, across: float, down: float, rng: np.random.Generator) -> np.ndarray:
    high, wide = int(rgb.shape[0] * down), int(rgb.shape[1] * across)
    y, x = rng.integers(rgb.shape[0] - high), rng.integers(rgb.shape[1] - wide)
    return rgb[y : y + high, x : x + wide]


def reframings(rgb: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[str, Any]]:
    (height, width), image = rgb.shape[:2], Image.fromarray(rgb)
    yield "turned", np.rot90(rgb)
    yield "mirrored", rgb[:, ::-1]
    for degrees, zoom in ((3, 1.1), (12, 1.3)):
        level = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
        yield f"straightened by {degrees}°", cv2.warpAffine(rgb, level, (width, height))
    yield "rotated on white paper", image.rotate(rng.uniform(5, 40), Image.BICUBIC, True, fillcolor="white")
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
    seen = (corners + (1 - 2 * corners) * rng.uniform(0.03, 0.2, (4, 2))) * (width, height)
    flat = cv2.getPerspectiveTransform(np.float32(seen), np.float32(corners * (width, height)))
    yield "perspective corrected", cv2.warpPerspective(rgb, flat, (width, height))
    yield "given a border", ImageOps.expand(image, int(rng.integers(10, 120)), "white")
    yield "padded to a square", ImageOps.pad(image, (width, width), color="black")
    yield "framed over its edge", ImageOps.expand(ImageOps.crop(image, 30), 30, "white")
    for share in (0.8, 0.5, 0.25, 0.12):
        yield f"cropped to {share:.0%} of the width", cropped(rgb, share, share, rng)
    yield "cropped to a strip", cropped(rgb, 0.7, 0.2, rng)
    yield "cropped to 30% and brightened", 255 * (cropped(rgb, 0.3, 0.4, rng) / 255) ** 0.7


def tonings(rgb: np.ndarray) -> Iterator[tuple[str, Any]]:
    image, gray = Image.fromarray(rgb), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    yield "brightened", 255 * (rgb / 255) ** 0.6
    yield "more contrast", rgb * 1.4 - 40
    yield "equalised", ImageOps.equalize(image)
    yield "saturated", ImageEnhance.Color(image).enhance(1.8)
    yield "warmed", rgb * (1.15, 1, 0.8)
    yield "made grey", np.dstack([gray] * 3)
    yield "made black and white", np.dstack([cv2.threshold(gray, 0, 255, cv2.THRESH_OTSU)[1]] * 3)
    yield "shadows lifted", rgb * (1.8 - 0.8 * cv2.GaussianBlur(gray, (0, 0), 20)[..., None] / 255)
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in gray.shape), indexing="ij")
    yield "vignetted", rgb * (1 - 0.3 * (x**2 + y**2))[..., None]
    yield "sharpened", image.filter(ImageFilter.UnsharpMask(4, 150))
