"""Turns the parts of an upload into files ready to store. A ZIP archive gives the files in it, as in `submit`."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi import HTTPException, UploadFile
from sqlalchemy.exc import OperationalError

from tamperlens.api.errors import Unreadable, WrongCall
from tamperlens.api.limits import Limits
from tamperlens.config.settings import Settings
from tamperlens.services.ingest import archives
from tamperlens.services.ingest.sources import Source
from tamperlens.store import erasure
from tamperlens.store.database import Store
from tamperlens.store.files import StorageFault

NAME_LENGTH = 1000
# An upload is one transaction, so the files in its archives count too.
MOST_FILES = 1000
# Of each file; Starlette's own 1 MiB would let one request hold a gigabyte of memory.
SPOOL_BYTES = 32 << 10
_TOO_MANY = f"An upload may hold {MOST_FILES:,} files, counting those in archives. Send the rest in further requests."


@dataclass(frozen=True)
class Received:
    """A file, or the `error` for which an archive would not give it."""

    name: str
    sha256: str | None = None
    size: int | None = None
    stream: IO[bytes] | None = None
    error: str | None = None

    @classmethod
    def of(cls, name: str, stream: IO[bytes]) -> Received:
        stream.seek(0)
        return cls(name, hashlib.file_digest(stream, "sha256").hexdigest(), stream.tell(), stream)  # type: ignore[call-overload]


@contextmanager
def receive(settings: Settings, uploads: Sequence[UploadFile]) -> Iterator[list[Received]]:
    """Refuses the whole request if, unpacked, it is past a limit."""
    received: list[Received] = []
    allowed = room = settings.server.upload_bytes
    with ExitStack() as copies:
        for file in (file for upload in uploads for file in _files(upload, settings.limits, copies)):
            received.append(file)
            room -= file.size or 0
            if len(file.name) > NAME_LENGTH:
                raise WrongCall(f"A file's name is longer than {NAME_LENGTH:,} characters.")
            if len(received) > MOST_FILES:
                raise HTTPException(413, _TOO_MANY)
            if room < 0:
                raise HTTPException(413, f"The upload unpacks to more than {allowed:,} bytes (server.upload_bytes).")
        yield received


@contextmanager
def stored(store: Store, received: Sequence[Received]) -> Iterator[None]:
    """Stores the files, and takes them away again if they end up in no case."""
    try:
        for file in received:
            if file.stream:
                file.stream.seek(0)
                # Skipping the write would tell a submitter, by a quick answer, that somebody else has sent the file.
                store.exhibits.put(file.stream, always=True)
        yield
    except Exception:
        with suppress(OperationalError, StorageFault):
            erasure.discard(store, (file.sha256 for file in received if file.sha256))
        raise


def _files(upload: UploadFile, limits: Limits, copies: ExitStack) -> Iterator[Received]:
    name = upload.filename or "unnamed"
    # macOS packs a file of attributes beside each file, which is passed over.
    limits = limits.model_copy(update={"archive_files": min(limits.archive_files, 3 * MOST_FILES)})
    try:
        if archives.is_archive(upload.file, limits):
            yield from (_unpacked(member, copies) for member in archives.members(upload.file, name, limits))
        elif (upload.size or 0) > limits.file_bytes:
            words = f"{name} is larger than the limit of {limits.file_bytes:,} bytes (limits.file_bytes)."
            raise HTTPException(413, words)
        else:
            yield Received.of(name, upload.file)
    except Unreadable as error:
        if isinstance(error, archives.TooManyFiles) and limits.archive_files > MOST_FILES:
            raise HTTPException(413, _TOO_MANY) from None
        yield Received(name, error=str(error))


def _unpacked(member: Source, copies: ExitStack) -> Received:
    if member.open is None:
        return Received(member.name, error=member.error)
    copy = copies.enter_context(SpooledTemporaryFile(SPOOL_BYTES))  # noqa: SIM115
    try:
        with member.open() as stream:
            shutil.copyfileobj(stream, copy)
    except archives.DAMAGE as error:
        return Received(member.name, size=copy.tell(), error=archives.damaged(error))
    except OSError as error:
        raise StorageFault(f"The upload could not be unpacked: {error.strerror}.") from error
    return Received.of(member.name, copy)
