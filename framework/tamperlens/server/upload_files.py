"""Turns the parts of an upload into files ready to store. A ZIP archive gives the files in it, as in `submit`."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi import HTTPException, UploadFile

from tamperlens.api.errors import Unreadable, WrongCall
from tamperlens.api.limits import Limits
from tamperlens.config.settings import Settings
from tamperlens.filestore.files import StorageFault
from tamperlens.formats import zip as zip_format
from tamperlens.store.cases.intake import MOST_FILES
from tamperlens.store.db.database import Store
from tamperlens.store.files.pending_writes import PendingWrite

NAME_LENGTH = 1000
# Of each file; Starlette's own 1 MiB would let one request hold a gigabyte of memory.
SPOOL_BYTES = 32 << 10
_TOO_MANY = f"An upload may hold {MOST_FILES:,} files, counting those in archives. Send the rest in further requests."


@dataclass(frozen=True)
class Received:
    """An uploaded file, or the `error` that kept it from being taken out of its archive."""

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
    """Hashes the uploaded files and unpacks their archives. Past any limit, the whole request is refused."""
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
def deposited(store: Store, received: Sequence[Received]) -> Iterator[PendingWrite]:
    """Stores the files. Those that no case or family holds by the end of the block are removed again."""
    # Skipping a write would tell a submitter, by a quick answer, that somebody else has sent the file.
    with PendingWrite(store, always_write=True) as pending:
        for file in received:
            if file.stream:
                file.stream.seek(0)
                pending.put(file.stream)
        pending.flush()
        yield pending


def _files(upload: UploadFile, limits: Limits, copies: ExitStack) -> Iterator[Received]:
    name = upload.filename or "unnamed"
    # macOS packs a file of attributes beside each file, which is passed over.
    limits = limits.model_copy(update={"archive_files": min(limits.archive_files, 3 * MOST_FILES)})
    try:
        if zip_format.is_archive(upload.file, limits):
            yield from (_unpacked(member, copies) for member in zip_format.members(upload.file, name, limits))
        elif (upload.size or 0) > limits.file_bytes:
            words = f"{name} is larger than the limit of {limits.file_bytes:,} bytes (limits.file_bytes)."
            raise HTTPException(413, words)
        else:
            yield Received.of(name, upload.file)
    except Unreadable as error:
        if isinstance(error, zip_format.TooManyFiles) and limits.archive_files > MOST_FILES:
            raise HTTPException(413, _TOO_MANY) from None
        yield Received(name, error=str(error))


def _unpacked(member: zip_format.Member, copies: ExitStack) -> Received:
    if member.open is None:
        return Received(member.name, error=member.error)
    copy = copies.enter_context(SpooledTemporaryFile(SPOOL_BYTES))  # noqa: SIM115
    try:
        with member.open() as stream:
            shutil.copyfileobj(stream, copy)
    except zip_format.DAMAGE as error:
        return Received(member.name, size=copy.tell(), error=zip_format.damaged(error))
    except OSError as error:
        raise StorageFault(f"The upload could not be unpacked: {error.strerror}.") from error
    return Received.of(member.name, copy)
