"""The files that the `splicing` benchmarks measure on, and the honest things that people do to photographs."""

from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from tamperlens import Page, read


def pages(folder: Path, most: int | None = None) -> Iterator[tuple[Page, np.ndarray | None]]:
    """The files of a set's half, or `most` of them evenly spread, each with its mask if it has one."""
    files = sorted(folder.glob("*"))
    count = min(len(files), most or len(files))
    for path in (files[index * len(files) // count] for index in range(count)):
        mask = folder.parent / "masks" / f"{path.stem}.png"
        yield next(read(path)), next(read(mask)).gray >= 128 if folder.name == "forged" and mask.exists() else None


def shrunk(rgb: np.ndarray, longest: int) -> np.ndarray:
    scale = min(0.8, longest / max(rgb.shape))
    return cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def screenshot(rgb: np.ndarray) -> Page:
    screen = np.pad(shrunk(rgb, 900), ((90, 70), (25, 25), (0, 0)), constant_values=245)
    screen[:50] = (40, 90, 130)
    cv2.putText(screen, "12:41   Gallery", (20, 34), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255, 255, 255))
    return Page(screen)


def portrait(rgb: np.ndarray) -> Page:
    """Imitates a phone's portrait mode: a smoothed subject before a blurred background."""
    height, width = rgb.shape[:2]
    subject = cv2.ellipse(
        np.zeros((height, width), np.float32), ((width / 2, height * 0.6), (width / 2, height), 0), 1, -1
    )
    subject = cv2.GaussianBlur(subject, (0, 0), 3)
    smoothed, blurred = cv2.bilateralFilter(rgb, 7, 30, 3), cv2.stackBlur(rgb, (width // 60 | 1,) * 2)
    return Page(cv2.blendLinear(smoothed, blurred, subject, 1 - subject)).resaved(95)


def night(rgb: np.ndarray) -> Page:
    """Imitates a phone's night mode: noise, then strong denoising and sharpening."""
    noise = np.random.default_rng(0).standard_normal(rgb.shape, np.float32) * 6
    calm = cv2.bilateralFilter(cv2.add(rgb, noise, dtype=cv2.CV_8U), 9, 45, 4)
    return Page(cv2.addWeighted(calm, 1.7, cv2.GaussianBlur(calm, (0, 0), 1.2), -0.7, 0)).resaved(95)


HANDLING: dict[str, Callable[[np.ndarray], Page]] = {
    "exported as PNG": Page,
    "saved at 75": lambda rgb: Page(rgb).resaved(75),
    "saved at 70, then at 90": lambda rgb: Page(rgb).resaved(70).resaved(90),
    "cropped and saved at 92": lambda rgb: Page(rgb[len(rgb) // 9 :, 27:]).resaved(92),
    "brightened and saved at 92": lambda rgb: Page((255 * (rgb / np.float32(255)) ** 0.85).astype(np.uint8)).resaved(
        92
    ),
    "messenger (1280 pixels, 75)": lambda rgb: Page(shrunk(rgb, 1280)).resaved(75),
    "screenshot": screenshot,
    "portrait blur and beauty filter": portrait,
    "night mode": night,
}
