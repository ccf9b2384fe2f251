"""A supply of screenshots, honest and edited, saved in the ways that they reach a claims desk."""

from __future__ import annotations

import shutil
from collections import abc
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from tamperlens import Box, Page
from training.document.screens.designs import font_pairs_in, invented_design
from training.document.screens.edits import EDITS, ScreenForger, editable
from training.document.screens.renderers import (
    PDF_RENDERERS,
    PrintedNumber,
    Screenshot,
    drawn_as_pdf,
    drawn_by_browser,
    drawn_by_pillow,
    first_page_of,
)
from training.document.synthetic.artwork import Typeface, pick
from training.document.synthetic.scanning import saved_as_jpeg

DELIVERIES = ("png", "png", "png", "png", "jpeg", "jpeg", "jpeg twice", "messenger", "black and white")
_SCANNED_DIGIT = 19  # pixels: 10-point type at 200 dpi
_PDF_RENDERERS = ("pdfium", "pdfium", *PDF_RENDERERS)


@dataclass(frozen=True)
class Example:
    """A page, the numbers that it had before any edit, and the kind and box of each edit."""

    page: Page
    numbers: abc.Sequence[PrintedNumber]
    edits: abc.Sequence[tuple[str, Box]]


def invented_screenshots(rng: Generator, fonts: Path) -> abc.Generator[Screenshot]:
    """An endless supply, from Chromium, Pillow, PDFium and Poppler."""
    from playwright.sync_api import sync_playwright

    pairs = font_pairs_in(fonts)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(fonts.resolve().as_uri())
        while True:
            design, way = invented_design(rng, pairs), rng.random()
            if way < 0.2:
                shot = drawn_by_browser(design, tab, hinted=rng.random() < 0.5)
            else:
                shot = drawn_by_pillow(design) if way < 0.45 else drawn_as_pdf(design, pick(rng, _PDF_RENDERERS))
            yield _with_toolbar(shot, pick(rng, pairs)[0], rng) if rng.random() < 0.2 else shot


def screenshot_of(pdf: Path, rng: Generator) -> Screenshot:
    return first_page_of(pdf, pick(rng, [96, 110, 120, 150, rng.uniform(90, 170)]), pick(rng, _PDF_RENDERERS))


def _with_toolbar(shot: Screenshot, typeface: Typeface, rng: Generator) -> Screenshot:
    """A viewer's or a phone's own text is honest, though another renderer drew it."""
    image, size = Image.fromarray(shot.rgb), shot.rgb.shape[1] * rng.uniform(0.013, 0.03)
    pen, ground = ImageDraw.Draw(image), pick(rng, [tuple(shot.rgb[0, 0]), (50, 54, 57), (240, 240, 240)])
    pen.rectangle((0, 0, image.width, 2 * size), ground)
    ink = (0, 0, 0) if ground[1] > 128 else (255, 255, 255)
    for share, text in (0.04, f"{rng.integers(24)}:{rng.integers(10, 60)}"), (0.88, f"{rng.integers(10, 101)}%"):
        pen.text((share * image.width, 0.4 * size), text, ink, typeface.sized(size))
    return replace(shot, rgb=np.asarray(image))


def example_of(
    shot: Screenshot, rng: Generator, fonts: abc.Sequence[tuple[Typeface, Typeface]], edits: int, delivery: str
) -> Example:
    """The screenshot after up to this many edits, saved in one of `DELIVERIES`."""
    if delivery == "jpeg twice":
        shot = replace(shot, rgb=saved_as_jpeg(shot.rgb, int(rng.integers(70, 93))))
    elif delivery == "black and white":
        shot = _scanned(shot, rng)
    forger, numbers = ScreenForger(shot, rng, fonts), editable(shot)
    kinds = [pick(rng, ["retype", "retype", "overwrite", *EDITS]) for _ in range(min(edits, len(numbers)))]
    made = [(kind, forger.make(kind, numbers[at])) for kind, at in zip(kinds, rng.permutation(len(numbers)))]  # noqa: B905
    scale = rng.uniform(0.65, 0.95) if delivery == "messenger" else 1
    way = pick(rng, [cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_LANCZOS4])
    page = Page(cv2.resize(forger.rgb, None, fx=scale, fy=scale, interpolation=way))
    if delivery == "black and white":
        page = Page(_thresholded(page.gray))
    elif delivery != "png":
        page = page.resaved(int(rng.integers(70, 86) if delivery == "messenger" else rng.integers(75, 97)))
    boxes = np.rint(np.array([box for _, box in made]) * scale).astype(int).tolist()
    return Example(
        page,
        _placed(shot.numbers, scale * np.eye(2, 3)),
        [(kind, (x, y, w, h)) for kind, (x, y, w, h) in zip(kinds, boxes, strict=True)],
    )


def _placed(numbers: abc.Sequence[PrintedNumber], placing: np.ndarray) -> list[PrintedNumber]:
    """The numbers once a 2×3 matrix has resized the page and turned it slightly."""
    moved = []
    for number in numbers:
        xs, ys = placing[:, [0]] * number.edges + placing[:, [1]] * number.baseline + placing[:, [2]]
        moved.append(replace(number, edges=xs, baseline=ys.mean(), height=number.height * placing[0, 0]))
    return moved


def _thresholded(gray: np.ndarray) -> np.ndarray:
    return cv2.cvtColor((gray > 150) * np.uint8(255), cv2.COLOR_GRAY2RGB)


def _scanned(shot: Screenshot, rng: Generator) -> Screenshot:
    """A quick stand-in for printing and scanning, which is good enough for a page that ends up black and white."""
    gray = shot.rgb[..., 1] if shot.rgb.mean() > 128 else 255 - shot.rgb[..., 1]
    height = np.median([number.height for number in shot.numbers] or [_SCANNED_DIGIT])
    scale = np.clip(_SCANNED_DIGIT * rng.uniform(0.8, 1.3) / height, 0.7, 2.2)
    placing = cv2.getRotationMatrix2D((0, 0), rng.normal(0, pick(rng, [0.1, 0.5, 1])), scale)
    size = round(gray.shape[1] * scale), round(len(gray) * scale)
    gray = cv2.warpAffine(gray, placing, size, flags=cv2.INTER_CUBIC, borderValue=(255,))
    ragged = cv2.resize(rng.standard_normal((size[1] // 2, size[0] // 2), np.float32), size) * rng.uniform(0.04, 0.3)
    ink = cv2.GaussianBlur((255 - gray) * (rng.uniform(0.95, 1.3) + ragged), (0, 0), rng.uniform(0.5, 1))
    gray = (255 - ink).clip(0, 255).astype(np.uint8)
    rgb = _thresholded(gray) if rng.random() < 0.5 else cv2.cvtColor(gray, cv2.COLOR_GRAY2RGB)
    return Screenshot(rgb, _placed(shot.numbers, placing))
