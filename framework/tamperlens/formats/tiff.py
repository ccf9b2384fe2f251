"""TIFF. tifffile reads the structure, Pillow the usual pixels, and tifffile those for which Pillow has no mode."""

import io
import logging
import mmap
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import tifffile
from PIL import Image, TiffImagePlugin
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from tamperlens.api.errors import Unreadable
from tamperlens.api.limits import Limits
from tamperlens.api.orientation import TURNS, upright
from tamperlens.api.page import Exhibit, Page
from tamperlens.formats import resolution
from tamperlens.formats.bounds import check_number, check_pages, check_pixels
from tamperlens.formats.pixels import eight_bits, is_transparent, rgb_of, rgb_of_samples
from tamperlens.formats.signatures import RAW

_MODES = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
}
_UNITS_PER_INCH = {tifffile.RESUNIT.INCH: 1, tifffile.RESUNIT.CENTIMETER: 2.54}
_MAX_PIXEL_BYTES = 16  # four channels of 32 bits; more counts against the limit on pixels
_FURTHER_PICTURES = "Only a preview or one slice of this page was checked. Ask the sender for a PDF or a plain TIFF."

logging.getLogger("tifffile").disabled = True  # it reports each odd tag, with the file's path


def pages(exhibit: Exhibit, limits: Limits) -> Iterator[Page]:
    with _open(exhibit) as file:
        for number, index in enumerate(_page_indices(file, limits), 1):
            yield _page(exhibit, file.pages[index], number, limits)


def sheet(exhibit: Exhibit, limits: Limits, number: int) -> np.ndarray:
    with _open(exhibit) as file:
        indices = _page_indices(file, limits)
        check_number(number, len(indices))
        return _page(exhibit, file.pages[indices[number - 1]], number, limits).rgb


def _open(exhibit: Exhibit) -> tifffile.TiffFile:
    # A name ending in .ndpi would otherwise change how the file is read.
    return tifffile.TiffFile(exhibit.path, is_ndpi=False, is_lsm=False, is_scanimage=False)


def _page_indices(file: Any, limits: Limits) -> list[int]:
    """Which directories are pages, and not previews or masks. Every refusal is made here, before any is decoded."""
    indices: list[int] = []
    seen: set[int] = set()
    page = None
    for index, stored in enumerate(file.pages):
        if stored.offset in seen:
            break
        seen.add(stored.offset)
        if _is_raw(stored):
            raise Unreadable(RAW)
        if page is None or not _belongs_to(stored, page):
            page = stored
            indices.append(index)
            check_pixels(stored.imagewidth, stored.imagelength, limits)
            check_pixels(stored.tilewidth or 1, stored.tilelength or 1, limits)
            ends = map(sum, zip(stored.dataoffsets, stored.databytecounts, strict=False))
            if max(ends, default=0) > file.filehandle.size:
                raise EOFError
        check_pages(max(len(indices), index // 2), limits)
    # tifffile stops without an error at a directory that lies past the end.
    file.filehandle.seek(file.pages.next_page_offset)
    following = int.from_bytes(file.filehandle.read(file.tiff.offsetsize), "little" if file.byteorder == "<" else "big")
    if not indices or following >= file.filehandle.size:
        raise EOFError
    return indices


def _belongs_to(stored: Any, page: Any) -> bool:
    """Whether a directory is a page's mask or preview. Viewers show one that is merely marked as such."""
    if stored.is_mask:
        return bool(stored.photometric == PHOTOMETRIC.MASK)
    return bool(stored.is_reduced and stored.imagewidth < page.imagewidth and stored.imagelength < page.imagelength)


def _is_raw(stored: Any) -> bool:
    """Most RAW formats are TIFFs whose first picture is a preview, with the sensor's data in a subdirectory."""
    preview = stored.is_reduced and stored.subifds and "Make" in stored.tags
    return bool(preview or stored.is_dng or stored.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW))


def _page(exhibit: Exhibit, stored: Any, number: int, limits: Limits) -> Page:
    orientation = stored.tags.valueof("Orientation")
    orientation = orientation if orientation in TURNS else 1
    try:
        source = _OnePage.of(exhibit, stored) if stored.index else exhibit.path.open("rb")
        with source as file, TiffImagePlugin.TiffImageFile(file) as image:
            check_pixels(image.width, image.height, limits)
            if image.mode.startswith(("I", "F")) and stored.photometric in _MODES:
                raise ValueError("Pillow ignores the depth and polarity of deep grey")
            rgb, transparent = rgb_of(image), is_transparent(image)  # loading turns it upright
    except (SyntaxError, OSError, ValueError, KeyError, TypeError):
        unusual = Image.fromarray(_unusual_pixels(stored, limits))
        rgb, transparent = upright(rgb_of(unusual), orientation), is_transparent(unusual)
    dpi = resolution.stated(stored.resolution, _UNITS_PER_INCH.get(stored.resolutionunit, 0), orientation)
    unchecked = _FURTHER_PICTURES if stored.imagedepth > 1 or (stored.is_reduced and stored.subifds) else None
    return resolution.applied(Page(rgb, exhibit, number, transparent=transparent, unchecked=unchecked), dpi, limits)


class _OnePage(mmap.mmap):
    """A private view of the file, in which one directory is the first and the last.

    Pillow and libtiff walk the chain of directories for each page that they decode, which would make a long file's
    time grow with the square of its pages.
    """

    @classmethod
    def of(cls, exhibit: Exhibit, stored: Any) -> Any:
        with exhibit.path.open("rb") as file:
            view = cls(file.fileno(), 0, access=mmap.ACCESS_COPY)
        layout = stored.parent.tiff
        [tags] = struct.unpack_from(layout.tagnoformat, view, stored.offset)
        link = stored.offset + layout.tagnosize + tags * layout.tagsize
        struct.pack_into(layout.offsetformat, view, layout.offsetsize, stored.offset)
        if link + layout.offsetsize <= len(view):
            struct.pack_into(layout.offsetformat, view, link, 0)
        return view

    def getvalue(self) -> Any:
        """Pillow hands this to libtiff, as it does a BytesIO's content."""
        return self

    def fileno(self) -> int:
        """Refuses as a BytesIO does, or Pillow would read the unchanged file."""
        raise io.UnsupportedOperation("fileno")


def _unusual_pixels(stored: Any, limits: Limits) -> np.ndarray:
    """RGB or RGBA from floats, odd depths, separate planes, and inks with an alpha channel."""
    if stored.photometric not in _MODES:
        raise ValueError(f"its colour model is {getattr(stored.photometric, 'name', stored.photometric)}")
    if stored.nbytes > _MAX_PIXEL_BYTES * stored.imagewidth * stored.imagelength:
        check_pixels(stored.imagewidth, stored.nbytes // (_MAX_PIXEL_BYTES * stored.imagewidth), limits)
    planes = stored.asarray(squeeze=False, maxworkers=1)[:, 0]  # planes × height × width × samples
    samples = np.concatenate(planes, axis=2)
    mode = _MODES[stored.photometric]
    if stored.photometric == PHOTOMETRIC.PALETTE:
        return eight_bits(stored.colormap.T)[samples[..., 0].astype(np.uint16)]
    samples = eight_bits(samples, stored.bitspersample if isinstance(stored.bitspersample, int) else None)
    colours = samples[..., : len(mode)]
    rgb = rgb_of_samples(~colours if stored.photometric == PHOTOMETRIC.MINISWHITE else colours, mode)
    if stored.extrasamples[:1] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)):
        return np.dstack([rgb, samples[..., len(mode)]])
    return rgb
