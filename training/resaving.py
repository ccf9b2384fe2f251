"""Ways in which a file is saved again by someone who keeps its metadata."""

import io
from collections.abc import Callable
from typing import Any

import pikepdf
import pypdf
import pypdfium2
from PIL import Image

from tamperlens import Jpeg


def written(write: Callable[..., Any], *arguments: Any, **options: Any) -> bytes:
    write(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


def by_pillow(data: bytes, **options: Any) -> bytes:
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        return written(image.save, "JPEG", exif=image.info.get("exif", b""), **options)


def with_exif_first(data: bytes, quality: int) -> bytes:
    """As tools that transplant EXIF leave it: in the place of the JFIF segment."""
    saved = by_pillow(data, quality=quality)
    return saved[:2] + saved[Jpeg(saved).segments[0].end :]


def by_pypdf(data: bytes) -> bytes:
    return written(pypdf.PdfWriter(clone_from=io.BytesIO(data)).write)


PHOTO_WAYS: dict[str, Callable[[bytes], bytes]] = {
    "Pillow at quality 95": lambda data: by_pillow(data, quality=95),
    "Pillow with the camera's tables": lambda data: by_pillow(data, qtables=Image.open(io.BytesIO(data)).quantization),
    "Pillow, progressive": lambda data: by_pillow(data, progressive=True),
    "EXIF transplanted, quality 75": lambda data: with_exif_first(data, 75),
    "EXIF transplanted, quality 95": lambda data: with_exif_first(data, 95),
}
PDF_WAYS: dict[str, Callable[[bytes], bytes]] = {
    "pikepdf": lambda data: written(pikepdf.open(io.BytesIO(data)).save),
    "PDFium": lambda data: written(pypdfium2.PdfDocument(data).save),
    "pypdf": by_pypdf,
}
