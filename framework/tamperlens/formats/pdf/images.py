"""The coded bytes of a PDF's images."""

import io
import struct
from contextlib import suppress

import pypdfium2 as pdfium

from tamperlens.api.errors import Unreadable
from tamperlens.api.jpeg import Jpeg
from tamperlens.api.limits import Limits
from tamperlens.formats import jpeg as jpeg_format
from tamperlens.formats.jpeg_repair import is_progressive, with_true_height
from tamperlens.formats.pdf import jbig2

_JPEG_START = b"\xff\xd8\xff"


def jpeg_data(image: pdfium.PdfImage) -> bytes | None:
    """The image as a JPEG file, if it is one. Viewers skip whatever comes before its start."""
    data = _coded(image, "DCTDecode")
    return data[max(0, data.find(_JPEG_START)) :] if data else None


def places_symbols(image: pdfium.PdfImage) -> bool:
    return jbig2.places_symbols(_coded(image, "JBIG2Decode"))


def repair(image: pdfium.PdfImage, limits: Limits) -> None:
    """Swaps in a repaired JPEG, in memory, for one that PDFium would draw blank.

    Those are a sheet feeder's JPEG that lacks its height, and a progressive one with a trailer for an end marker.
    """
    if data := jpeg_data(image):
        with suppress(Unreadable, EOFError, RuntimeError, ValueError, struct.error):  # decoding it reports these
            repaired = with_true_height(Jpeg(data), stated=image.get_px_size()[1])
            if is_progressive(repaired):
                repaired = jpeg_format.checked(repaired.data, limits)
            if repaired.data is not data:
                image.load_jpeg(io.BytesIO(repaired.data), pages=[image.page], inline=True)


def _coded(image: pdfium.PdfImage, coding: str) -> bytes:
    return bytes(image.get_data(decode_simple=True)) if image.get_filters(skip_simple=True) == [coding] else b""
