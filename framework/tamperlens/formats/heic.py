"""HEIC. Each top-level picture is a page, the primary one first; thumbnails, depth and gain maps are not."""

from collections.abc import Iterator

import numpy as np
import pillow_heif

from tamperlens.api.limits import Limits
from tamperlens.api.page import Exhibit, Page
from tamperlens.formats.bounds import ANIMATED, check_number, check_pages, check_pixels
from tamperlens.formats.pixels import is_transparent, rgb_of
from tamperlens.toolkit import iso_boxes

pillow_heif.options.DECODE_THREADS = 1


def pages(exhibit: Exhibit, limits: Limits) -> Iterator[Page]:
    count = len(pillow_heif.open_heif(exhibit.path))
    check_pages(count, limits)
    for number in range(1, count + 1):
        yield _page(exhibit, limits, number)


def sheet(exhibit: Exhibit, limits: Limits, number: int) -> np.ndarray:
    return _page(exhibit, limits, number).rgb


def _page(exhibit: Exhibit, limits: Limits, number: int) -> Page:
    """libheif turns the picture upright itself, as the container says; the EXIF orientation only repeats that."""
    file = pillow_heif.open_heif(exhibit.path, remove_stride=False)  # afresh, for it keeps whatever it has decoded
    check_number(number, len(file))
    picture = file[sorted(range(len(file)), key=lambda index: index != file.primary_index)[number - 1]]
    check_pixels(picture.size[0], picture.size[1], limits)
    image = picture.to_pillow()
    unchecked = ANIMATED if any(name == b"moov" for name, _, _ in iso_boxes.boxes(exhibit.path)) else None
    return Page(rgb_of(image), exhibit, number, transparent=is_transparent(image), unchecked=unchecked)
