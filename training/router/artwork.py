"""Invented cards, app screens and running text. They are drawn coarsely, since the network sees only a miniature."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from training.document.synthetic.artwork import Typeface, invented_amount, invented_word, pick

Colour = tuple[int, ...]


def card(rng: Generator, photos: Sequence[np.ndarray], faces: Sequence[Typeface]) -> np.ndarray:
    """An identity or bank card: a heading, a few lines and often a portrait, on plain or patterned stock."""
    width, height, is_dark = 428, 270, rng.random() < 0.12
    stock = np.full(
        (height, width, 3), _vivid(rng) if is_dark else rng.uniform(195, 250) + rng.uniform(-22, 5, 3), "u1"
    )
    if rng.random() < 0.4:
        share = rng.uniform(0.05, 0.3)
        stock = cv2.addWeighted(stock, 1 - share, cv2.resize(pick(rng, photos), (width, height)), share, 0)
    image, face = Image.fromarray(stock), pick(rng, faces)
    pen, ink = ImageDraw.Draw(image), (240, 240, 240) if is_dark else tuple(rng.integers(0, 80, 3).tolist())
    has_band = rng.random() < 0.4
    if has_band:
        pen.rectangle((0, 0, width, 46), _vivid(rng))
    heading = _words(rng, 3).upper()
    pen.text((rng.uniform(12, 90), 12), heading, "white" if has_band else ink, face.sized(rng.uniform(15, 25)))
    left = 20
    if rng.random() < 0.8:
        wide, on_left = int(rng.uniform(85, 135)), rng.random() < 0.75
        portrait = Image.fromarray(cv2.resize(pick(rng, photos), (wide, wide * 5 // 4), interpolation=cv2.INTER_AREA))
        corner = (18 if on_left else width - wide - 18, int(rng.uniform(56, 95)))
        image.paste(portrait.convert("L") if rng.random() < 0.4 else portrait, corner)
        left += (wide + 20) * on_left
    has_code, size = rng.random() < 0.25, rng.uniform(11, 21)
    for y in np.linspace(rng.uniform(56, 85), 180 if has_code else rng.uniform(190, 240), rng.integers(3, 9)):
        line = _words(rng, 2) if rng.random() < 0.6 else str(rng.integers(10**9))
        pen.text((left, y), line, ink, face.sized(size))
    for y in (220, 242) if has_code else ():
        pen.text((14, y), "<".join(_words(rng, 9).upper().split())[:32], ink, face.sized(18))
    return np.asarray(image)


def app_screen(rng: Generator, photos: Sequence[np.ndarray], faces: Sequence[Typeface]) -> np.ndarray:
    """A screenshot of an app in a dark, light or coloured theme: a column of panels, rows, buttons and messages."""
    width, height = (340, int(rng.uniform(600, 760))) if rng.random() < 0.85 else (720, 440)
    theme = rng.choice(["dark", "light", "coloured"], p=[0.55, 0.3, 0.15])
    level = rng.uniform(222, 255) if theme == "light" else rng.uniform(0, 45) * (rng.random() < 0.8)
    ground = np.array(_vivid(rng)) if theme == "coloured" else level + rng.uniform(-9, 9, 3) * rng.integers(3)
    text = 20 if theme == "light" else 245

    def shade(share: float) -> Colour:
        return tuple(np.clip(ground + share * (text - ground), 0, 255).astype(int).tolist())

    image, face, accent = Image.new("RGB", (width, height), shade(0)), pick(rng, faces), _vivid(rng)
    pen, margin, size = ImageDraw.Draw(image), rng.uniform(8, 30), rng.uniform(11, 17)

    def write(x: float, y: float, words: str, scale: float = 1, anchor: str = "lm", ink: Colour | None = None) -> None:
        pen.text((x, y), words, ink or shade(rng.uniform(0.55, 1)), face.sized(size * scale), anchor)

    if rng.random() < 0.2:
        pen.rectangle((0, 0, width, rng.uniform(60, 220)), accent)
    if rng.random() < 0.8:
        write(margin, 14, "10:24", 0.8)
        write(width - margin, 14, "5G 80%", 0.8, "rm")
    y, last = rng.uniform(30, 80), height * rng.uniform(0.45, 1)
    while y < last:
        block = rng.choice(
            ["title", "amount", "rows", "button", "message", "emblem"], p=[0.15, 0.2, 0.35, 0.1, 0.1, 0.1]
        )
        step = size * rng.uniform(2, 4)
        high = {"amount": rng.uniform(70, 190), "rows": step * rng.integers(2, 8), "emblem": 90}.get(block, 44)
        middle, frame = (width / 2, y + high / 2), (margin, y, width - margin, y + high)
        if block == "button" or (block in ("amount", "rows") and rng.random() < 0.6):
            is_accented = block == "button" or rng.random() < 0.2
            pen.rounded_rectangle(frame, rng.uniform(0, 22), accent if is_accented else shade(rng.uniform(0.04, 0.2)))
        if block == "title":
            write(margin, middle[1], _words(rng, 2), rng.uniform(1.2, 2))
        elif block == "amount":
            write(*middle, invented_amount(rng), rng.uniform(1.8, 3.2), "mm", pick(rng, [accent, None]))
        elif block == "button":
            write(*middle, _words(rng, 2), 1, "mm")
        elif block == "message":
            left = pick(rng, [margin, width - margin - 220])
            pen.rounded_rectangle((left, y, left + 220, y + high), 14, pick(rng, [accent, shade(0.15)]))
            write(left + 10, middle[1], _words(rng, 3))
        elif block == "emblem" and rng.random() < 0.3:
            image.paste(Image.fromarray(cv2.resize(pick(rng, photos), (120, 90))), (width // 2 - 60, int(y)))
        elif block == "emblem":
            pen.circle(middle, rng.uniform(20, 44), accent)
        else:
            has_icons, is_ruled = rng.random(2) < 0.45
            for row in np.arange(y + step / 2, y + high, step):
                if has_icons:
                    pen.circle((margin + 22, row), size, pick(rng, [accent, shade(0.3), _vivid(rng)]))
                if is_ruled:
                    pen.line((margin, row + step / 2, width - margin, row + step / 2), shade(0.15))
                write(margin + 10 + 36 * has_icons, row, _words(rng, 2))
                write(width - margin - 10, row, invented_amount(rng), 1, "rm")
        y += high + rng.uniform(6, 30)
    return np.asarray(image)


def _words(rng: Generator, most: int) -> str:
    return " ".join(invented_word(rng) for _ in range(rng.integers((most + 1) // 2, most + 1)))


def _vivid(rng: Generator) -> Colour:
    hsv = np.array([[[rng.uniform(0, 180), rng.uniform(110, 255), rng.uniform(80, 230)]]], np.uint8)
    return tuple(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0].tolist())


def prose(rng: Generator) -> np.ndarray:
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
