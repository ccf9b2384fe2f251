"""What an analyzer is given: a decoded page, upright as a person sees it."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from tamperlens.api.extractor import ExhibitExtractor, Extractor

if TYPE_CHECKING:
    from tamperlens.api.jpeg import Jpeg
    from tamperlens.api.result import Box

T = TypeVar("T")


class _Caching:
    def cached(self, compute: Callable[[Self], T]) -> T:
        """`compute(self)`, worked out once however many analyzers ask with the same function."""
        known: dict[Any, Any] = self.__dict__.setdefault("_known", {})
        if compute not in known:
            known[compute] = compute(self)
        return known[compute]


@dataclass(eq=False)
class Exhibit(_Caching):
    """The submitted file.

    Attributes:
        path: Holds its bytes, and says nothing of its name.
        format: Such as "jpeg" or "pdf".
        password: Opens it, if one was given. Keep it out of findings and errors.
        pages: Decodes it afresh.
    """

    path: Path
    format: str
    password: str | None = field(default=None, repr=False)
    pages: Callable[[], Iterable[Page]] | None = field(default=None, repr=False)
    _extracted: Callable[[ExhibitExtractor[Any]], Any] | None = field(default=None, init=False, repr=False)

    def extract(self, extractor: ExhibitExtractor[T], only_page: Page | None = None) -> T:
        """What an extractor gives for the whole file, computed once. An analyzer must list it in `requires`."""
        if self._extracted:
            return self._extracted(extractor)
        known = self.cached(_no_extracts)
        if extractor not in known:
            pages = self.pages() if self.pages else [only_page] if only_page else []
            known[extractor] = extractor.function(self, [page.summary(extractor.requires) for page in pages])
        return known[extractor]


def _no_extracts(_: Exhibit) -> dict[Extractor[Any], Any]:
    return {}


@dataclass(frozen=True)
class Placement:
    """Where a picture lies on a sheet that is `size` (width, height) pixels large, such as a PDF's page."""

    size: tuple[int, int]
    box: Box


@dataclass(eq=False)
class Page(_Caching):
    """One picture to examine. A PDF's page may give several with the same `number`: its scan, a photograph on it.

    Analyzers report boxes and maps on `rgb`, and the framework carries them to their place on the sheet.

    Attributes:
        rgb: Read-only `uint8` pixels, H×W×3, after EXIF or page rotation.
        exhibit: The file, or None for a page made in memory.
        number: The page of the file, from 1.
        part: Counts the pictures on that page, from 0.
        placement: None when the picture is the whole page.
        jpeg: Quantisation tables and coefficients, turned as `rgb` is, if the picture was stored as a JPEG.
        dpi: The resolution that the file states, which is often wrong.
        rendered: The pixels were drawn from a PDF's text and vectors, and were not stored as they are.
        beneath: For a rendered page with text or marks laid over a scan, the same pixels without them.
        transparent: Some of the picture is transparent, and `rgb` shows white paper there.
        kind: What routing decided that the page shows.
        family: The family that the submitter claimed or that routing matched.
        family_claimed: The submitter named the family, so a page of another one is suspicious.
        layers: For a scan that is stored in layers (MRC), each layer as it is stored, with its own `placement`.
        repeats_glyphs: The coding stores one shape for many like glyphs (JBIG2), so equal glyphs are no sign of a copy.
        unchecked: Why the page cannot be cleared, if the format knows that viewers show more than these pixels.
    """

    rgb: np.ndarray
    exhibit: Exhibit | None = None
    number: int = 1
    part: int = 0
    placement: Placement | None = None
    jpeg: Jpeg | None = field(default=None, repr=False)
    dpi: float | None = None
    rendered: bool = False
    beneath: np.ndarray | None = field(default=None, repr=False)
    transparent: bool = False
    kind: str | None = None
    family: str | None = None
    family_claimed: bool = False
    layers: Sequence[Page] = field(default=(), repr=False)
    repeats_glyphs: bool = False
    unchecked: str | None = None
    _extracted: Callable[[Extractor[Any], Page], Any] | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        self.rgb = np.ascontiguousarray(self.rgb).view()
        self.rgb.flags.writeable = False

    @property
    def width(self) -> int:
        return self.rgb.shape[1]

    @property
    def height(self) -> int:
        return self.rgb.shape[0]

    @cached_property
    def gray(self) -> np.ndarray:
        """Read-only `uint8` luma, H×W."""
        import cv2

        gray = cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)
        gray.flags.writeable = False
        return gray

    def extract(self, extractor: Extractor[T]) -> T:
        """What an extractor gives for this page, computed once. An analyzer must list it in `requires`."""
        if isinstance(extractor, ExhibitExtractor):
            if self.exhibit is None:
                return extractor.function(None, [self.summary(extractor.requires)])
            return self.exhibit.extract(extractor, self)
        return self._extracted(extractor, self) if self._extracted else self.cached(extractor.function)

    def summary(self, requires: Sequence[Extractor[Any]] = (), load: Callable[[], Page] | None = None) -> PageSummary:
        """This page's facts and these extracts. Unless `load` is given, the summary keeps the page in memory."""
        facts = (self.width, self.height, self.number, self.part, self.placement, self.dpi, self.rendered)
        extracts = {each: self.extract(each) for each in requires if not isinstance(each, ExhibitExtractor)}
        routed = self.kind, self.family, self.family_claimed
        return PageSummary(*facts, *routed, extracts, load or (lambda: self), self.exhibit)

    def resaved(self, quality: int) -> Page:
        """This page after one more ordinary save as a JPEG."""
        from PIL import Image

        from tamperlens.api.jpeg import Jpeg

        saved = io.BytesIO()
        Image.fromarray(self.rgb).save(saved, "JPEG", quality=quality)
        with Image.open(saved) as image:
            rgb = np.asarray(image)
        jpeg = Jpeg(saved.getvalue())
        return Page(
            rgb, jpeg=jpeg, dpi=self.dpi, kind=self.kind, family=self.family, family_claimed=self.family_claimed
        )


@dataclass(frozen=True, eq=False)
class PageSummary:
    """A `Page` without its pixels, so that all those of a long file fit in memory. The fields mean the same.

    Attributes:
        load: Gives the page itself. That is free for a file of one page; a longer one is decoded again.
    """

    width: int
    height: int
    number: int
    part: int
    placement: Placement | None
    dpi: float | None
    rendered: bool
    kind: str | None
    family: str | None
    family_claimed: bool
    extracts: Mapping[Extractor[Any], Any] = field(repr=False)
    load: Callable[[], Page] = field(repr=False)
    exhibit: Exhibit | None = field(default=None, repr=False)

    def extract(self, extractor: Extractor[T]) -> T:
        """What one of the analyzer's `requires` gave for this page."""
        if isinstance(extractor, ExhibitExtractor):
            return (
                self.exhibit.extract(extractor)
                if self.exhibit and self.exhibit.pages
                else self.load().extract(extractor)
            )
        if extractor not in self.extracts:
            raise LookupError(f"The extractor {extractor.name} is not in the analyzer's `requires`.")
        return self.extracts[extractor]
