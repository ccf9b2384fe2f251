"""A page to train on, crowded with all that is honest yet stands out: shaded cells, codes, pictures, handwriting."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from training.document.synthetic.artwork import BLACK, Canvas, Sheet, Typeface, ink_colour, invented_amount, pick

SIDE, LETTER = 1400, 40  # pixels


def hard_negatives(rng: Generator, faces: Sequence[Typeface], photos: Sequence[np.ndarray]) -> Sheet:
    """The artwork of one such page. The photographs serve as portraits, backgrounds and the dies of stamps."""
    canvas = Canvas(SIDE, SIDE, pick(rng, faces))
    if rng.random() < 0.12:  # the pale picture under a card or a ticket
        faded = 255 - (255 - cv2.resize(pick(rng, photos), (SIDE, SIDE))) * rng.uniform(0.1, 0.4)
        canvas.image.paste(Image.fromarray(faded.astype(np.uint8)))
    if rng.random() < 0.15:
        canvas.guilloche(rng)
    _set_lines(canvas, rng, [face for face in faces if face.script == canvas.typeface.script])

    def spot() -> list[int]:
        return rng.integers(0, SIDE - 350, 2).tolist()

    for figure, chance in ((_code, 0.4), (_screened_panel, 0.4), (_chart, 0.15)):
        if rng.random() < chance:
            canvas.image.paste(Image.fromarray(figure(rng)), tuple(spot()))  # type: ignore[arg-type]
    (x, y), width = spot(), int(rng.integers(140, 260))
    if (extra := rng.random()) < 0.45:
        canvas.portrait(x, y, width, rng)
        if extra < 0.35:
            photo = cv2.resize(pick(rng, photos), canvas.boxes["portrait"][0][2:], interpolation=cv2.INTER_AREA)
            canvas.image.paste(Image.fromarray(photo), (x, y))
    elif extra < 0.8:
        canvas.logo(x, y, width, rng)
    if rng.random() < 0.3:
        x, y = spot()
        canvas.barcode(x, y, rng.uniform(250, 500), rng.uniform(40, 120), rng)
    x, y, u, v = spot() + spot()
    canvas.stamp(x, y, int(rng.integers(150, 340)), rng, rng)
    canvas.impress(u, v, _drawing(pick(rng, photos), rng), pick(rng, [ink_colour(rng)] * 2 + [(30, 30, 35)]), rng)
    for x, y in (spot(), spot()):
        canvas.signature(x, y, int(rng.integers(80, 350)), rng)
    return canvas.sheet()


def _set_lines(canvas: Canvas, rng: Generator, kin: Sequence[Typeface]) -> None:
    y, spacing, ruled = 50.0, rng.uniform(1.0, 1.7), rng.random() < 0.35
    gap, varied = pick(rng, [40, 110, 110, 400]), pick(rng, [0.02, 0.1, 0.2])
    while y < SIDE:
        x = rng.uniform(10, 250)
        while x < SIDE - 100:
            words = canvas.words(rng, 4) if rng.random() < 0.6 else [invented_amount(rng)]
            colour, odd = BLACK, rng.random()
            if odd < 0.05:
                grey = (int(rng.integers(170, 245)),) * 3
                shade = pick(rng, [grey, grey, (255, 250, 130), (205, 225, 250), (255, 255, 255), BLACK])
                cell = x - 9, y - LETTER * 0.95, x + rng.uniform(100, 900), y + LETTER * 0.25
                canvas.pen.rectangle(cell, shade, pick(rng, [None, BLACK]), 2)
                colour = (255, 255, 255) if shade == BLACK else BLACK
            elif odd < 0.11:
                colour = pick(rng, [ink_colour(rng), (int(rng.integers(40, 150)),) * 3])
            elif odd < 0.16:
                words = [pick(rng, "-=*._") * int(rng.integers(5, 40))]
            scale = np.exp(rng.uniform(-0.6, 0.7)) if rng.random() < varied else 1
            x = canvas.write(x, y, words, LETTER * scale, colour, pick(rng, kin) if rng.random() < varied else None)
            x += 10 + rng.exponential(gap)
            if ruled and rng.random() < 0.5:
                canvas.pen.line((x - 12, y - LETTER * spacing + 12, x - 12, y + 12), BLACK, 2)
        if ruled and rng.random() < 0.6:
            canvas.pen.line((0, y + 12, SIDE, y + 12), BLACK, int(rng.integers(1, 4)))
        y += LETTER * spacing * pick(rng, [1, 1, 1, 1, 1, 2, 3])


def _drawing(photo: np.ndarray, rng: Generator) -> Image.Image:
    """A die that is cut from a photograph's outlines."""
    size, stroke = int(rng.integers(150, 340)), rng.uniform(2, 9)
    grey = cv2.resize(photo[..., 1], (size, size)).astype(np.float32)
    ridges = cv2.GaussianBlur(grey, (0, 0), 1.6 * stroke) - cv2.GaussianBlur(grey, (0, 0), stroke)
    inside = np.hypot(*(np.indices(grey.shape) - size / 2)) < 0.48 * size
    return Image.fromarray(((ridges >= np.quantile(ridges, rng.uniform(0.65, 0.9))) & inside) * np.uint8(255))


def _code(rng: Generator) -> np.ndarray:
    """Like a QR code, or a stacked barcode."""
    modules = np.pad(rng.random((int(rng.integers(21, 50)),) * 2) < 0.5, 2, constant_values=True)
    size = rng.uniform(3, 10)
    return cv2.resize(modules * np.uint8(255), None, None, size, size * pick(rng, [1, 1, 0.5]), cv2.INTER_NEAREST)


def _screened_panel(rng: Generator) -> np.ndarray:
    """A tint that is printed as dots."""
    ys, xs = np.indices(rng.integers((40, 120), (200, 600)).tolist()) * rng.uniform(0.5, 1.3)
    dots = np.cos(xs + ys) + np.cos(xs - ys) > rng.uniform(-0.5, 1.6)
    return np.where(dots[..., None], pick(rng, [BLACK, ink_colour(rng)]), 255).astype(np.uint8)


def _chart(rng: Generator) -> np.ndarray:
    chart = np.full((300, 400, 3), 255, np.uint8)
    for left in range(20, 380, 45):
        chart[rng.integers(20, 280) :, left : left + 30] = rng.integers(256, size=3)
    line = np.column_stack([np.arange(0, 400, 20), 150 + rng.normal(0, 20, 20).cumsum()]).astype(np.int32)
    return cv2.polylines(chart, [line], False, ink_colour(rng), 3, cv2.LINE_AA)
