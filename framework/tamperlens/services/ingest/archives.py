"""Reads a ZIP archive's members as streams. Nothing is unpacked under its own name, so no path can leave it."""

from __future__ import annotations

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from tamperlens.api.errors import Unreadable
from tamperlens.api.limits import Limits
from tamperlens.services.ingest.sources import Source, is_clutter
from tamperlens.store.files import refuse_past

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)

_MAGIC = b"PK\x03\x04"
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
# Blank uncompressed scans deflate about a thousandfold, so only an archive this large is held to the ratio.
_BOMB_BYTES = 2 << 30
_BOMB_RATIO = 100
# zipfile unpacks bzip2 and LZMA with no bound on memory: a kilobyte of them may become a gigabyte in one read.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# An archive's index may take this much for each file allowed, and a megabyte in any case. An entry is 46 and its name.
_INDEX_BYTES = 256


class TooManyFiles(Unreadable):
    def __init__(self, limits: Limits) -> None:
        super().__init__(f"The archive holds more than {limits.archive_files:,} files (limits.archive_files).")


@dataclass
class _Wary:
    """A file that will not give too long an index. zipfile takes it in one read, and then parses all of it."""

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


def is_archive(file: IO[bytes], limits: Limits) -> bool:
    """Office files are ZIPs too, and a damaged ZIP cannot be opened: those are kept whole, and refused by name."""
    if file.read(len(_MAGIC)) != _MAGIC:
        return False
    try:
        with zipfile.ZipFile(_Wary(file, limits)) as archive:
            return not _OFFICE_MEMBERS & set(archive.namelist())
    except (*DAMAGE, OSError, ValueError):
        return False


def members(file: IO[bytes], name: str, limits: Limits) -> Iterator[Source]:
    """Each file in an archive, named as if the archive were a folder."""
    size = file.seek(0, 2)
    allowance = _Allowance(min(limits.archive_bytes, max(_BOMB_BYTES, _BOMB_RATIO * size)), limits.archive_files)
    return _members(file, name, limits, allowance, 1)


def _members(file: IO[bytes], name: str, limits: Limits, allowance: _Allowance, depth: int) -> Iterator[Source]:
    if depth > limits.archive_depth:
        raise Unreadable(f"Archives are nested more than {limits.archive_depth} deep (limits.archive_depth).")
    with zipfile.ZipFile(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        # zipfile never reads past a member's declared size, so the declared sizes can be trusted.
        unpacked = sum(entry.file_size for entry in entries)
        if unpacked > allowance.bytes:
            raise Unreadable(
                f"The archive unpacks to more than {limits.archive_bytes:,} bytes (limits.archive_bytes), "
                f"or to over {_BOMB_BYTES >> 30} GiB and {_BOMB_RATIO} times its size."
            )
        if len(entries) > allowance.files:
            raise TooManyFiles(limits)
        allowance.bytes -= unpacked
        allowance.files -= len(entries)
        entries = [entry for entry in entries if not any(map(is_clutter, _parts(entry)))]
        if not entries:
            raise Unreadable("The archive holds no files.")
        for entry in entries:
            inner = "/".join([name, *_parts(entry)])
            try:
                yield from _member(archive, entry, inner, limits, allowance, depth)
            except Unreadable as error:
                yield Source(inner, error=str(error))
            except (*DAMAGE, OSError, ValueError) as error:
                yield Source(inner, error=damaged(error))


def _parts(entry: zipfile.ZipInfo) -> list[str]:
    return [part for part in entry.filename.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def damaged(error: Exception) -> str:
    return f"The archive is damaged, or packed in a way that cannot be read: {error}."


def _member(
    archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str, limits: Limits, allowance: _Allowance, depth: int
) -> Iterator[Source]:
    if entry.flag_bits & 1:
        raise Unreadable("This file in the archive is protected by a password.")
    if entry.compress_type not in _METHODS:
        raise Unreadable("This file in the archive is packed in a way that is not read. Pack it with Deflate.")
    refuse_past(limits.file_bytes, entry.file_size)
    with archive.open(entry) as stream:
        if stream.read(len(_MAGIC)) == _MAGIC:
            # Seeking in a compressed member unpacks it again from the start.
            with tempfile.TemporaryFile() as copy:
                stream.seek(0)
                shutil.copyfileobj(stream, copy)
                copy.seek(0)
                if is_archive(copy, limits):
                    yield from _members(copy, name, limits, allowance, depth + 1)
                    return
    yield Source(name, partial(archive.open, entry), fleeting=True)
