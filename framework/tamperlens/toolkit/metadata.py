"""Reads a picture's EXIF, XMP and text chunks without decoding its pixels. Call it only in a sandbox."""

from __future__ import annotations

import math
import re
import struct
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from tamperlens.toolkit import iso_boxes

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit

EDITORS = re.compile(
    r"photoshop|lightroom|camera raw|illustrator|firefly|fireworks|gimp|krita|inkscape|darktable|rawtherapee|affinity"
    r"|pixelmator|paint\.net|paint ?shop|corel|canva\b|photopea|pixlr|picsart|snapseed|facetune|meitu|luminar|picasa"
    r"|capture one|acdsee|photoscape|fotor|photo ?editor|imagemagick|sejda|ilovepdf|smallpdf|pdfescape|pdffiller"
    r"|pdfelement|(pdf|xchange|phantom) ?editor|phantompdf|nitro",
    re.IGNORECASE,
)
"""Matches the names of programs that edit pictures or PDFs."""

MAX_TEXT_BYTES = 4 << 20  # of one chunk, unpacked
MAX_ALL_TEXT_BYTES = 64 << 20
_PNG_SIGNATURE_BYTES, _PNG_CHECKSUM_BYTES = 8, 4
_XMP_KEYWORD = "XML:com.adobe.xmp"


@dataclass
class Metadata:
    """What a picture says of itself.

    Attributes:
        exif: The tags of the first and the Exif directory, by number.
        xmp: The values of each property, by the last part of its name.
        texts: A PNG's text chunks and a JPEG's comment, by keyword.
        thumbnail: The JPEG that EXIF embeds, if any.
        damaged: Some of the metadata could not be read, or was too long.
    """

    exif: dict[int, Any] = field(default_factory=dict)
    gps: dict[int, Any] = field(default_factory=dict)
    xmp: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    texts: dict[str, str] = field(default_factory=dict)
    thumbnail: bytes = b""
    animated: bool = False
    damaged: bool = False

    def date(self, tag: int) -> datetime | None:
        """One of EXIF's dates, by the camera's clock."""
        return exif_date(self.exif.get(tag))

    def text(self, tag: int) -> str:
        """An EXIF tag as text, whichever of its codings the writer chose."""
        value = self.exif.get(tag, "")
        if isinstance(value, bytes):
            # A comment names its coding in eight bytes. UTF-16 of either order reads as Latin without its zeros.
            value = re.sub(rb"^(ASCII\0{3}|UNICODE\0)|\0", b"", value).decode(errors="replace")
        return str(value).strip("\0 ")

    @property
    def device(self) -> str | None:
        """The camera's maker and model, such as "Apple iPhone 15"."""
        make, model = self.text(Base.Make), self.text(Base.Model)
        repeats_make = make and model.casefold().startswith(make.split()[0].casefold())
        return (model if repeats_make else f"{make} {model}".strip()) or None

    @property
    def place(self) -> tuple[float, float] | None:
        """Degrees north and east. A phone that withholds the place writes zeros."""
        try:
            north = _degrees(self.gps[GPS.GPSLatitude], self.gps.get(GPS.GPSLatitudeRef) == "S")
            east = _degrees(self.gps[GPS.GPSLongitude], self.gps.get(GPS.GPSLongitudeRef) == "W")
        except (KeyError, TypeError, ValueError, ZeroDivisionError):
            return None
        return (north, east) if abs(north) <= 90 and abs(east) <= 180 and math.hypot(north, east) else None


def exif_date(text: object) -> datetime | None:
    try:
        return datetime.strptime(str(text)[:19], "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return None


def metadata_of(exhibit: Exhibit) -> Metadata:
    """As much as can be read: damaged metadata is common in honest files. A PDF or a plugin's format has none."""
    metadata = Metadata()
    try:
        with warnings.catch_warnings(action="ignore"):
            _read(exhibit, metadata)
    except Image.UnidentifiedImageError:
        pass
    except Exception:  # Pillow's parsers have no one error for a damaged block
        metadata.damaged = True
    return metadata


def _read(exhibit: Exhibit, metadata: Metadata) -> None:
    if exhibit.format == "heic":
        import pillow_heif

        _read_blocks(pillow_heif.open_heif(exhibit.path).info, metadata)
        return
    if exhibit.format == "jpegxl":
        _read_blocks(_jpegxl_blocks(exhibit.path, metadata), metadata)
        return
    with Image.open(exhibit.path) as image:
        blocks: dict[Any, Any] = dict(image.info)
        if image.format == "PNG":
            blocks |= _png_blocks(exhibit.path, metadata)
        elif isinstance(comment := blocks.get("comment"), bytes):
            metadata.texts["Comment"] = comment.decode(errors="replace")
        _read_blocks(blocks, metadata)
        if image.format == "TIFF":
            _read_tags(image.getexif(), metadata)
        elif image.format != "MPO":
            metadata.animated = getattr(image, "is_animated", False)


def _jpegxl_blocks(path: Path, metadata: Metadata) -> dict[str, bytes]:
    from imagecodecs import brotli_decode

    blocks: dict[str, bytes] = {}
    with path.open("rb") as file:
        for name, start, end in iso_boxes.boxes(path):
            file.seek(start)
            is_packed = name == b"brob"
            name = file.read(4) if is_packed else name
            if name in (b"Exif", b"xml "):
                data = file.read(min(end - file.tell(), MAX_TEXT_BYTES))
                data = bytes(brotli_decode(data, out=MAX_TEXT_BYTES)) if is_packed else data
                metadata.damaged |= len(data) == MAX_TEXT_BYTES
                # EXIF begins with the distance to its first tag directory's header.
                blocks |= {"exif": data[4 + int.from_bytes(data[:4]) :]} if name == b"Exif" else {"xmp": data}
    return blocks


def _png_blocks(path: Path, metadata: Metadata) -> dict[str, bytes]:
    """Pillow reads the chunks that follow the pixels only when it decodes those."""
    blocks, room = {}, MAX_ALL_TEXT_BYTES
    for kind, data in _png_chunks(path):
        if kind == b"eXIf":
            blocks["exif"] = data
        elif room <= 0:
            metadata.damaged = True
        else:
            keyword, text = _png_text(kind, data)
            room -= len(text)
            metadata.damaged |= max(len(data), len(text)) == MAX_TEXT_BYTES
            if keyword == _XMP_KEYWORD:
                blocks["xmp"] = blocks.get("xmp", b"") + text
            else:
                metadata.texts[keyword] = text.decode("utf-8" if kind == b"iTXt" else "latin-1", "replace")
    return blocks


def _png_chunks(path: Path) -> Iterator[tuple[bytes, bytes]]:
    with path.open("rb") as file:
        at = _PNG_SIGNATURE_BYTES
        while file.seek(at) and len(head := file.read(8)) == 8 and head[4:] != b"IEND":
            length, kind = struct.unpack(">I4s", head)
            if kind in (b"tEXt", b"zTXt", b"iTXt", b"eXIf"):
                yield kind, file.read(min(length, MAX_TEXT_BYTES))
            at += len(head) + length + _PNG_CHECKSUM_BYTES


def _png_text(kind: bytes, data: bytes) -> tuple[str, bytes]:
    keyword, _, text = data.partition(b"\0")
    packed = kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1"))
    if kind == b"zTXt":
        text = text[1:]  # past the method
    elif kind == b"iTXt":
        text = text[2:].split(b"\0", 2)[-1]  # past the flag, the method, the language and the translated keyword
    return keyword.decode("latin-1"), zlib.decompressobj().decompress(text, MAX_TEXT_BYTES) if packed else text


def _read_blocks(blocks: dict[Any, Any], metadata: Metadata) -> None:
    for packet in (blocks.get("xmp") or b"").split(b"</rdf:RDF>")[:-1]:
        start = max(packet.find(b"<rdf:RDF"), 0)
        try:
            _read_xmp(ElementTree.fromstring(packet[start:].decode(errors="replace") + "</rdf:RDF>"), "", metadata)
        except ElementTree.ParseError:
            metadata.damaged = True
    if block := blocks.get("exif"):
        exif = Image.Exif()
        exif.load(block)
        _read_tags(exif, metadata)
        preview = exif.get_ifd(IFD.IFD1)
        start, length = preview.get(Base.JpegIFOffset, 0), preview.get(Base.JpegIFByteCount, 0)
        metadata.thumbnail = block.removeprefix(b"Exif\0\0")[start : start + length]


def _read_xmp(element: ElementTree.Element, parent: str, metadata: Metadata) -> None:
    name = element.tag.rpartition("}")[2]
    name = parent if name in ("Alt", "Bag", "Seq", "li") else name  # the items of a list belong to its property
    for key, value in [(name, element.text), *element.attrib.items()]:
        key = key.rpartition("}")[2]
        if value and value.strip():
            metadata.xmp[name if key == "resource" else key].append(value.strip())
    for child in element:
        _read_xmp(child, name, metadata)


def _read_tags(exif: Image.Exif, metadata: Metadata) -> None:
    metadata.exif.update(exif)
    metadata.exif.update(exif.get_ifd(IFD.Exif))
    metadata.gps.update(exif.get_ifd(IFD.GPSInfo))


def _degrees(parts: tuple[float, float, float], negative: bool) -> float:
    degrees, minutes, seconds = map(float, parts)
    return round((degrees + minutes / 60 + seconds / 3600) * (-1 if negative else 1), 6)
