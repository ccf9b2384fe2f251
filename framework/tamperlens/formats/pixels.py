"""Every depth and colour model, as 8-bit RGB on white paper.

Colour profiles are not applied: a conversion would blur the traces that analyzers look for.
"""

import numpy as np
from PIL import Image

from tamperlens.api.orientation import TURNS

TRANSPARENT_SHARE = 0.01  # more than a screenshot's rounded corners, or a pixel cleared to put analyzers off
_ORIENTATION_TAG = 0x0112
_BAND_PIXELS = 1 << 18  # converted at a time, so that no second copy of a large picture is made


def rgb_of(image: Image.Image) -> np.ndarray:
    """A Pillow image's pixels, as stored."""
    image.load()
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(eight_bits(np.asarray(image)))
    rgb = np.empty((image.height, image.width, 3), np.uint8)
    rows = 1 + _BAND_PIXELS // image.width
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        if band.has_transparency_data:
            band = Image.alpha_composite(Image.new("RGBA", band.size, "white"), band.convert("RGBA"))
        rgb[top : top + rows] = np.asarray(band if band.mode == "RGB" else band.convert("RGB"))
    return rgb


def is_transparent(image: Image.Image) -> bool:
    """Whether paper shows through enough of the picture to give it edges that it did not have."""
    if not image.has_transparency_data:
        return False
    alpha = np.asarray(image.resize((128, 128), Image.Resampling.NEAREST).convert("RGBA"))[..., 3]
    return bool(np.mean(alpha < 128) >= TRANSPARENT_SHARE)


def rgb_of_samples(samples: np.ndarray, mode: str) -> np.ndarray:
    """`uint8` samples whose channels are those of a Pillow mode."""
    if mode == "RGB":
        return samples
    return rgb_of(Image.frombuffer(mode, samples.shape[1::-1], np.ascontiguousarray(samples), "raw", mode, 0, 1))


def eight_bits(samples: np.ndarray, bits: int | None = None) -> np.ndarray:
    """Unsigned samples keep their top bits. Floats and signed integers have no fixed white, and are stretched."""
    if samples.dtype.kind in "bu":
        bits = bits or samples.itemsize * 8
        if bits > 12:  # scanners put 12 or 14 bits in 16, which would come out black
            bits = max(12, int(samples.max()).bit_length())
        if bits == 8:
            return samples
        return (samples >> (bits - 8) if bits > 8 else samples * np.uint8(255 // (2**bits - 1))).astype(np.uint8)
    levels = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    levels -= min(levels.min(), 0)
    return np.rint(levels * (255 / max(levels.max(), 1))).astype(np.uint8)


def orientation_of(exif: bytes | None) -> int:
    """The orientation in an EXIF block. One that is damaged or invalid counts as upright, as it does in viewers."""
    if not exif:
        return 1
    tags = Image.Exif()
    try:
        tags.load(exif)
        orientation = tags.get(_ORIENTATION_TAG)
    except Exception:  # Pillow's parser has no one error for a damaged block
        return 1
    return orientation if isinstance(orientation, int) and orientation in TURNS else 1
