"""Changes a number on a screenshot as a forger does in an image editor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from tamperlens import Box
from training.document.screens.renderers import PrintedNumber, Screenshot
from training.document.synthetic.artwork import Typeface, pick

EDITS = ("retype", "overwrite", "prefix", "copy", "erase")
_SUPERSAMPLING = 3


def editable(shot: Screenshot) -> list[PrintedNumber]:
    """The numbers of three characters or more that show whole, and are large enough to read."""
    height, width = shot.rgb.shape[:2]
    return [
        number
        for number in shot.numbers
        if len(number.text) > 2
        and number.height > 6
        and 3 * number.height < number.baseline < height - number.height
        and 2 * number.height < number.edges[0] < number.edges[-1] < width - number.height
        and np.ptp(shot.rgb[_rows(number), int(number.edges[0]) : int(number.edges[-1]), 1]) > 60
    ]


def _rows(number: PrintedNumber) -> slice:
    return slice(int(number.baseline - 1.1 * number.height - 1), int(number.baseline + 0.22 * number.height + 2))


@dataclass
class ScreenForger:
    """Edits a copy of `shot`, in `rgb`.

    Attributes:
        fonts: The regular and bold faces that the forger has.
        own_font: The chance that the page's own font is used, where it is known.
        off_shade: The chance that the fill misses the colour of the ground by a few levels.
    """

    shot: Screenshot
    rng: Generator
    fonts: Sequence[tuple[Typeface, Typeface]] = ((Typeface(), Typeface()),)
    own_font: float = 0.3
    off_shade: float = 0.1

    def __post_init__(self) -> None:
        self.rgb = self.shot.rgb.copy()

    def make(self, kind: str, number: PrintedNumber) -> Box:
        """Makes one of `EDITS`, and returns the box of the number.

        "retype" replaces the whole number and "overwrite" a digit or two; "prefix" types a digit before it.
        """
        rng, edges, rows = self.rng, number.edges, _rows(number)
        digits = [at for at, character in enumerate(number.text) if character.isdigit()]
        first = pick(rng, [0, pick(rng, digits)])
        last = first + 1 + (first + 1 in digits and rng.random() < 0.4)
        first, last = (0, len(number.text)) if kind == "retype" else (0, 0) if kind == "prefix" else (first, last)
        columns = slice(round(edges[first]), round(edges[last]))
        pixels = self.shot.rgb[rows, int(edges[0]) : int(edges[-1])].reshape(-1, 3).astype(int)
        ground = np.median(self.shot.rgb[rows.start, int(edges[0]) : int(edges[-1])], axis=0)
        miss = pick(rng, [-5, -3, -2, -1]) * np.sign(ground[1] - 128) if rng.random() < self.off_shade else 0
        self.rgb[rows, columns] = ground + miss
        if kind == "copy":
            self._copy_digit(number, first)
        elif kind != "erase":
            text = "".join(str(rng.integers(1, 10)) if old.isdigit() else old for old in number.text[first:last] or "0")
            ink = pixels[np.abs(pixels - ground).sum(1).argmax()]
            ink = np.full(3, 0) if ink.max() < 90 and rng.random() < 0.5 else ink
            self._type(text, number, (edges[first], edges[last]), ink)
        left = round(edges[0] - number.height * (kind == "prefix"))
        return left, rows.start, round(edges[-1]) - left, rows.stop - rows.start

    def _copy_digit(self, number: PrintedNumber, at: int) -> None:
        rng, rows = self.rng, _rows(number)
        like = [each for each in editable(self.shot) if abs(each.height / number.height - 1) < 0.04]
        source = pick(rng, like)
        place = pick(rng, [index for index, character in enumerate(source.text) if character.isdigit()])
        top, left = _rows(source).start, round(source.edges[place])
        piece = self.shot.rgb[top : top + rows.stop - rows.start, left : round(source.edges[place + 1])]
        x, y = np.add((round(number.edges[at]), rows.start), rng.integers(-1, 2, 2))
        self.rgb[y : y + len(piece), x : x + piece.shape[1]] = piece

    def _type(self, text: str, number: PrintedNumber, span: tuple[float, float], ink: np.ndarray) -> None:
        rng, heavy = self.rng, bool(number.typeface and "Bold" in str(number.typeface.path))
        usual = [pair for pair in self.fonts if any(name in str(pair[0].path) for name in ("nSans-", "uSans-"))]
        face = pick(rng, pick(rng, [self.fonts, usual or self.fonts]))[heavy and rng.random() < 0.7]
        face = number.typeface if number.typeface and rng.random() < self.own_font else face
        _, top, _, bottom = face.sized(100).getbbox("1")
        size = 100 * number.height / (bottom - top) * rng.normal(1, pick(rng, [0.02, 0.06]))
        smoothing = pick(rng, ["hinted"] * 6 + ["unhinted"] * 2 + ["coloured"] * 2 + ["none"])
        fine = _SUPERSAMPLING if smoothing in ("unhinted", "coloured") else 1
        font = face.sized(size * fine)
        from_right = span[0] == span[1] or rng.random() < 0.4
        x = span[1] - font.getlength(text) / fine if from_right else span[0]
        left, baseline = round(x) - 2, round(number.baseline + rng.normal(0, pick(rng, [0.2, 0.06 * number.height])))
        region = self.rgb[max(0, baseline - round(2 * number.height)) : baseline + round(number.height), max(0, left) :]
        region = region[:, : round(font.getlength(text) / fine) + 5]
        typed = Image.new("L", (region.shape[1] * fine, len(region) * fine))
        pen = ImageDraw.Draw(typed)
        pen.fontmode = "1" if smoothing == "none" else "L"
        pen.text((2 * fine, round(2 * number.height) * fine), text, 255, font, anchor="ls")
        planes = [np.roll(np.asarray(typed), shift * (smoothing == "coloured"), 1) for shift in (1, 0, -1)]
        cover = cv2.resize(np.dstack(planes), region.shape[1::-1], interpolation=cv2.INTER_AREA) / 255
        region[:] = np.rint(region * (1 - cover) + ink * cover)
