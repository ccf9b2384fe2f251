"""Reads a ZIP archive's members as streams. Nothing is unpacked under its own name, so no path can leave it."""

from __future__ import annotations

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from tamperlens.api.errors import Unreadable
from tamperlens.api.hooks import Attachment
from tamperlens.api.limits import Limits
from tamperlens.formats import signatures, zip_names
from tamperlens.formats.bounds import ASK_IN_PARTS

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
"""What reading a damaged member raises. `damaged` puts it into words."""

MAGIC = b"PK\x03\x04"
ASK_UNPACKED = "Ask the sender for the files without an archive."
_ENCRYPTED_FLAG = 1
_CLUTTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", ".ds_store", "__macosx", ".spotlight-v100", ".trashes"}
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
# Blank uncompressed scans deflate about a thousandfold, so only an archive this large is held to the ratio.
_BOMB_BYTES = 2 << 30
_BOMB_RATIO = 100
# zipfile unpacks bzip2 and LZMA with no bound on memory: a kilobyte of them may become a gigabyte in one read.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# The index may take this much for each file allowed, or a megabyte if that is more.
_INDEX_BYTES = 256


@dataclass(frozen=True)
class Member:
    """A file in an archive, or the `error` for which it cannot be read. Read it before asking for the next."""

    name: str
    open: Callable[[], IO[bytes]] | None = None
    error: str | None = None


class TooManyFiles(Unreadable):
    def __init__(self, limits: Limits) -> None:
        super().__init__(
            f"The archive holds more than {limits.archive_files:,} files (limits.archive_files). {ASK_IN_PARTS}"
        )


@dataclass
class _BoundedReader:
    """Refuses an overlong index before it is parsed. zipfile fetches the whole index in one read."""

    file: IO[bytes]
    limits: Limits

    def read(self, size: int = -1) -> bytes:
        if size > max(1 << 20, _INDEX_BYTES * self.limits.archive_files):
            raise TooManyFiles(self.limits)
        return self.file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)


@dataclass
class _Allowance:
    """What an archive and all those inside it may still unpack to."""

    bytes: int
    files: int


def is_clutter(name: str) -> bool:
    """Whether an operating system left this in a folder. `._` files hold macOS's attributes for their neighbour."""
    return name.lower() in _CLUTTER or name.startswith("._")


def check_size(size: int, limits: Limits) -> None:
    if size > limits.file_bytes:
        raise Unreadable(
            f"The file is larger than the limit of {limits.file_bytes:,} bytes (limits.file_bytes). {ASK_IN_PARTS}"
        )


def is_archive(file: IO[bytes], limits: Limits) -> bool:
    """Whether this is a ZIP to unpack. An office document or a damaged ZIP is not, and is later refused whole."""
    if file.read(len(MAGIC)) != MAGIC:
        return False
    try:
        with zipfile.ZipFile(_BoundedReader(file, limits)) as archive:
            return not _OFFICE_MEMBERS & set(archive.namelist())
    except (*DAMAGE, OSError, ValueError):
        return False


def most_unpacked_bytes(size: int, limits: Limits) -> int:
    """What a container of this size may unpack to, with all those inside it."""
    return min(limits.archive_bytes, max(_BOMB_BYTES, _BOMB_RATIO * size))


def members(file: IO[bytes], name: str, limits: Limits) -> Iterator[Member]:
    """Each file in an archive, named as if the archive were a folder."""
    allowance = _Allowance(most_unpacked_bytes(file.seek(0, 2), limits), limits.archive_files)
    return _members(file, name, limits, allowance, 1)


def unpack(exhibit: Exhibit, limits: Limits) -> Iterator[Attachment]:
    """The files in a ZIP archive that came as an attachment."""
    with exhibit.path.open("rb") as file:
        head = file.read(signatures.HEAD_BYTES)
        file.seek(0)
        if not is_archive(file, limits):
            raise Unreadable(signatures.refusal(head))
        yield from map(_attachment, members(file, "", limits))


def _attachment(member: Member) -> Attachment:
    name = member.name.removeprefix("/")
    if member.open is None:
        return Attachment(name, error=member.error)
    try:
        with member.open() as stream:
            return Attachment(name, stream.read())
    except DAMAGE as error:
        return Attachment(name, error=damaged(error))


def _members(file: IO[bytes], name: str, limits: Limits, allowance: _Allowance, depth: int) -> Iterator[Member]:
    if depth > limits.archive_depth:
        raise Unreadable(
            f"Archives are nested more than {limits.archive_depth} deep (limits.archive_depth). {ASK_UNPACKED}"
        )
    with zipfile.ZipFile(file) as archive:
        paths = zip(archive.infolist(), zip_names.decode(archive.infolist()), strict=True)
        entries = {entry: _parts(path) for entry, path in paths if entry.file_size or not path.endswith("/")}
        # zipfile never reads past a member's declared size, so the declared sizes can be trusted.
        unpacked = sum(entry.file_size for entry in entries)
        if unpacked > allowance.bytes:
            raise Unreadable(
                f"The archive unpacks to more than {limits.archive_bytes:,} bytes (limits.archive_bytes), "
                f"or to over {_BOMB_BYTES >> 30} GiB and {_BOMB_RATIO} times its size. {ASK_IN_PARTS}"
            )
        if len(entries) > allowance.files:
            raise TooManyFiles(limits)
        allowance.bytes -= unpacked
        allowance.files -= len(entries)
        entries = {entry: parts for entry, parts in entries.items() if not _is_left_behind(archive, entry, parts)}
        if not entries:
            raise Unreadable(f"The archive holds no files. {signatures.ASK_AGAIN}")
        for entry, parts in entries.items():
            inner = "/".join([name, *parts])
            try:
                yield from _member(archive, entry, inner, limits, allowance, depth)
            except Unreadable as error:
                yield Member(inner, error=str(error))
            except (*DAMAGE, OSError, ValueError) as error:
                yield Member(inner, error=damaged(error))


def _is_left_behind(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, parts: list[str]) -> bool:
    """Whether a member is an operating system's clutter, and not a picture or PDF under such a name."""
    if not any(map(is_clutter, parts)):
        return False
    with suppress(*DAMAGE, OSError, ValueError):
        if entry.compress_type in _METHODS and not entry.flag_bits & _ENCRYPTED_FLAG:
            with archive.open(entry) as stream:  # Thumbs.db is a compound file, as Outlook's messages are.
                return signatures.format_of(stream.read(signatures.HEAD_BYTES)) in (None, "msg")
    return True


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".", "..")]


def damaged(error: Exception) -> str:
    return f"The archive is damaged, or packed in a way that cannot be read: {error}. {ASK_UNPACKED}"


def _member(
    archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str, limits: Limits, allowance: _Allowance, depth: int
) -> Iterator[Member]:
    if entry.flag_bits & _ENCRYPTED_FLAG:
        raise Unreadable("This file in the archive is protected by a password. Ask the sender for it without one.")
    if entry.compress_type not in _METHODS:
        raise Unreadable(f"This file in the archive is packed by another method than Deflate. {ASK_UNPACKED}")
    check_size(entry.file_size, limits)
    with archive.open(entry) as stream:
        if stream.read(len(MAGIC)) == MAGIC:
            # Seeking in a compressed member unpacks it again from the start.
            with tempfile.TemporaryFile() as copy:
                stream.seek(0)
                shutil.copyfileobj(stream, copy)
                copy.seek(0)
                if is_archive(copy, limits):
                    yield from _members(copy, name, limits, allowance, depth + 1)
                    return
    yield Member(name, partial(archive.open, entry))
