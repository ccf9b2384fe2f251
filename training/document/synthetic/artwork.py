"""A page as its issuer designed it, before printing: the things that can be drawn on one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tamperlens import Box

Colour = tuple[int, ...]
BLACK: Colour = (0, 0, 0)
ALPHABETS = {
    "latin": "aabcdeeefghiiklmnnooprrssttuvwy",
    "arabic": "".join(map(chr, [*range(0x627, 0x63B), *range(0x641, 0x64B)])),
    "chinese": "".join(map(chr, range(0x4E00, 0x9000, 53))),
}


@dataclass(frozen=True)
class Typeface:
    """A font file and the script written with it. No file means the font that Pillow bundles."""

    path: Path | None = None
    script: str = "latin"

    def sized(self, size: float) -> Any:
        return _font(self.path, max(5, round(size)))


@lru_cache(maxsize=256)
def _font(path: Path | None, size: int) -> Any:
    return ImageFont.truetype(path, size) if path else ImageFont.load_default(size)


def typefaces_in(folder: Path) -> list[Typeface]:
    """The fonts in a folder, each taken for Arabic or Chinese if its name holds `Arabic` or `CJK`."""
    return [
        Typeface(path, "arabic" if "Arabic" in path.name else "chinese" if "CJK" in path.name else "latin")
        for path in sorted(folder.glob("*.[ot]t[fc]"))
    ]


@dataclass
class Sheet:
    """A page's pixels, and where its words, stamps, signatures and portraits are."""

    rgb: np.ndarray
    boxes: dict[str, list[Box]] = field(default_factory=dict)
    typeface: Typeface = Typeface()

    def boxes_placed(self, placing: np.ndarray, size: tuple[int, int]) -> dict[str, list[Box]]:
        """The boxes that are still mostly seen once a 2×3 matrix has placed the sheet in a picture of `size`."""
        boxes = {}
        for kind, drawn in self.boxes.items():
            sides = np.reshape(drawn, (-1, 1, 4))
            corners = sides[..., :2] + sides[..., 2:] * [(0, 0), (1, 0), (0, 1), (1, 1)]
            moved = corners @ placing[:, :2].T + placing[:, 2]
            low, high = np.maximum(moved.min(1), 0).astype(int), np.minimum(moved.max(1) + 1, size).astype(int)
            seen = (high - low > np.maximum(3, 0.6 * np.ptp(moved, axis=1))).all(1)
            boxes[kind] = [tuple(box) for box in np.hstack([low, high - low])[seen].tolist()]
        return boxes


def pick(rng: np.random.Generator, choices: Sequence[Any]) -> Any:
    return choices[int(rng.integers(len(choices)))]


def invented_word(rng: np.random.Generator, script: str = "latin") -> str:
    """Letters that mean nothing."""
    length = rng.integers(2, 5 if script == "chinese" else 9)
    word = "".join(pick(rng, ALPHABETS[script]) for _ in range(length))
    return pick(rng, [word, word, word.title(), word.upper(), word.title() + ":"])


def invented_amount(rng: np.random.Generator) -> str:
    return f"{rng.integers(10 ** rng.integers(1, 5))}.{rng.integers(100):02}"


def ink_colour(rng: np.random.Generator) -> Colour:
    """The blue, violet, red or green of a stamp pad or a pen."""
    base = pick(rng, [(50, 70, 200), (30, 40, 150), (110, 70, 190), (205, 45, 55), (30, 130, 120)])
    return tuple(int(level) for level in np.clip(base + rng.normal(0, 14, 3), 0, 255))


class Canvas:
    """Draws on white, and remembers what it drew where."""

    def __init__(self, width: int, height: int, typeface: Typeface) -> None:
        self.image = Image.new("RGB", (width, height), "white")
        self.pen = ImageDraw.Draw(self.image)
        self.typeface = typeface
        self.boxes: dict[str, list[Box]] = {"word": [], "stamp": [], "signature": [], "portrait": []}

    def sheet(self) -> Sheet:
        return Sheet(np.asarray(self.image), self.boxes, self.typeface)

    def words(self, rng: np.random.Generator, most: int) -> list[str]:
        return [invented_word(rng, self.typeface.script) for _ in range(rng.integers((most + 1) // 2, most + 1))]

    def write(
        self,
        x: float,
        y: float,
        words: Sequence[str],
        size: float,
        colour: Colour = BLACK,
        face: Typeface | None = None,
    ) -> float:
        """Sets words on a baseline as far as the margin, and returns where the next would start."""
        font = (face or self.typeface).sized(size)
        for word in words:
            left, top, right, bottom = font.getbbox(word, anchor="ls")
            if x + right > self.image.width - size:
                break
            self.pen.text((x, y), word, colour, font, anchor="ls")
            self.boxes["word"].append((int(x + left), int(y + top), right - left, bottom - top))
            x += right + size * 0.5
        return x

    def stamp(self, x: int, y: int, size: int, design: np.random.Generator, hand: np.random.Generator) -> None:
        """One impression, turned and inked by `hand`, of the rubber stamp that `design` cuts."""
        die = Image.new("L", (size, size))
        pen, rim = ImageDraw.Draw(die), int(design.integers(2, 3 + size // 35))
        if design.random() < 0.6:
            pen.ellipse((2, 2, size - 3, size - 3), outline=255, width=rim)
            pen.ellipse((size * 0.08, size * 0.08, size * 0.92, size * 0.92), outline=255, width=2)
        else:
            pen.rectangle((size * 0.08, size * 0.25, size * 0.92, size * 0.75), outline=255, width=rim)
        for row in (0.36, 0.5, 0.64):
            word = invented_word(design, self.typeface.script).upper()[:6]
            pen.text((size / 2, size * row), word, 255, self.typeface.sized(size / 7), anchor="mm", stroke_width=1)
        self.impress(x, y, die, ink_colour(design), hand)

    def impress(self, x: int, y: int, die: Image.Image, colour: Colour, hand: np.random.Generator) -> None:
        """Stamps with a square die, which is white where it takes ink."""
        size = die.width
        cover = np.asarray(die.rotate(hand.uniform(-40, 40), Image.Resampling.BICUBIC)) / 255
        pressure = cv2.resize(hand.uniform(0.55, 1.1, (4, 4)), (size, size), interpolation=cv2.INTER_CUBIC)
        grain = cv2.GaussianBlur(hand.normal(0, 0.6, (size, size)), (0, 0), 1)
        self._overprint("stamp", x, y, cover * np.clip(pressure + grain, 0, 1), colour)

    def signature(self, x: int, y: int, width: int, hand: np.random.Generator) -> None:
        """A looping stroke of a pen."""
        height, along = width * 2 // 5, np.linspace(0, 1, 500)
        loops = np.cumsum(np.interp(along, np.linspace(0, 1, 12), hand.uniform(0.03, 0.16, 12)))
        reach = np.interp(along, np.linspace(0, 1, 9), hand.uniform(0.08, 0.45, 9))
        xs = width * (0.1 + 0.8 * along + 0.07 * np.cos(loops))
        ys = height * (0.5 + reach * np.sin(loops + hand.uniform(0, 1)))
        cover = np.zeros((height, width), np.uint8)
        points = np.rint(np.stack([xs, ys], 1) * 16).astype(np.int32)
        cv2.polylines(cover, [points], False, (255,), int(hand.integers(1, 3 + width // 200)), cv2.LINE_AA, 4)
        self._overprint("signature", x, y, cover / 255, ink_colour(hand) if hand.random() < 0.6 else (25, 25, 35))

    def portrait(self, x: int, y: int, width: int, sitter: np.random.Generator) -> None:
        """A head and shoulders before a plain wall."""
        height = width * 9 // 7
        picture = np.full((height, width, 3), sitter.uniform(150, 225) + sitter.normal(0, 12, 3), np.float32)
        skin, hair = np.array([235, 185, 155]) * sitter.uniform(0.45, 1), sitter.uniform(15, 90) * np.array([1.3, 1, 1])
        ovals = [
            (0.5, 1.0, 0.48, 0.26, sitter.uniform(20, 160, 3)),
            (0.5, 0.68, 0.12, 0.14, skin * 0.85),
            (0.5, 0.36, 0.29, 0.27, hair),
            (0.5, 0.45, 0.24, 0.25, skin),
            (0.4, 0.42, 0.04, 0.015, hair),
            (0.6, 0.42, 0.04, 0.015, hair),
            (0.5, 0.59, 0.08, 0.015, skin * [0.8, 0.55, 0.55]),
        ]
        for across, down, wide, tall, colour in ovals:
            centre = int(width * (across + sitter.normal(0, 0.008))), int(height * down)
            cv2.ellipse(picture, centre, (int(width * wide), int(height * tall)), 0, 0, 360, colour.tolist(), -1)
        light = cv2.resize(sitter.uniform(0.8, 1.1, (5, 4)), (width, height), interpolation=cv2.INTER_CUBIC)
        picture = cv2.GaussianBlur(picture, (0, 0), width / 130) * light[..., None]
        self.image.paste(Image.fromarray(picture.clip(0, 255).astype(np.uint8)), (x, y))
        self.boxes["portrait"].append((x, y, width, height))

    def guilloche(self, design: np.random.Generator) -> None:
        """Fine waves over the whole page."""
        xs = np.arange(0, self.image.width + 6, 6)
        colour = tuple(int(255 - (255 - level) * 0.25) for level in ink_colour(design))
        period, swing = design.uniform(20, 60), design.uniform(8, 30)
        for y in range(-30, self.image.height + 30, int(design.integers(9, 18))):
            self.pen.line(np.column_stack([xs, y + swing * np.sin(xs / period + y / 25)]).ravel().tolist(), colour)

    def barcode(self, x: float, y: float, width: float, height: float, rng: np.random.Generator) -> None:
        edges = x + np.cumsum(rng.integers(1, 4, 60)) * width / 120
        for left, right in edges.reshape(-1, 2):
            self.pen.rectangle((left, y, max(left, right - 1), y + height), BLACK)

    def logo(self, x: int, y: int, size: int, design: np.random.Generator) -> None:
        for _ in range(4):
            left, top = design.uniform(0, size / 2, 2)
            shape = pick(design, [self.pen.ellipse, self.pen.rectangle])
            shape((x + left, y + top, x + left + size / 2, y + top + size / 2), ink_colour(design))

    def _overprint(self, kind: str, x: int, y: int, cover: np.ndarray, colour: Colour) -> None:
        under = np.asarray(self.image.crop((x, y, x + cover.shape[1], y + cover.shape[0])))
        inked = under * (1 - cover[..., None] * (1 - np.array(colour) / 255))
        self.image.paste(Image.fromarray(inked.astype(np.uint8)), (x, y))
        left, top, width, height = cv2.boundingRect((cover > 0.1).astype(np.uint8))
        self.boxes[kind].append((x + left, y + top, width, height))
