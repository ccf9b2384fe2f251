"""A JPEG's quantisation tables and coefficients, turned without loss to lie as the upright picture does."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tamperlens.api.orientation import TURNS

if TYPE_CHECKING:
    from tamperlens.api.result import Box

BASELINE, EXTENDED, END, SCAN, TABLES = 0xC0, 0xC1, 0xD9, 0xDA, 0xDB
FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
# Any marker but a restart, the start of the image or TEM, none of which has a length.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_ZIGZAG = np.argsort(sorted(range(64), key=lambda k: (k // 8 + k % 8, k // 8 if (k // 8 + k % 8) % 2 else k % 8)))
# Mirroring a block negates its odd frequencies.
_MIRROR = np.array([1, -1] * 4, np.int16)
_DCT = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8) * np.sqrt([[1 / 8]] + [[1 / 4]] * 7)
# Rounding 64 samples moves a coefficient by less than 4, half this step; 8-bit content times 8 still fits 12 bits.
_FLAT_STEP = 8
_BAND_BLOCKS = 2048  # transformed at a time, so that the floats stay in the processor's cache


class Segment(NamedTuple):
    """A marker, and where its content lies in the file."""

    marker: int
    start: int
    end: int


class Frame(NamedTuple):
    """The frame header. Each component has an id, its sampling factors in one byte, and its table's slot."""

    marker: int
    bits: int
    height: int
    width: int
    components: list[bytes]


@dataclass(eq=False)
class Jpeg:
    """The stored bytes of a JPEG, and the EXIF orientation (1 to 8) that makes it upright.

    `crop` is the part of the upright picture that is shown, where a PDF hides the rest. In a JPEG coded as CMYK or
    RGB, the first component stands in for luma.
    """

    data: bytes = field(repr=False)
    orientation: int = 1
    crop: Box | None = None

    @cached_property
    def segments(self) -> list[Segment]:
        """The first image's segments, in order. The last is `END` unless the file stops early."""
        segments: list[Segment] = []
        end = 0
        while found := _MARKER.search(self.data, end):
            marker, at = found[0][1], found.end()
            if marker == END:
                return [*segments, Segment(END, at, at)]
            end = at + int.from_bytes(self.data[at : at + 2])
            segments.append(Segment(marker, at + 2, end))
        return segments

    @cached_property
    def frame(self) -> Frame:
        for marker, start, end in self.segments:
            if marker in FRAMES:
                bits, height, width = struct.unpack_from(">BHH", self.data, start)
                return Frame(marker, bits, height, width, [self.data[at : at + 3] for at in range(start + 6, end, 3)])
        raise ValueError("it has no frame header")

    @cached_property
    def tables(self) -> np.ndarray:
        """The quantisation steps of each component, luma first: components × 8 × 8, by vertical frequency first."""
        slots: dict[int, np.ndarray] = {}
        scanning = False
        for marker, at, end in self.segments:
            scanning |= marker == SCAN
            while marker == TABLES and at < end:
                wide, slot = divmod(self.data[at], 16)
                steps = np.frombuffer(self.data, ">u2" if wide else "u1", 64, at + 1)
                if not (scanning and slot in slots):
                    slots[slot] = steps[_ZIGZAG].reshape(8, 8)
                at += 1 + steps.nbytes
        tables = np.array([slots[component[2]] for component in self.frame.components], np.int64).clip(1)
        return tables.swapaxes(1, 2) if TURNS[self.orientation].transpose else tables

    @cached_property
    def origin(self) -> tuple[int, int]:
        """The x and y, each from 0 to 7, at which the first whole block starts on the upright picture."""
        x, y, _, _ = self._window
        return -x % 8, -y % 8

    @cached_property
    def coefficients(self) -> np.ndarray:
        """Quantised luma coefficients of the whole blocks from `origin` on: `int16`, rows × columns × 8 × 8."""
        blocks = self._stored_blocks()
        turn = TURNS[self.orientation]
        if turn.transpose:
            blocks = blocks.transpose(1, 0, 3, 2)
        if turn.mirror_x:
            blocks = blocks[:, ::-1] * _MIRROR
        if turn.mirror_y:
            blocks = blocks[::-1] * _MIRROR[:, None]
        x, y, width, height = self._window
        blocks = blocks[(y + 7) // 8 : max(y + height, 0) // 8, (x + 7) // 8 : max(x + width, 0) // 8]
        blocks = np.ascontiguousarray(blocks)
        blocks.flags.writeable = False
        return blocks

    @property
    def _window(self) -> Box:
        """What is shown, measured from the corner of the upright picture's first whole block."""
        turn = TURNS[self.orientation]
        width, height = self.frame.width, self.frame.height
        if turn.transpose:
            width, height = height, width
        x, y, shown_width, shown_height = self.crop or (0, 0, width, height)
        return x - width % 8 * turn.mirror_x, y - height % 8 * turn.mirror_y, shown_width, shown_height

    def _stored_blocks(self) -> np.ndarray:
        """The first component's coefficients, exactly as they were coded.

        libjpeg's Python bindings give pixels only, or end the process on a damaged file. So the file is decoded as
        if it had 12 bits and one flat table: nothing then clips or rounds away, and a DCT gives the integers back.
        """
        from imagecodecs import jpeg8_decode

        data = bytearray(self.data)
        for marker, at, end in self.segments:
            if marker in FRAMES:
                data[at - 3], data[at] = EXTENDED if marker == BASELINE else marker, 12
            while marker == TABLES and at < end:
                steps = _FLAT_STEP.to_bytes(2 if data[at] >> 4 else 1) * 64
                data[at + 1 : at + 1 + len(steps)] = steps
                at += 1 + len(steps)
        stored, wanted = {1: ("GRAY", "GRAY"), 3: ("YCbCr", "GRAY"), 4: ("CMYK", "CMYK")}[len(self.frame.components)]
        samples = np.atleast_3d(jpeg8_decode(data, colorspace=stored, outcolorspace=wanted))[..., 0]

        rows, columns = self.frame.height // 8, self.frame.width // 8
        tiles = samples[: rows * 8, : columns * 8].reshape(rows, 8, columns, 8).swapaxes(1, 2)
        basis = (np.kron(_DCT, _DCT).T / _FLAT_STEP).astype(np.float32)
        blocks = np.empty((rows, columns, 8, 8), np.int16)
        band = 1 + _BAND_BLOCKS // (columns + 1)
        for row in range(0, rows, band):
            levels = tiles[row : row + band].astype(np.float32, order="C")
            levels -= 2048
            blocks[row : row + band] = np.rint(levels.reshape(-1, 64) @ basis).reshape(levels.shape)
        return blocks
