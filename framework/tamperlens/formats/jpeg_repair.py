"""Repairs the two faults with which whole JPEGs leave scanners and phones. The coded picture is never changed."""

import re
from itertools import product

import numpy as np
from imagecodecs import jpeg8_decode

from tamperlens.api.jpeg import BASELINE, END, EXTENDED, FRAMES, SCAN, Jpeg

MAX_HEIGHT = 65_500  # libjpeg's; a sheet feeder writes 0 or 65,535 while it does not know the height yet
_PROGRESSIVE = (0xC2, 0xCA)  # with Huffman and with arithmetic coding
_LINE_COUNT = 0xDC  # the DNL marker
_END_MARKER = bytes([0xFF, END])
# Huffman and arithmetic tables, quantisation tables, the line count, the restart interval, comments, and APP0 to 15.
_BETWEEN_SCANS = frozenset({0xC4, 0xCC, 0xDB, _LINE_COUNT, 0xDD, 0xFE, *range(0xE0, 0xF0)})
_AFTER_CODED_DATA = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_MISSING_GREY = 128  # what libjpeg paints where there is no data
_FURTHER_DATA = b"\x5a\xc3\x96\x3c" * 64


def is_progressive(jpeg: Jpeg) -> bool:
    return jpeg.frame.marker in _PROGRESSIVE


def with_true_height(jpeg: Jpeg, stated: int = 0) -> Jpeg:
    """Writes the height into the frame header, where a DNL marker gives it or else the container has `stated` it."""
    height = 0 if 0 < jpeg.frame.height <= MAX_HEIGHT else stated
    for marker, start, end in jpeg.segments:
        if marker == _LINE_COUNT and end - start == 2:
            height = int.from_bytes(jpeg.data[start:end]) or height
            break
    if not 0 < height <= MAX_HEIGHT or height == jpeg.frame.height:
        return jpeg
    at = 1 + next(start for marker, start, _ in jpeg.segments if marker in FRAMES)
    return Jpeg(jpeg.data[:at] + height.to_bytes(2) + jpeg.data[at + 2 :])


def with_end_marker(jpeg: Jpeg) -> Jpeg:
    """Ends a JPEG that has no end marker where its coded data stops, which drops a phone's trailer.

    Raises:
        EOFError: Part of the picture is missing.
    """
    stop = _stop_without_end_marker(jpeg)
    if stop is None:
        return jpeg
    ended = Jpeg(jpeg.data[:stop].rstrip(b"\xff") + _END_MARKER)
    if _is_whole(ended):
        return ended
    if jpeg.segments[-1].marker == END:  # a stray marker in the middle, past which libjpeg may recover
        return jpeg
    raise EOFError


def _stop_without_end_marker(jpeg: Jpeg) -> int | None:
    """Where the file stops being a JPEG after its first scan, or None if an end marker comes first."""
    data = jpeg.data
    at = next((end for marker, _, end in jpeg.segments if marker == SCAN), 0)
    while found := _AFTER_CODED_DATA.search(data, at):
        marker, start = found[0][1], found.end()
        if marker == END:
            return None
        at = start + int.from_bytes(data[start : start + 2])
        if marker == SCAN:
            well_formed = at - start == 6 + 2 * int.from_bytes(data[start + 2 : start + 3])
        else:
            well_formed = marker in _BETWEEN_SCANS and data[at : at + 1] == b"\xff"
        if not well_formed:
            return found.start()
    return len(data)


def _is_whole(jpeg: Jpeg) -> bool:
    """Whether every scan is there, and the last one is complete, so that further data would change no pixel."""
    if not _has_every_scan(jpeg):
        return False
    samples = jpeg8_decode(jpeg.data)
    if jpeg.frame.marker in (BASELINE, EXTENDED) and (samples[-1, -1] == _MISSING_GREY).all():
        return False  # cut at a restart marker, after which further data is skipped
    return np.array_equal(samples, jpeg8_decode(jpeg.data[:-2] + _FURTHER_DATA + _END_MARKER))


def _has_every_scan(jpeg: Jpeg) -> bool:
    """Whether the scans give each frequency of each component down to its last bit."""
    missing = set(product((component[0] for component in jpeg.frame.components), range(64)))
    for marker, start, end in jpeg.segments:
        if marker == SCAN:
            first, last, bits = jpeg.data[end - 3 : end] if is_progressive(jpeg) else (0, 63, 0)
            if not bits & 0x0F:
                missing -= set(product(jpeg.data[start + 1 : end - 3 : 2], range(first, last + 1)))
    return not missing
