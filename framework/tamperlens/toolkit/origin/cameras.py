"""Whether a picture that names a camera is laid out as cameras write, or as programs do that copy the metadata."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np
from PIL.ExifTags import Base

from tamperlens.api.jpeg import Jpeg
from tamperlens.toolkit.byte_search import match_ends
from tamperlens.toolkit.metadata import EDITORS, Metadata

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit

SAVING_TIME = timedelta(minutes=2)
"""The most between a camera's taking a picture and its writing the file."""

_EXIF, _ADOBE = 0xE1, 0xEE
_CODING = {0xDB: "Q", 0xC4: "H", 0xC0: "F", 0xC2: "P"}  # tables, Huffman codes, and a baseline or progressive frame
_LIBJPEG = "QQFHHHH"  # It writes a segment for each table. A camera's own encoder seldom does.
# The first row of the luma table in annex K of the JPEG standard, which libjpeg scales by its quality.
_STANDARD_STEPS = np.array([16, 11, 10, 16, 24, 40, 51, 61])
_COARSEST_PHONE = 0.32  # of those steps, as at quality 84
_HEADER_BYTES = 1 << 20
_SOFTWARE_CODERS = rb"x265 \(build|Lavc\d"
_EXPOSURE = (Base.ExposureTime, Base.FNumber, Base.ShutterSpeedValue, Base.ApertureValue)


def names_an_editor(metadata: Metadata) -> bool:
    programs = [metadata.text(Base.Software), metadata.text(Base.ProcessingSoftware), *metadata.xmp["CreatorTool"]]
    programs += [metadata.texts.get(keyword, "") for keyword in ("Software", "Comment")]
    return any(map(EDITORS.search, programs)) or bool(metadata.xmp["softwareAgent"])


def contradicts_camera(metadata: Metadata, exhibit: Exhibit, size: tuple[int, int]) -> bool:
    """Whether anything shows that a program wrote the file after the camera did."""
    stated = [metadata.exif.get(tag) for tag in (Base.ExifImageWidth, Base.ExifImageHeight)]
    taken, saved = metadata.date(Base.DateTimeOriginal), metadata.date(Base.DateTime)
    if all(isinstance(side, int) and side for side in stated) and set(stated) != set(size):
        return True
    if names_an_editor(metadata) or (taken and saved and saved - taken > SAVING_TIME):
        return True
    if exhibit.format == "heic":
        return any(match_ends(exhibit.path, _SOFTWARE_CODERS))
    return exhibit.format != "jpeg" or _is_coded_by_a_program(header_of(exhibit), metadata.thumbnail)


def supports_camera(metadata: Metadata, exhibit: Exhibit) -> bool:
    """Whether it has enough of what cameras write, and nobody types by hand."""
    sized = Base.ExifImageWidth in metadata.exif
    exposed = any(tag in metadata.exif for tag in _EXPOSURE)
    # A HEIC keeps its thumbnail outside EXIF. One that no software coder made is a mark in itself.
    marks = [bool(metadata.thumbnail) or exhibit.format == "heic", Base.MakerNote in metadata.exif]
    return any(marks) and sum([*marks, sized, exposed]) >= 2


def header_of(exhibit: Exhibit) -> Jpeg:
    with exhibit.path.open("rb") as file:
        return Jpeg(file.read(_HEADER_BYTES))


def is_from_a_library(jpeg: Jpeg) -> bool:
    coding = _coding(jpeg)
    return coding.startswith(_LIBJPEG) or "P" in coding or any(each.marker == _ADOBE for each in jpeg.segments)


def _is_coded_by_a_program(jpeg: Jpeg, thumbnail: bytes) -> bool:
    """Many phones use libjpeg too. They put EXIF first, code their thumbnail the same way, and save finely."""
    begins_with_exif = bool(jpeg.segments) and jpeg.segments[0].marker == _EXIF
    if not is_from_a_library(jpeg):
        return not (begins_with_exif or thumbnail)  # Apple's ImageIO writes JFIF first, and drops the thumbnail.
    if not (begins_with_exif and thumbnail and _coding(jpeg).startswith(_LIBJPEG)):
        return True
    steps = jpeg.tables[0][0]
    scale = steps.sum() / _STANDARD_STEPS.sum()
    if np.abs(steps - np.maximum(scale * _STANDARD_STEPS, 1)).max() > 1:
        return False
    return scale > _COARSEST_PHONE or not _coding(Jpeg(thumbnail)).startswith(_LIBJPEG)


def _coding(jpeg: Jpeg) -> str:
    return "".join(_CODING.get(segment.marker, "") for segment in jpeg.segments)
