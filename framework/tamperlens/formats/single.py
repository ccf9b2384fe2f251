"""The formats of one picture that Pillow reads. An animation gives its first frame, and is never cleared."""

import io
import struct
from collections.abc import Iterator
from importlib import import_module

import numpy as np
from PIL import Image

from tamperlens.api.errors import Unreadable
from tamperlens.api.limits import Limits
from tamperlens.api.orientation import upright
from tamperlens.api.page import Exhibit, Page
from tamperlens.formats import resolution
from tamperlens.formats.bounds import ANIMATED, ASK_SMALLER, check_pixels
from tamperlens.formats.pixels import is_transparent, orientation_of, rgb_of

# Pillow's own classes say what is wrong with a file, where `Image.open` says only that it cannot identify it.
_PLUGINS = {"png": "Png", "webp": "WebP", "gif": "Gif", "bmp": "Bmp", "avif": "Avif", "jpeg2000": "Jpeg2K"}
_PICTURE_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"pHYs", b"eXIf"}
_BMP_BIT_MASKS = b"\3\0\0\0"


def pages(exhibit: Exhibit, limits: Limits) -> Iterator[Page]:
    try:
        page = _decode(exhibit, limits)
    except Image.DecompressionBombError as error:
        cause = f"The picture is too large: it is past the limit of {limits.pixels:,} pixels."
        raise Unreadable(f"{cause} {ASK_SMALLER}") from error
    yield page


def _decode(exhibit: Exhibit, limits: Limits) -> Page:
    data, animated = exhibit.path.read_bytes(), False
    if exhibit.format == "png":
        data, animated = _bare_png(data, limits)
    elif exhibit.format == "webp":
        _check_webp(data, limits)
    plugin = _PLUGINS[exhibit.format]
    try:
        image = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(io.BytesIO(data))
    except OSError:
        if exhibit.format != "bmp" or data[30:34] != _BMP_BIT_MASKS:
            raise
        return Page(_unusual_bmp(data, limits), exhibit)
    check_pixels(image.width, image.height, limits)
    rgb, transparent, info = rgb_of(image), is_transparent(image), image.info
    unchecked = ANIMATED if animated or getattr(image, "is_animated", False) else None
    image.close()
    orientation = orientation_of(info.get("exif"))
    page = Page(upright(rgb, orientation), exhibit, transparent=transparent, unchecked=unchecked)
    return resolution.applied(page, resolution.stated(info.get("dpi", (0, 0)), 1, orientation), limits)


def _bare_png(data: bytes, limits: Limits) -> tuple[bytes, bool]:
    """The file without the comments, profiles and frames for whose faults Pillow refuses it, and if it had frames."""
    if len(data) >= 24 and data[12:16] == b"IHDR":
        check_pixels(int.from_bytes(data[16:20]), int.from_bytes(data[20:24]), limits)
    view, at, name = memoryview(data), 8, b""
    kept, animated = [view[:at]], False
    while at < len(data) and name != b"IEND":
        name, end = data[at + 4 : at + 8], at + 12 + int.from_bytes(data[at : at + 4])
        if name in _PICTURE_CHUNKS:
            kept.append(view[at:end])
        animated |= name == b"fdAT"
        at = end
    return b"".join(kept), animated


def _unusual_bmp(data: bytes, limits: Limits) -> np.ndarray:
    """Pillow knows only the commonest bit masks."""
    from imagecodecs import bmp_decode

    width, height = struct.unpack_from("<ii", data, 18)
    check_pixels(width, abs(height), limits)
    return rgb_of(Image.fromarray(bmp_decode(data)[..., :3]))


def _check_webp(data: bytes, limits: Limits) -> None:
    """Pillow allocates the canvas on opening the file, and gives no cause when that fails."""
    if len(data) < 8 + int.from_bytes(data[4:8], "little"):
        raise EOFError
    if data[12:16] == b"VP8X":
        check_pixels(1 + int.from_bytes(data[24:27], "little"), 1 + int.from_bytes(data[27:30], "little"), limits)
