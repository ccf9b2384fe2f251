"""Pixels from PDFium: a whole sheet, or one image as it is stored."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.api.jpeg import Jpeg
from tamperlens.api.limits import Limits
from tamperlens.api.orientation import upright
from tamperlens.api.result import Box
from tamperlens.formats import jpeg as jpeg_format
from tamperlens.formats.pdf import images
from tamperlens.formats.pdf.layout import Layout, Picture
from tamperlens.formats.pixels import is_transparent, rgb_of
from tamperlens.toolkit.boxes import slices
from tamperlens.toolkit.pdf.drawing import switched_off

_GLANCE = (32, 32)  # the size of the miniatures by which two decodings are compared
_SAME_LOOK = 20  # mean levels; a colour profile moves them by less, and an inversion by far more


class Stored(NamedTuple):
    rgb: np.ndarray
    jpeg: Jpeg | None = None
    transparent: bool = False


def draw(layout: Layout, without: Sequence[int] = (), *, annotations: bool = True) -> np.ndarray:
    """The sheet's RGB pixels."""
    width, height = layout.size
    bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR, rev_byteorder=True)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
    flags = raw.FPDF_REVERSE_BYTE_ORDER | raw.FPDF_RENDER_LIMITEDIMAGECACHE | raw.FPDF_ANNOT * annotations
    with switched_off(without):
        raw.FPDF_RenderPageBitmap(bitmap, layout.page, 0, 0, width, height, 0, flags)
    if annotations and layout.page.formenv:
        raw.FPDF_FFLDraw(layout.page.formenv, bitmap, layout.page, 0, 0, width, height, 0, flags)
    return bitmap.to_numpy()  # the buffer is Python's, and outlives the bitmap


def as_stored(picture: Picture, limits: Limits) -> Stored:
    """The pixels that the page shows of a picture, turned as it shows them but not resampled."""
    stored = _own_jpeg(picture.image, limits) or _on_white(_drawn_alone(picture.image, picture.stored_size))
    if stored.jpeg:
        stored.jpeg.orientation, stored.jpeg.crop = picture.orientation, _crop(picture)
    return stored._replace(rgb=_shown(picture, stored.rgb))


def ink_of(picture: Picture) -> Stored:
    """A mask, as black where it paints and white elsewhere."""
    bitmap = _drawn_alone(picture.image, picture.stored_size)  # it owns the array's memory
    bgra = bitmap.to_numpy()
    opacity = bgra[..., 3]
    paper = ~opacity if opacity.min() < 255 else bgra[..., 1]
    return Stored(cv2.cvtColor(_shown(picture, (paper >= 128) * np.uint8(255)), cv2.COLOR_GRAY2RGB))


def _shown(picture: Picture, pixels: np.ndarray) -> np.ndarray:
    return upright(pixels, picture.orientation)[slices(_crop(picture))]


def _own_jpeg(image: pdfium.PdfImage, limits: Limits) -> Stored | None:
    """The image decoded as any JPEG file is, provided that it is one and that the PDF shows it so."""
    data = images.jpeg_data(image)
    if data is None:
        return None
    jpeg = jpeg_format.checked(data, limits)
    rgb, shown = jpeg_format.decode(jpeg), _on_white(_drawn_alone(image, _GLANCE))
    if shown.transparent or rgb.shape[1::-1] != image.get_px_size():
        return None
    if cv2.absdiff(cv2.resize(rgb, _GLANCE, interpolation=cv2.INTER_AREA), shown.rgb).mean() > _SAME_LOOK:
        return None
    return Stored(rgb, jpeg if jpeg_format.has_blocks(jpeg) else None)


def _drawn_alone(image: pdfium.PdfImage, size: tuple[int, int]) -> pdfium.PdfBitmap:
    """The image in BGRA, with its masks, palette and colour space applied."""
    placed = image.get_matrix()
    image.set_matrix(pdfium.PdfMatrix().scale(*size))
    bitmap = image.get_bitmap(render=True, scale_to_original=False)
    image.set_matrix(placed)
    return bitmap


def _on_white(bitmap: pdfium.PdfBitmap) -> Stored:
    bgra = bitmap.to_numpy()
    if bgra[..., 3].min() == 255:
        return Stored(cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB))
    masked = bitmap.to_pil()
    return Stored(rgb_of(masked), transparent=is_transparent(masked))


def _crop(picture: Picture) -> Box:
    (width, height), (across, down), whole, shown = picture.size, picture.scale, picture.whole, picture.shown
    x = min(int((shown.left - whole.left) * across), width - 1)
    y = min(int((shown.top - whole.top) * down), height - 1)
    right = width - int((whole.right - shown.right) * across)
    bottom = height - int((whole.bottom - shown.bottom) * down)
    return x, y, max(right - x, 1), max(bottom - y, 1)
