"""Screenshots of real born-digital PDFs, in which an amount is painted over and typed again."""

import re

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tamperlens.toolkit import boxes
from tamperlens.toolkit.words import WORDS
from training.content.edits import altered

SCREEN_DPI = 110
AMOUNT = re.compile(r"\D{0,3}[1-9]\d*(?:[.,]\d{3})*[.,]\d\d\D{0,3}")
MIN_AMOUNTS = 3


def pair(page, edit, rng, largest):
    """The honest and the edited screenshot of a page, or None if it is a scan or has few amounts."""
    words = page.extract(WORDS) if page.rendered else []
    amounts = [it for it in words if it.confidence is None and not it.strip.angle and AMOUNT.fullmatch(it.text)]
    if len(amounts) < MIN_AMOUNTS:
        return None
    if largest:
        top = max(_cents(it) for it in amounts)
        amounts = [it for it in amounts if _cents(it) == top]
    word, honest = rng.choice(amounts), Image.fromarray(page.rgb)
    x, y, width, height = word.box
    pixels = page.rgb[boxes.slices(word.box)].reshape(-1, 3)
    paper = np.median(pixels, axis=0)
    ink = pixels[np.abs(pixels - paper).sum(axis=1).argmax()]
    forged = honest.copy()
    draw = ImageDraw.Draw(forged)
    draw.rectangle((x - 1, y, x + width, y + height), tuple(paper.astype(int)))
    text = altered(word.text, edit, rng).replace("€", "")  # the font has no euro sign
    draw.text((x + width, y + 0.85 * height), text, tuple(ink), ImageFont.load_default(0.95 * height), anchor="rs")
    size = [round(side * SCREEN_DPI / page.dpi) for side in honest.size]
    return [picture.resize(size, Image.Resampling.LANCZOS) for picture in (honest, forged)]


def _cents(word):
    return int(re.sub(r"\D", "", word.text))
