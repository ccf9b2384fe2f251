"""The origin of a picture file."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
from PIL.ExifTags import Base

from tamperlens.toolkit.metadata import Metadata, metadata_of
from tamperlens.toolkit.origin import Origin, cameras, generators

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit, PageSummary

SCANNERS = re.compile(
    r"scan|PFU|paperport|\bsane\b|naps2|twain|perfection|\blide\b|workforce|workcentre|versalink|altalink|bizhub"
    r"|imagerunner|\biR[ -]?(ADV|C?\d)|aficio|ricoh (mp|im)|e-studio|taskalfa|ecosys|digital send"
    r"|[a-z]jet\b|\bMF[CP]\b",
    re.IGNORECASE,
)
"""Matches the names of scanners, copiers and their programs."""

_SCREENSHOT = re.compile(r"screen ?shot|greenshot|snagit|snipping|spectacle|flameshot", re.IGNORECASE)
# In pixels, with the longer side first. Android's screens vary in length, but have one of a few widths.
_SCREENS = {
    *((1136, 640), (1334, 750), (1792, 828), (2208, 1242), (2436, 1125), (2688, 1242), (2532, 1170), (2556, 1179)),
    *((2778, 1284), (2796, 1290), (2622, 1206), (2868, 1320), (2160, 1620), (2360, 1640), (2388, 1668), (2732, 2048)),
    *((1366, 768), (1440, 900), (1536, 864), (1680, 1050), (1920, 1080), (1920, 1200), (2560, 1440), (2560, 1600)),
    *((2880, 1800), (3024, 1964), (3456, 2234), (3840, 2160)),
}
_PHONE_WIDTHS, _PHONE_SHAPES = {720, 1080, 1220, 1260, 1280, 1344, 1440}, (1.99, 2.4)
_SCANNER_DPI = (150, 200, 240, 300, 400, 600, 1200)
_PAPER_INCHES = [(8.27, 11.69), (8.5, 11), (8.5, 14), (8.5, 11.69), (5.83, 8.27), (11.69, 16.54)]
_FLAT_SHARE = 0.8  # of the pixels, exactly as their neighbour, on a page that a program drew


def origin_of_picture(exhibit: Exhibit, page: PageSummary) -> Origin:
    metadata = exhibit.cached(metadata_of)
    size = page.placement.size if page.placement else (page.width, page.height)
    if generators.is_declared_generated(metadata, exhibit):
        return "generator"
    if cameras.names_an_editor(metadata):
        return "resaved"
    if _is_a_scan(metadata, page, size):
        return "scanner"
    if metadata.device:
        if cameras.contradicts_camera(metadata, exhibit, size):
            return "resaved"
        return "camera" if cameras.supports_camera(metadata, exhibit) else "unknown"
    if generators.has_generators_size(metadata, exhibit, size):
        return "generator"
    if _is_a_screenshot(metadata, exhibit, page, size):
        return "screenshot"
    is_stripped = exhibit.format == "jpeg" and cameras.is_from_a_library(cameras.header_of(exhibit))
    return "resaved" if is_stripped or exhibit.format in ("webp", "avif") else "unknown"


def _is_a_scan(metadata: Metadata, page: PageSummary, size: tuple[int, int]) -> bool:
    """A scanner's resolution must be borne out: by a sheet of paper of that size, or by the scanner's name."""
    if not page.dpi or round(page.dpi) not in _SCANNER_DPI or Base.ExposureTime in metadata.exif:
        return False
    inches = sorted(side / page.dpi for side in size)
    is_a_sheet = any(np.allclose(inches, paper, rtol=0.03) for paper in _PAPER_INCHES)
    is_named = SCANNERS.search(f"{metadata.device} {metadata.text(Base.Software)}")
    return bool(is_named) or (is_a_sheet and page.kind == "document")


def _is_a_screenshot(metadata: Metadata, exhibit: Exhibit, page: PageSummary, size: tuple[int, int]) -> bool:
    longer, shorter = max(size), min(size)
    is_a_phones = shorter in _PHONE_WIDTHS and _PHONE_SHAPES[0] < longer / shorter < _PHONE_SHAPES[1]
    fits_a_screen, is_lossless = is_a_phones or (longer, shorter) in _SCREENS, exhibit.format == "png"
    said = [metadata.text(Base.UserComment), metadata.text(Base.ImageDescription), *metadata.xmp["UserComment"]]
    says_so = any(map(_SCREENSHOT.search, [*said, metadata.texts.get("Software", "")]))
    shows_a_screen = page.placement is not None or page.kind == "document"
    if (says_so and (fits_a_screen or is_lossless)) or (fits_a_screen and (is_lossless or shows_a_screen)):
        return True
    return page.placement is not None or (is_lossless and shows_a_screen and _is_drawn(page.load().gray))


def _is_drawn(gray: np.ndarray) -> bool:
    """Paper has grain, and a scan that was made black and white has no smooth edges."""
    rows = gray[::4]
    return bool((rows[:, 1:] == rows[:, :-1]).mean() > _FLAT_SHARE and np.count_nonzero(np.bincount(rows.ravel())) > 16)
