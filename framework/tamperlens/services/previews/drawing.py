"""Draws pages, crops, maps and boxes. A function that takes an `Original` decodes it, and must run in a sandbox."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tamperlens import formats
from tamperlens.api.limits import Limits
from tamperlens.config.registry import installed
from tamperlens.filestore.files import Files
from tamperlens.screening.heatmaps import MARKED
from tamperlens.services.previews import legibility
from tamperlens.services.previews.cutouts import LINE_SIZE, Cutout, fitted
from tamperlens.services.previews.places import Mark
from tamperlens.toolkit import boxes

RED, AMBER, BLUE, WHITE = (225, 29, 72), (251, 191, 36), (29, 78, 216), (255, 255, 255)
# Fills the part of an aligned picture that the other file does not show.
_ABSENT = (128, 134, 146)
# Levels and their colours with opacity. A map is clear where it is calm, and turns from amber to red at the mark.
_MAP_RAMP = {0: (*AMBER, 0), MARKED // 2: (*AMBER, 0), MARKED - 1: (*AMBER, 140), MARKED: (*RED, 215), 255: (*RED, 255)}
# Every level of a view may matter, so its ramp is opaque, and grows steadily lighter.
_VIEW_RAMP = {
    0: (12, 10, 40, 255),
    64: (90, 30, 130, 255),
    MARKED: (*RED, 255),
    192: (251, 150, 36, 255),
    255: (255, 250, 190, 255),
}
# Strong enough to find on paper, and weak enough to read a word through.
_PRINTED_OPACITY = 0.25
# Lines are one pixel thick for each so many pixels of the picture's longest side.
_PIXELS_PER_LINE_WIDTH = 400
_CROP_LINE_PIXELS = 4
# A line of print is drawn no taller than this, so that two which are set side by side look alike.
_LINE_PIXELS = 28


@dataclass(frozen=True)
class Original:
    """A stored file, the limits under which to decode it, and the password that opens it."""

    files: Files
    sha256: str
    limits: Limits
    password: str | None = field(default=None, repr=False)


class Marking(NamedTuple):
    """What to draw on a page: its 8-bit map at the size wanted, and boxes on a page that is `width` pixels wide."""

    levels: np.ndarray
    marks: Sequence[Mark]
    width: int


def jpeg(original: Original, page: int, side: int) -> bytes:
    return _as_jpeg(_sheet(original, page, side))


def png(original: Original, page: int, side: int) -> bytes:
    return _as_png(_sheet(original, page, side))


def overlay(levels: np.ndarray, view: bool) -> bytes:
    """A map, or one of a result's views, as a coloured PNG to lay over its page."""
    ramp: Mapping[int, tuple[int, ...]] = _VIEW_RAMP if view else _MAP_RAMP
    palette = [np.interp(range(256), list(ramp), channel) for channel in zip(*ramp.values(), strict=True)]
    image = Image.fromarray(levels)
    image.putpalette(np.stack(palette, axis=1).round().astype(np.uint8).tobytes(), "RGBA")
    return _as_png(image)


def marked_png(original: Original, page: int, marking: Marking) -> bytes:
    return _as_png(_marked(_sheet(original, page, max(marking.levels.shape)), marking))


def plain_and_marked(original: Original, page: int, marking: Marking) -> list[bytes]:
    """A page as a JPEG of its map's size and, if anything is marked on it, a second one with the marks."""
    plain = _sheet(original, page, max(marking.levels.shape))
    if not marking.marks and marking.levels.max() < MARKED:
        return [_as_jpeg(plain)]
    return [_as_jpeg(plain), _as_jpeg(_marked(plain, marking))]


def cut_out(original: Original, page: int, cutouts: Sequence[Cutout]) -> list[bytes]:
    """A JPEG of each cutout of one page, from a single decoding."""
    sheet = _sheet(original, page)
    return [_as_jpeg(_cut_out(sheet, cutout)) for cutout in cutouts]


def _cut_out(sheet: Image.Image, cutout: Cutout) -> Image.Image:
    if cutout.print_fit and cutout.outline:
        whole = replace(cutout, window=(0, 0, *cutout.page_size), size=cutout.page_size)
        page = _warped(sheet, whole) if cutout.transform else sheet
        window = legibility.whole_words(page, cutout.window, cutout.outline)
        size = fitted(window)
        if cutout.print_fit == "line":
            window = legibility.without_blank_sides(page, window, cutout.outline)
            size = fitted(window, LINE_SIZE, _LINE_PIXELS / legibility.line_height(cutout.outline, page.size))
        cutout = replace(cutout, window=window, size=size)
    (left, top, width, height), scale = cutout.window, cutout.size[0] / cutout.window[2]
    if cutout.transform:
        image = _warped(sheet, cutout)
    else:
        image = sheet.crop((left, top, left + width, top + height)).resize(cutout.size, Image.Resampling.LANCZOS)
    if cutout.outline:
        x, y, across, down = cutout.outline
        # The frame keeps clear of the box, and nothing is tinted, so that what lies in it stays readable.
        box = [value * scale for value in (x - left, y - top, across, down)]
        line = _CROP_LINE_PIXELS // 2 if cutout.print_fit == "line" else _CROP_LINE_PIXELS
        _frame(ImageDraw.Draw(image), box, BLUE if cutout.blue else RED, line, gap=line)
    return image


def _warped(sheet: Image.Image, cutout: Cutout) -> Image.Image:
    left, top, width, height = cutout.window
    to_window = np.array([[width / cutout.size[0], 0, left], [0, height / cutout.size[1], top], [0, 0, 1]])
    # The link's matrix counts from the middle of a pixel, and Pillow's from its corner.
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    matrix = half @ np.reshape(cutout.transform or (), (3, 3)) @ np.linalg.inv(half) @ to_window
    matrix /= matrix[2, 2]
    # Pillow's warp does not average, so a much larger page is shrunk first.
    if (factor := int(np.sqrt(abs(np.linalg.det(matrix[:2, :2]))))) > 1:
        sheet, matrix = sheet.reduce(factor), np.diag([1 / factor, 1 / factor, 1]) @ matrix
    coefficients = matrix.ravel()[:8].tolist()
    return sheet.transform(
        cutout.size, Image.Transform.PERSPECTIVE, coefficients, Image.Resampling.BICUBIC, fillcolor=_ABSENT
    )


def _marked(plain: Image.Image, marking: Marking) -> Image.Image:
    marked, scale = plain.copy(), plain.width / marking.width
    # Paper has no slider, so only the marked region is tinted.
    tint = ((marking.levels >= MARKED) * 255 * _PRINTED_OPACITY).astype(np.uint8)
    marked.paste(RED, mask=Image.fromarray(tint).resize(plain.size))
    pen, line = ImageDraw.Draw(marked), max(1, round(max(plain.size) / _PIXELS_PER_LINE_WIDTH))
    font, label_height = ImageFont.load_default(max(11, 9 * line)), max(13, 11 * line)
    taken = [boxes.grown(boxes.scaled(mark.box, scale), 2 * line, plain.size[::-1]) for mark in marking.marks]
    for mark, framed in zip(marking.marks, list(taken), strict=True):
        colour, size = BLUE if mark.other else RED, (round(font.getlength(str(mark.number))) + 4 * line, label_height)
        left, top, width, height = label = legibility.label_box(plain, framed, size, taken)
        taken.append(label)
        # A label that had to stand off is tied to its frame, along the foot of the line so as to strike out nothing.
        foot = framed[0] + framed[2] // 2, framed[1] + framed[3] - line
        if top <= foot[1] <= top + height:
            pen.line((left, foot[1], *foot), colour)
        _frame(pen, [value * scale for value in mark.box], colour, line)
        pen.rectangle((left, top, left + width - 1, top + height - 1), colour, WHITE)
        pen.text((left + width / 2, top + height / 2), str(mark.number), WHITE, font, "mm")
    return marked


def _frame(pen: ImageDraw.ImageDraw, box: Sequence[float], colour: tuple[int, ...], line: int, gap: int = 0) -> None:
    """Frames a box from outside, between two white lines, so that it also shows on an object of the same colour."""
    x, y, width, height = box
    edge = max(1, line // 2)
    for ink, reach, thickness in ((WHITE, gap + line + 2 * edge, line + 2 * edge), (colour, gap + line + edge, line)):
        pen.rectangle((x - reach, y - reach, x + width + reach - 1, y + height + reach - 1), None, ink, thickness)


def _sheet(original: Original, page: int, side: int | None = None) -> Image.Image:
    with original.files.local(original.sha256) as path:
        image = Image.fromarray(
            formats.sheet(path, page, original.limits, installed().formats, password=original.password)
        )
    if side:
        image.thumbnail((side, side))
    return image


def _as_jpeg(image: Image.Image) -> bytes:
    return _saved(image, "JPEG", quality=88, subsampling=0)


def _as_png(image: Image.Image) -> bytes:
    return _saved(image, "PNG", compress_level=1)


def _saved(image: Image.Image, format: str, **options: int) -> bytes:
    data = io.BytesIO()
    image.save(data, format, **options)
    return data.getvalue()
