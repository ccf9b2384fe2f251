"""JPEG in every coding that libjpeg-turbo reads.

Only the first image counts. A phone's gain map, depth map, preview or motion clip follows it in the file, and none of
those is what a person is shown.
"""

from collections.abc import Iterator

import numpy as np
from imagecodecs import jpeg8_decode

from tamperlens.api.errors import Unreadable
from tamperlens.api.jpeg import BASELINE, END, EXTENDED, FRAMES, SCAN, Jpeg
from tamperlens.api.limits import Limits
from tamperlens.api.orientation import upright
from tamperlens.api.page import Exhibit, Page
from tamperlens.formats import resolution
from tamperlens.formats.bounds import check_pixels
from tamperlens.formats.jpeg_repair import with_end_marker, with_true_height
from tamperlens.formats.pixels import eight_bits, orientation_of, rgb_of_samples

MAX_SCANS = 500  # each costs a pass over the picture; encoders write about ten, and libjpeg-turbo's fuzzers stop here
_ASK = "Ask the sender for an ordinary JPEG."
_JFIF, _EXIF = 0xE0, 0xE1
_LOSSLESS = 0xC3
_DCT_CODINGS = {BASELINE, EXTENDED, 0xC2, 0xC9, 0xCA}  # then progressive, and both with arithmetic coding
_UNITS_PER_INCH = {b"\1": 1, b"\2": 2.54}


def pages(exhibit: Exhibit, limits: Limits) -> Iterator[Page]:
    yield page_of(exhibit.path.read_bytes(), exhibit, limits)


def page_of(data: bytes, exhibit: Exhibit, limits: Limits) -> Page:
    jpeg = checked(data, limits)
    jpeg.orientation = orientation_of(_application_data(jpeg, _EXIF, b"Exif\0"))
    page = Page(upright(decode(jpeg), jpeg.orientation), exhibit, jpeg=jpeg if has_blocks(jpeg) else None)
    jfif = _application_data(jpeg, _JFIF, b"JFIF\0")
    densities = int.from_bytes(jfif[8:10]), int.from_bytes(jfif[10:12])
    return resolution.applied(
        page, resolution.stated(densities, _UNITS_PER_INCH.get(jfif[7:8], 0), jpeg.orientation), limits
    )


def checked(data: bytes, limits: Limits) -> Jpeg:
    """The JPEG with its true height and an end marker, unless it is cut short, too large or of an unknown coding."""
    jpeg = Jpeg(data)
    markers = [segment.marker for segment in jpeg.segments]
    if END not in markers and (SCAN not in markers or FRAMES.isdisjoint(markers)):
        raise EOFError
    jpeg = with_true_height(jpeg)
    if jpeg.frame.marker not in (*_DCT_CODINGS, _LOSSLESS):
        raise Unreadable(f"This JPEG uses hierarchical or lossless arithmetic coding, which is not supported. {_ASK}")
    check_pixels(jpeg.frame.width, jpeg.frame.height, limits)
    if markers.count(SCAN) > MAX_SCANS:
        raise Unreadable(f"This JPEG has more scans than the limit of {MAX_SCANS}. {_ASK}")
    return with_end_marker(jpeg)


def decode(jpeg: Jpeg) -> np.ndarray:
    """The RGB pixels, as stored, of a JPEG that `checked` gave."""
    frame = jpeg.frame
    mode = "CMYK" if len(frame.components) == 4 else "RGB"
    if frame.marker == _LOSSLESS:  # which allows no conversion of colours
        samples = eight_bits(jpeg8_decode(jpeg.data), frame.bits)
        return rgb_of_samples(samples, "L" if samples.ndim == 2 else mode)
    samples = eight_bits(jpeg8_decode(jpeg.data, outcolorspace=mode), frame.bits)
    return rgb_of_samples(~samples if mode == "CMYK" else samples, mode)  # Adobe stores inks inverted


def has_blocks(jpeg: Jpeg) -> bool:
    """Whether 8×8 blocks of 8-bit samples lie on the picture's own pixels, as analyzers assume."""
    frame = jpeg.frame
    first, *others = (divmod(component[1], 16) for component in frame.components)
    finest = all(across <= first[0] and down <= first[1] for across, down in others)
    return frame.marker in _DCT_CODINGS and frame.bits == 8 and finest


def _application_data(jpeg: Jpeg, marker: int, prefix: bytes) -> bytes:
    for segment in jpeg.segments:
        if segment.marker == marker and jpeg.data.startswith(prefix, segment.start):
            return jpeg.data[segment.start : segment.end]
    return b""
