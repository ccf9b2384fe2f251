"""Training pictures for routing: photographs, and documents as they are scanned, photographed or captured."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from tamperlens import read
from training.document.synthetic import LAYOUTS, Family, Typeface
from training.document.synthetic.artwork import invented_word, pick, typefaces_in
from training.router import artwork
from training.router.scenes import handled, laid_on, lit, part_of, shrunk, table


@dataclass
class Sources:
    """What the examples are made from."""

    photos: Sequence[np.ndarray]
    pages: Sequence[np.ndarray]
    cards: Sequence[np.ndarray]
    screens: Sequence[np.ndarray]

    @classmethod
    def gather(cls, photos: Path, scans: Path, fonts: Path, drawn: int) -> Sources:
        """Reads folders of photographs, scans and fonts, and draws this many cards and screens, and some pages."""
        rng, layouts = np.random.default_rng(0), list(LAYOUTS)
        faces = [face for face in typefaces_in(fonts) if face.script == "latin"] or [Typeface()]
        pictures = pictures_in(photos)
        forms = [Family(layouts[issuer % len(layouts)], issuer, faces).digital(0) for issuer in range(1 + drawn // 6)]
        forms += [artwork.prose(rng) for _ in range(drawn // 10)]
        cards = [artwork.card(rng, pictures, faces) for _ in range(drawn)]
        screens = [artwork.app_screen(rng, pictures, faces) for _ in range(drawn)]
        return cls(pictures, pictures_in(scans) + [shrunk(form) for form in forms], cards, screens)


def pictures_in(folder: Path) -> list[np.ndarray]:
    return [shrunk(next(read(path)).rgb) for path in sorted(folder.rglob("*")) if path.is_file()]


def photo(rng: Generator, sources: Sources) -> np.ndarray:
    """Any part of a photograph, down to a mere texture. Some have a document's trappings, so that those do not tell."""
    rgb = part_of(rng, sources.photos, 0.15 if rng.random() < 0.4 else 0.7)
    trapping = rng.choice(["none", "cut out", "border", "pasted", "caption"], p=[0.66, 0.07, 0.08, 0.14, 0.05])
    if trapping == "cut out":
        outline = cv2.convexHull((rng.uniform(0.05, 0.95, (12, 2)) * rgb.shape[1::-1]).astype(np.int32))
        rgb = np.where(cv2.fillPoly(np.zeros_like(rgb), [outline], (1, 1, 1)), rgb, np.uint8(255))
    elif trapping == "border":
        margins = rng.integers(0, min(rgb.shape[:2]) // 4, 4).tolist()
        rgb = cv2.copyMakeBorder(rgb, *margins, cv2.BORDER_CONSTANT, value=[int(rng.choice([0, 255, 255]))] * 3)
    elif trapping == "pasted":
        rgb = laid_on(rng, rgb, table(rng, sources.photos, 1), rng.uniform(0.25, 0.9, 2), hand=rng.random() < 0.25)
    elif trapping == "caption":
        rgb, caption = rgb.copy(), f"{invented_word(rng)} {rng.integers(10**6)}"
        corner = (8, int(len(rgb) * rng.choice([0.1, 0.95])))
        cv2.putText(rgb, caption, corner, cv2.FONT_HERSHEY_SIMPLEX, len(rgb) / rng.uniform(400, 900), (255, 255, 255))
    return handled(rng, lit(rng, rgb) if rng.random() < 0.3 else rgb)


def document(rng: Generator, sources: Sources) -> np.ndarray:
    subject = rng.choice(["page", "card", "screen"], p=[0.48, 0.35, 0.17])
    if subject == "screen":
        return handled(rng, part_of(rng, sources.screens, 0.6 if rng.random() < 0.2 else 1))
    return handled(rng, _page(rng, sources) if subject == "page" else _card(rng, sources))


def _card(rng: Generator, sources: Sources) -> np.ndarray:
    """A card by itself, or on a desk or in a hand, where it takes an eighth of the picture or more."""
    rgb = pick(rng, sources.cards)
    if rng.random() < 0.12:
        return rgb
    # The picture is squeezed into a square, so the card's shares of its sides depend on how the phone was held.
    shares = rng.uniform(0.5, 0.92) * np.array([1, rng.choice([0.36, 0.42, 0.47, 0.84, 0.94])])
    shares *= max(1, np.sqrt(0.125 / shares.prod()))
    rgb = laid_on(rng, rgb, table(rng, sources.photos, min(1, rng.uniform(0.2, 3))), shares, hand=rng.random() < 0.3)
    return lit(rng, rgb) if rng.random() < 0.45 else rgb


def _page(rng: Generator, sources: Sources) -> np.ndarray:
    """A page, perhaps blank, on patterned stock or with a picture on it, scanned or photographed."""
    rgb = part_of(rng, sources.pages, 0.4 if rng.random() < 0.3 else 0.95).copy()
    height, width = rgb.shape[:2]
    if rng.random() < 0.03:
        return rng.normal(rng.uniform(225, 260), rng.uniform(0, 3), rgb.shape).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        pattern = cv2.resize(part_of(rng, sources.photos, 0.2), (width, height))
        rgb = cv2.multiply(rgb, 255 - (rng.uniform(0.1, 0.45) * (255 - pattern)).astype(np.uint8), scale=1 / 255)
    if rng.random() < 0.25:
        wide, high = int(width * rng.uniform(0.15, 0.4)), int(height * rng.uniform(0.15, 0.6))
        x, y = rng.integers(width - wide), rng.integers(height - high)
        picture = pick(rng, sources.photos)
        rgb[y : y + high, x : x + wide] = cv2.resize(picture, (wide, high), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.6:
        scene = table(rng, sources.photos, min(1, rng.uniform(0, 1.3)))
        rgb = lit(rng, laid_on(rng, rgb, scene, rng.uniform(0.4, 1.05, 2), hand=rng.random() < 0.1))
    return rgb
