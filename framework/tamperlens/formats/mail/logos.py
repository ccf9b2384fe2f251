"""Tells a signature's logo from a photograph or a screenshot that was pasted into a mail's text."""

import io

import cv2
import numpy as np
from PIL import Image

from tamperlens.formats.pixels import rgb_of

ICON_SIDE = 150  # pixels; nothing this small can be judged, whatever it shows
BANNER_HEIGHT = 64  # and neither can a strip this low
MAX_LOGO_PIXELS = 500_000
FLAT_SHARE = 0.6  # of the pixels that must have one of a logo's few colours
FLAT_COLOURS = 4
MAX_SHAPES = 40  # letters and emblems; a screenshot of a payment has more
_COLOUR_STEP = 8  # levels that count as one colour, which hides JPEG ripples
_EDGE_STEP = 48  # levels by which a shape stands out from the ground
_SPECK_PIXELS = 6


def is_logo(data: bytes) -> bool:
    """A logo is tiny, or it is a few shapes in a few flat colours. A file that cannot be read here is none."""
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "GIF", "JPEG", "BMP", "WEBP")) as image:
            if max(image.size) <= ICON_SIDE or min(image.size) <= BANNER_HEIGHT:
                return True
            if image.width * image.height > MAX_LOGO_PIXELS:
                return False
            rgb = rgb_of(image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False
    counts = np.bincount(((rgb // _COLOUR_STEP) @ (256 // _COLOUR_STEP) ** np.arange(3)).ravel())
    if np.sort(counts)[-FLAT_COLOURS:].sum() < FLAT_SHARE * counts.sum():
        return False
    gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    outlines = cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > _EDGE_STEP
    areas = cv2.connectedComponentsWithStats(outlines.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return bool(np.sum(areas > _SPECK_PIXELS) <= MAX_SHAPES)
