"""The masks of a PDF's images. PDFium applies them but does not describe them, so they are read with pikepdf."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from tamperlens.api.page import Exhibit
from tamperlens.formats.pdf import jbig2
from tamperlens.toolkit.pdf.documents import open_structure


class Mask(NamedTuple):
    """The picture that says where an image paints. `size` is its stored width and height."""

    size: tuple[int, int]
    bits: int
    places_symbols: bool


class Masks:
    """One file's masks, which are read when a scan first asks for one."""

    def __init__(self, exhibit: Exhibit) -> None:
        self._exhibit = exhibit

    def of(self, size: tuple[int, int], coded_bytes: int) -> Mask | None:
        """The mask of the image that has this width and height and is this long as coded."""
        return self._by_image.get((*size, coded_bytes))

    @cached_property
    def _by_image(self) -> dict[tuple[int, int, int], Mask]:
        import pikepdf

        found = {}
        # PDFium reads some damaged files that pikepdf does not. Their masks still show when the page is drawn.
        with suppress(pikepdf.PikepdfError), open_structure(self._exhibit) as pdf:
            for image in pdf.objects:
                if not isinstance(image, pikepdf.Stream):
                    continue
                mask = image.get("/SMask" if "/SMask" in image else "/Mask")
                if isinstance(mask, pikepdf.Stream):
                    with suppress(AttributeError, TypeError):
                        found[int(image.Width), int(image.Height), len(image.read_raw_bytes())] = _described(mask)
        return found


def _described(mask: Any) -> Mask:
    symbols = "/JBIG2Decode" in repr(mask.get("/Filter")) and jbig2.places_symbols(mask.read_raw_bytes())
    return Mask((int(mask.Width), int(mask.Height)), int(mask.get("/BitsPerComponent", 1)), symbols)
