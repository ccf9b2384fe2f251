"""What a file says of itself, for a reviewer to read. It is parsed here, so this belongs in a sandbox."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from PIL import ExifTags, Image

from tamperlens.api.errors import Unreadable
from tamperlens.formats import signatures
from tamperlens.services.previews.drawing import Original

MOST_TAGS, LONGEST_VALUE = 200, 500
_DIRECTORIES = {ExifTags.IFD.Exif: ExifTags.TAGS, ExifTags.IFD.GPSInfo: ExifTags.GPSTAGS}


def read(original: Original) -> dict[str, str]:
    """A PDF's document information, or a picture's EXIF and text. A plugin's format has none."""
    with original.files.local(original.sha256) as path:
        with path.open("rb") as file:
            head = file.read(signatures.HEAD_BYTES)
        format = next((name for name, recognises in signatures.SUPPORTED.items() if recognises(head)), None)
        if format is None:
            return {}
        try:
            tags = [("Format", format.upper()), *(_of_pdf(path) if format == "pdf" else _of_picture(path))]
        except Image.UnidentifiedImageError:  # A coding that Pillow lacks, such as 12-bit JPEG.
            return {"Format": format.upper()}
        except Exception as error:  # Each parser has errors of its own.
            raise Unreadable("The file's metadata is damaged or locked, and cannot be read.") from error
    # Bytes are a maker's private notes, profiles and thumbnails.
    shown = ((name, str(value).strip("\0 ")) for name, value in tags if not isinstance(value, bytes))
    return dict([(name[:80], value[:LONGEST_VALUE]) for name, value in shown if value][:MOST_TAGS])


def _of_pdf(path: Path) -> Iterator[tuple[str, object]]:
    import pypdfium2

    with pypdfium2.PdfDocument(path) as document:
        yield from document.get_metadata_dict().items()


def _of_picture(path: Path) -> Iterator[tuple[str, object]]:
    import pi_heif

    pi_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None  # The file has passed the limits already, and the sandbox has its own.
    with Image.open(path) as image:
        exif = image.getexif()
        for tags, names in [(exif, ExifTags.TAGS), *((exif.get_ifd(d), n) for d, n in _DIRECTORIES.items())]:
            yield from ((names.get(tag, f"Tag {tag}"), value) for tag, value in tags.items() if tag not in _DIRECTORIES)
        yield from ((str(name), value) for name, value in image.info.items() if isinstance(value, str))
