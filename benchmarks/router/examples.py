"""Training pictures for routing. Photographs and documents get the same handling, so that only the subject tells."""

import cv2
import numpy as np
from numpy.random import Generator
from tamperlens_document.synthetic import LAYOUTS, Family

from tamperlens.routing.kinds import miniature

SIDE = 512  # sources are kept this small, which is still more than the network sees


def shrunk(rgb: np.ndarray) -> np.ndarray:
    scale = SIDE / np.sqrt(rgb.shape[0] * rgb.shape[1])
    return cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def generated(count: int) -> list[np.ndarray]:
    """Invented receipts, invoices, certificates and identity cards, and half as many pages of running text."""
    forms = [shrunk(Family(list(LAYOUTS)[issuer % len(LAYOUTS)], issuer).digital(0)) for issuer in range(count)]
    return forms + [shrunk(_prose(np.random.default_rng(seed))) for seed in range(count // 2)]


def _prose(rng: Generator) -> np.ndarray:
    """Columns of print or of a scrawl, sometimes on ruled paper."""
    page = np.full((1100, 800, 3), 250, np.uint8)
    ink, step, columns = rng.integers(0, 120, 3).tolist(), int(rng.integers(12, 44)), int(rng.choice([1, 1, 2, 3]))
    margin, scrawled, ruled = int(rng.integers(10, 90)), rng.random() < 0.5, rng.random() < 0.25
    width = (800 - margin) // columns
    for y in range(margin + step, int(rng.integers(600, 1100)), step):
        if ruled:
            cv2.line(page, (0, y), (800, y), (170, 190, 220))
        for left in range(margin, 800 - width // 2, width):
            x = left
            while (end := x + int(step * rng.uniform(0.6, 3))) < left + width - margin // columns:
                letters = max(2, (end - x) * 3 // step)
                if scrawled:
                    xs = np.linspace(x, end, 3 * letters) + rng.normal(0, step / 12, 3 * letters)
                    stroke = np.int32([xs, y - rng.exponential(step / 6, len(xs))]).T
                    cv2.polylines(page, [stroke], False, ink, 1 + step // 30, cv2.LINE_AA)
                else:
                    word = "".join(rng.choice(list("aaeeinorstlhdgkmp"), letters))
                    cv2.putText(page, word, (x, y), cv2.FONT_HERSHEY_SIMPLEX, step / 44, ink)
                x = end + step // 3
    return page


def photo(rng: Generator, photos: list[np.ndarray]) -> np.ndarray:
    """Any part of a photograph, down to a mere texture, sometimes cut out or framed."""
    rgb = _part(rng, _any(rng, photos), 0.15 if rng.random() < 0.4 else 0.7)
    if rng.random() < 0.08:
        outline = cv2.convexHull(np.int32(rng.uniform(0.05, 0.95, (12, 2)) * rgb.shape[1::-1]))
        rgb = np.where(cv2.fillPoly(np.zeros_like(rgb), [outline], (1, 1, 1)), rgb, np.uint8(255))
    elif rng.random() < 0.08:
        margins = rng.integers(0, min(rgb.shape[:2]) // 4, 4).tolist()
        rgb = cv2.copyMakeBorder(rgb, *margins, cv2.BORDER_CONSTANT, value=[int(rng.choice([0, 255, 255]))] * 3)
    return _handled(rng, _lit(rng, rgb) if rng.random() < 0.3 else rgb)


def document(rng: Generator, pages: list[np.ndarray], photos: list[np.ndarray]) -> np.ndarray:
    """A page, perhaps blank, on patterned stock or with a picture on it, scanned or photographed."""
    rgb = _part(rng, _any(rng, pages), 0.4 if rng.random() < 0.3 else 0.95).copy()
    height, width = rgb.shape[:2]
    if rng.random() < 0.02:
        return _handled(rng, rng.normal(rng.uniform(225, 260), rng.uniform(0, 3), rgb.shape).clip(0, 255).astype("u1"))
    if rng.random() < 0.3:
        pattern = cv2.resize(_part(rng, _any(rng, photos), 0.2), (width, height))
        rgb = cv2.multiply(rgb, 255 - (rng.uniform(0.1, 0.45) * (255 - pattern)).astype(np.uint8), scale=1 / 255)
    if rng.random() < 0.25:
        wide, high = int(width * rng.uniform(0.15, 0.4)), int(height * rng.uniform(0.15, 0.6))
        x, y = rng.integers(width - wide), rng.integers(height - high)
        rgb[y : y + high, x : x + wide] = cv2.resize(_any(rng, photos), (wide, high), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.55:
        rgb = _lit(rng, _laid_on(rng, rgb, _part(rng, _any(rng, photos), 0.05)))
    return _handled(rng, rgb)


def _any(rng: Generator, pictures: list[np.ndarray]) -> np.ndarray:
    return pictures[rng.integers(len(pictures))]


def _part(rng: Generator, rgb: np.ndarray, least: float) -> np.ndarray:
    high, wide = np.array(rgb.shape[:2]) * rng.uniform(least, 1) * rng.uniform(0.9, 1, 2)
    y, x = rng.integers(rgb.shape[0] - int(high) + 1), rng.integers(rgb.shape[1] - int(wide) + 1)
    return rgb[y : y + int(high), x : x + int(wide)]


def _laid_on(rng: Generator, page: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """The page in perspective, on a table that is plain or cluttered."""
    table = cv2.resize(scene, (SIDE, SIDE))
    plain = rng.random() ** 0.5
    table = cv2.addWeighted(table, 1 - plain, np.full_like(table, table.mean(axis=(0, 1))), plain, 0)
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    angle = rng.normal(0, 0.15)
    corners = (square - 0.5) * rng.uniform(0.5, 1.05, 2) + rng.normal(0, 0.03, (4, 2)) + rng.normal(0, 0.04, 2)
    corners = (corners @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] + 0.5) * SIDE
    warp = cv2.getPerspectiveTransform((square * page.shape[1::-1]).astype(np.float32), corners.astype(np.float32))
    return cv2.warpPerspective(page, warp, (SIDE, SIDE), table, borderMode=cv2.BORDER_TRANSPARENT)


def _lit(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """Under dim, tinted and uneven light."""
    light = rng.uniform(0.5, 1) * rng.uniform(0.75, 1, (3, 3, 1)) * rng.uniform(0.82, 1, 3)
    return cv2.multiply(rgb, cv2.resize((light * 255).astype(np.uint8), rgb.shape[1::-1]), scale=1 / 255)


def _handled(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    small = miniature(np.ascontiguousarray(rgb))
    if rng.random() < 0.12:
        small = cv2.cvtColor(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.2:
        small = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.4, 0.9))
    return np.ascontiguousarray(np.rot90(small, rng.integers(4) if rng.random() < 0.25 else 0))
