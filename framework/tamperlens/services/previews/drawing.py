"""Draws pages, and maps and boxes over them. Whatever takes an `Original` decodes it, and belongs in a sandbox."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tamperlens import formats
from tamperlens.api.limits import Limits
from tamperlens.api.result import Box
from tamperlens.config.registry import installed
from tamperlens.store.files import Files
from tamperlens.store.heatmaps import MARKED

RED = (225, 29, 72)
# Levels and their colours with opacity. A map is clear where it is calm, and turns from amber to red at the mark.
_MAP_RAMP = {
    0: (251, 191, 36, 0),
    MARKED // 2: (251, 191, 36, 0),
    MARKED - 1: (251, 191, 36, 140),
    MARKED: (*RED, 215),
    255: (*RED, 255),
}
# A view's every level may matter, so its ramp is opaque, and grows steadily lighter.
_VIEW_RAMP = {
    0: (12, 10, 40, 255),
    64: (90, 30, 130, 255),
    MARKED: (*RED, 255),
    192: (251, 150, 36, 255),
    255: (255, 250, 190, 255),
}
# Strong enough to find on paper, and weak enough to read a word through.
_PRINTED_OPACITY = 0.35


class Original(NamedTuple):
    files: Files
    sha256: str
    limits: Limits


def jpeg(original: Original, page: int, side: int) -> bytes:
    return _as_jpeg(_sheet(original, page, side))


def png(original: Original, page: int, side: int) -> bytes:
    return _saved(_sheet(original, page, side), "PNG", compress_level=1)


def overlay(levels: np.ndarray, view: bool) -> bytes:
    """A map, or one of a result's views, as a coloured PNG to lay over its page."""
    return _saved(_coloured(levels, _VIEW_RAMP if view else _MAP_RAMP), "PNG", compress_level=1)


def plain_and_marked(
    original: Original, page: int, levels: np.ndarray, boxes: Mapping[Box, str], width: int
) -> list[bytes]:
    """A page as a JPEG of its map's size and, if anything is marked on it, again with its map and labelled boxes.

    Args:
        width: That of the page on which the boxes are given.
    """
    plain = _sheet(original, page, max(levels.shape))
    if not boxes and levels.max() < MARKED:
        return [_as_jpeg(plain)]
    marked, scale = plain.copy(), plain.width / width
    # Paper has no slider, so only the marked region is tinted.
    tint = Image.fromarray(((levels >= MARKED) * 255 * _PRINTED_OPACITY).astype(np.uint8)).resize(plain.size)
    marked.paste(RED, mask=tint)
    pen, unit = ImageDraw.Draw(marked), max(1, round(max(plain.size) / 400))
    font = ImageFont.load_default(max(11, 9 * unit))
    for box, label in boxes.items():
        x, y, across, down = (round(value * scale) for value in box)
        pen.rectangle((x - unit, y - unit, x + across + unit, y + down + unit), outline=RED, width=unit)
        tag_width, tag_height = font.getlength(label) + 4 * unit, max(13, 11 * unit)
        left, top = max(0, min(x - unit, plain.width - tag_width)), max(0, y - unit - tag_height)
        pen.rectangle((left, top, left + tag_width, top + tag_height), fill=RED)
        pen.text((left + tag_width / 2, top + tag_height / 2), label, "white", font, "mm")
    return [_as_jpeg(plain), _as_jpeg(marked)]


def _sheet(original: Original, page: int, side: int) -> Image.Image:
    with original.files.local(original.sha256) as path:
        image = Image.fromarray(formats.sheet(path, page, original.limits, installed().formats))
    image.thumbnail((side, side))
    return image


def _coloured(levels: np.ndarray, ramp: Mapping[int, tuple[int, ...]]) -> Image.Image:
    palette = [np.interp(range(256), list(ramp), channel) for channel in zip(*ramp.values(), strict=True)]
    image = Image.fromarray(levels)
    image.putpalette(np.stack(palette, axis=1).round().astype(np.uint8).tobytes(), "RGBA")
    return image


def _as_jpeg(image: Image.Image) -> bytes:
    return _saved(image, "JPEG", quality=88, subsampling=0)


def _saved(image: Image.Image, format: str, **options: int) -> bytes:
    data = io.BytesIO()
    image.save(data, format, **options)
    return data.getvalue()
