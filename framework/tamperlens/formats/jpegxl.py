"""JPEG XL. One that is a JPEG packed without loss is unpacked to that JPEG, which keeps its traces."""

from collections.abc import Iterator

import imagecodecs
from PIL import Image

from tamperlens.api.limits import Limits
from tamperlens.api.page import Exhibit, Page
from tamperlens.formats import jpeg
from tamperlens.formats.bounds import ANIMATED, check_pixels
from tamperlens.formats.pixels import eight_bits, is_transparent, rgb_of
from tamperlens.toolkit import iso_boxes

_BARE_SIGNATURE = b"\xff\x0a"
_HEADER_BYTES = 16
_SIDE_BITS = (9, 13, 18, 30)
_ASPECT_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def pages(exhibit: Exhibit, limits: Limits) -> Iterator[Page]:
    data = exhibit.path.read_bytes()
    starts: dict[bytes, int] = {}
    if not data.startswith(_BARE_SIGNATURE):
        for name, start, _ in iso_boxes.boxes(exhibit.path):
            starts.setdefault(name, start)
    # A codestream in parts has each part's number before it.
    at = starts[b"jxlp"] + 4 if b"jxlp" in starts else starts.get(b"jxlc", 0)
    width, height, may_be_animated = _header(data[at : at + _HEADER_BYTES])
    check_pixels(width, height, limits)
    if b"jbrd" in starts:
        yield jpeg.page_of(bytes(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)), exhibit, limits)
        return
    samples = imagecodecs.jpegxl_decode(data, index=0, numthreads=1)  # libjxl turns it upright
    if samples.dtype.kind == "f":
        samples = samples.clip(0, 1)
    image = Image.fromarray(eight_bits(samples))
    unchecked = ANIMATED if may_be_animated and _has_second_frame(data) else None
    yield Page(rgb_of(image), exhibit, transparent=is_transparent(image), unchecked=unchecked)


def _has_second_frame(data: bytes) -> bool:
    try:
        imagecodecs.jpegxl_decode(data, index=1, numthreads=1)
    except IndexError:
        return False
    return True


def _header(codestream: bytes) -> tuple[int, int, bool]:
    """A codestream's width and height (ISO/IEC 18181-1), and whether it has the extra fields that animation needs."""
    if not codestream.startswith(_BARE_SIGNATURE):
        raise ValueError("it holds no picture")
    remaining = int.from_bytes(codestream[2:], "little")

    def take(count: int) -> int:
        nonlocal remaining
        remaining, value = divmod(remaining, 1 << count)
        return value

    def side() -> int:
        return 8 * (1 + take(5)) if small else 1 + take(_SIDE_BITS[take(2)])

    small = take(1)
    height, ratio = side(), take(3)
    wide, high = _ASPECT_RATIOS[ratio - 1] if ratio else (side(), height)
    all_default, extra_fields = take(1), take(1)
    return height * wide // high, height, bool(extra_fields and not all_default)
