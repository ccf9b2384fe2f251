"""Turns a file into pages, knowing it by its content. A decoding library is imported when a file first needs it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from tamperlens.api.errors import Unreadable
from tamperlens.api.hooks import Attachment, Format
from tamperlens.api.limits import Limits
from tamperlens.formats import signatures
from tamperlens.toolkit import iso_boxes

if TYPE_CHECKING:
    import numpy as np

    from tamperlens.api.page import Exhibit, Page

_REVISION = "3"  # raise it whenever the pages of some file change
_LIBRARIES = ("imagecodecs", "pillow", "tifffile", "pillow-heif", "pypdfium2")
_READERS = {
    "jpeg": "jpeg",
    "jpegxl": "jpegxl",
    "tiff": "tiff",
    "heic": "heic",
    "pdf": "pdf",
    "eml": "mail",
    "msg": "mail",
    "zip": "zip",
}
_MAIL = "This is an e-mail, which has no pages of its own. Its attachments are screened one by one."


class NoPages(Unreadable):
    """The file has no pages of its own, which is no fault if it has attachments."""


def _reader(name: str) -> ModuleType:
    """The module that reads a built-in format. It may have `pages`, `sheet` and `unpack`."""
    return import_module(f"{__name__}.{_READERS.get(name, 'single')}")


def _pages(name: str, exhibit: Exhibit, limits: Limits) -> Iterator[Page]:
    if name == "zip":
        with exhibit.path.open("rb") as file:
            is_archive = _reader(name).is_archive(file, limits)
        raise (NoPages if is_archive else Unreadable)(signatures.refusal(_head(exhibit.path)))
    if name in ("eml", "msg"):
        raise NoPages(_MAIL) if _reader(name).is_mail(exhibit) else Unreadable(signatures.OFFICE)
    if name == "pdf":
        return _reader(name).pages(exhibit, limits)
    from tamperlens.formats.gallery import picture_inside

    return map(picture_inside, _reader(name).pages(exhibit, limits))


def _unpack(name: str, exhibit: Exhibit, limits: Limits) -> Iterator[Attachment]:
    if name in signatures.CONTAINERS:
        yield from _reader(name).unpack(exhibit, limits)


FORMATS = tuple(
    Format(name, test, partial(_pages, name), unpack=partial(_unpack, name))
    for name, test in signatures.SUPPORTED.items()
)


@cache
def decoder_version() -> str:
    """Names everything that decides a file's pixels, so that a stored result is not reused after it changes."""
    return " ".join([_REVISION, *(f"{name}-{metadata.version(name)}" for name in _LIBRARIES)])


def read(
    path: str | Path, limits: Limits | None = None, formats: Sequence[Format] = (), password: str | None = None
) -> Iterator[Page]:
    """Yields a file's pages one at a time, asking `formats` before the built-in ones.

    Raises:
        Unreadable: With a sentence that names the cause, possibly after some good pages.
    """
    exhibit, chosen = _identify(Path(path), limits, formats, password)
    with _refusing(exhibit):
        pages = iter(chosen.read(exhibit, _in_force(limits)))
        page = next(pages, None)
    if page is None:
        raise NoPages(f"The file has no pages. {signatures.ASK_AGAIN}")
    while page is not None:
        yield page
        del page  # or it would stay in memory while the next is decoded
        with _refusing(exhibit):
            page = next(pages, None)


def unpack(
    path: str | Path, limits: Limits | None = None, formats: Sequence[Format] = (), password: str | None = None
) -> Iterator[Attachment]:
    """Yields the files inside a container, such as an e-mail. Most files have none."""
    exhibit, chosen = _identify(Path(path), limits, formats, password)
    with _refusing(exhibit):
        yield from chosen.unpack(exhibit, _in_force(limits))


def sheet(
    path: str | Path,
    number: int,
    limits: Limits | None = None,
    formats: Sequence[Format] = (),
    password: str | None = None,
) -> np.ndarray:
    """The RGB pixels of one page as a person sees it, of the size on which findings and maps are given."""
    exhibit, chosen = _identify(Path(path), limits, formats, password)
    limits = _in_force(limits)
    with _refusing(exhibit):
        reader = _reader(chosen.name) if chosen in FORMATS else None
        if reader and hasattr(reader, "sheet"):
            return reader.sheet(exhibit, limits, number)
        for page in getattr(reader, "pages", chosen.read)(exhibit, limits):  # a gallery's whole screen, too
            if page.number == number:
                return page.rgb
    raise Unreadable(f"The file has no page {number}.")


def _in_force(limits: Limits | None) -> Limits:
    from PIL import Image

    limits = limits or Limits()
    # Pillow has a limit of its own, for the whole process, which is below a 200 MP photo.
    Image.MAX_IMAGE_PIXELS = max(limits.pixels, Limits().pixels)
    return limits


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(signatures.HEAD_BYTES)
    except OSError as error:
        raise Unreadable(f"The file could not be opened: {error.strerror}.") from error


def _identify(
    path: Path, limits: Limits | None, formats: Sequence[Format], password: str | None
) -> tuple[Exhibit, Format]:
    from tamperlens.api.page import Exhibit

    head = _head(path)
    for candidate in (*formats, *FORMATS):
        if candidate.recognises(head):
            pages = partial(read, path, limits, formats, password)
            return Exhibit(path, candidate.name, password, pages=pages), candidate
    raise Unreadable(signatures.refusal(head))


@contextmanager
def _refusing(exhibit: Exhibit) -> Iterator[None]:
    """Makes one error of the many that decoders raise on a damaged file, and drops their warnings."""
    name = exhibit.format.upper()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (Unreadable, MemoryError):
        raise
    except Exception as error:
        cause = str(error).replace(str(exhibit.path), "the file").strip().rstrip(".") or type(error).__name__
        lacks_a_box = exhibit.format in ("heic", "avif") and iso_boxes.is_cut_short(exhibit.path)
        if isinstance(error, EOFError) or "truncated" in cause.lower() or lacks_a_box:
            fault = "is cut short: it is truncated before its end"
        else:
            fault = f"is damaged, or uses a coding that cannot be decoded ({cause})"
        raise Unreadable(f"The {name} file {fault}. {signatures.ASK_AGAIN}") from error
