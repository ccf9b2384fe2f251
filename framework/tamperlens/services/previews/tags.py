"""What a file says of itself, for a reviewer to read. It is parsed here, so this belongs in a sandbox."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from PIL import ExifTags, Image

from tamperlens.api.errors import Unreadable
from tamperlens.api.page import Exhibit
from tamperlens.formats import mail, signatures
from tamperlens.services.previews.drawing import Original
from tamperlens.toolkit.metadata import metadata_of

MAX_TAGS, MAX_NAME_LENGTH, MAX_VALUE_LENGTH = 200, 80, 500
_POINTERS = {ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo}
_DAMAGED = "The file's metadata is damaged or locked, and cannot be read."


@dataclass(frozen=True)
class Capture:
    """When, with what and where a picture says that it was taken. Anyone can write these tags.

    Attributes:
        taken: By the camera's clock, without a time zone.
        place: Degrees north and east.
    """

    taken: datetime | None = None
    device: str | None = None
    place: tuple[float, float] | None = None


def capture(original: Original) -> Capture:
    """Each field is None where the file does not say, as all are for a PDF or for damaged metadata."""
    with _exhibit(original) as exhibit:
        if exhibit is None or exhibit.format == "pdf":
            return Capture()
        metadata = metadata_of(exhibit)
    taken = metadata.date(ExifTags.Base.DateTimeOriginal) or metadata.date(ExifTags.Base.DateTimeDigitized)
    return Capture(taken, metadata.device and metadata.device[:MAX_NAME_LENGTH], metadata.place)


def envelope(original: Original) -> mail.Envelope | None:
    """An e-mail's sender, subject and date. None for any other file."""
    with original.files.local(original.sha256) as path:
        return mail.envelope(path)


def read(original: Original) -> dict[str, str]:
    """A PDF's document information, or a picture's EXIF and text. A plugin's format has none."""
    with _exhibit(original) as exhibit:
        if exhibit is None:
            return {}
        tags = [("Format", exhibit.format.upper())]
        found = _of_pdf(exhibit) if exhibit.format == "pdf" else _of_picture(exhibit)
        # Bytes are a maker's private notes, profiles and thumbnails.
        tags += [(name, str(value).strip("\0 ")) for name, value in found if not isinstance(value, bytes)]
    return dict([(name[:MAX_NAME_LENGTH], value[:MAX_VALUE_LENGTH]) for name, value in tags if value][:MAX_TAGS])


@contextmanager
def _exhibit(original: Original) -> Iterator[Exhibit | None]:
    Image.MAX_IMAGE_PIXELS = None  # The file has passed the limits already, and the sandbox has its own.
    with original.files.local(original.sha256) as path:
        with path.open("rb") as file:
            format = signatures.format_of(file.read(signatures.HEAD_BYTES))
        yield Exhibit(path, format, original.password) if format else None


def _of_pdf(exhibit: Exhibit) -> Iterator[tuple[str, object]]:
    import pypdfium2

    from tamperlens.toolkit.pdf.documents import properties_of

    try:
        yield from properties_of(exhibit).items()
    except (pypdfium2.PdfiumError, UnicodeDecodeError) as error:
        raise Unreadable(_DAMAGED) from error


def _of_picture(exhibit: Exhibit) -> Iterator[tuple[str, object]]:
    metadata = metadata_of(exhibit)
    if metadata.damaged and not (metadata.exif or metadata.texts):
        raise Unreadable(_DAMAGED)
    for tags, names in ((metadata.exif, ExifTags.TAGS), (metadata.gps, ExifTags.GPSTAGS)):
        yield from ((names.get(tag, f"Tag {tag}"), value) for tag, value in tags.items() if tag not in _POINTERS)
    yield from metadata.texts.items()
