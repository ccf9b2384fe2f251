"""Tells a signature's logo from a photograph or a screenshot that was pasted into a mail's text."""

import io

import cv2
import numpy as np
from PIL import Image

from tamperlens.formats.pixels import rgb_of
from tamperlens.toolkit.text.numbers import is_amount

ICON_SIDE = 150  # pixels; nothing this small is a photograph or a page
BANNER_HEIGHT = 64  # and neither is a strip this low
MAX_LOGO_PIXELS = 500_000
FLAT_SHARE = 0.6  # of the pixels that must have one of a logo's few colours
FLAT_COLOURS = 4
MAX_SHAPES = 40  # letters and emblems; a screenshot of a payment has more
_COLOUR_STEP = 8  # levels that count as one colour, which hides JPEG ripples
_EDGE_STEP = 48  # levels by which a shape stands out from the ground
_SPECK_PIXELS = 6
_LEGIBLE_PIXELS = 8  # spacers and tracking pixels are lower, and need no reading


def is_logo(data: bytes) -> bool:
    """A logo is tiny, or a few shapes in a few flat colours, and shows no amount. An unreadable file is none."""
    from tamperlens.toolkit.ocr import read_words

    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "GIF", "JPEG", "BMP", "WEBP")) as image:
            if image.width * image.height > MAX_LOGO_PIXELS:
                return False
            rgb = rgb_of(image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False
    is_tiny = max(rgb.shape[:2]) <= ICON_SIDE or min(rgb.shape[:2]) <= BANNER_HEIGHT
    if not (is_tiny or _is_flat(rgb)):
        return False
    return min(rgb.shape[:2]) < _LEGIBLE_PIXELS or not any(is_amount(word.text) for word in read_words(rgb))


def _is_flat(rgb: np.ndarray) -> bool:
    counts = np.bincount(((rgb // _COLOUR_STEP) @ (256 // _COLOUR_STEP) ** np.arange(3)).ravel())
    if np.sort(counts)[-FLAT_COLOURS:].sum() < FLAT_SHARE * counts.sum():
        return False
    gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    outlines = cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > _EDGE_STEP
    areas = cv2.connectedComponentsWithStats(outlines.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return bool(np.sum(areas > _SPECK_PIXELS) <= MAX_SHAPES)
