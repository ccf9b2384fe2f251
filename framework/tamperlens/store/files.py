"""Files kept byte for byte under their SHA-256, in a folder or anywhere that fsspec reaches."""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from tamperlens.api.errors import TamperlensError, Unreadable

_CHUNK = 1 << 20
_SPOOL_BYTES = 8 << 20
_REQUESTS_AT_ONCE = 10  # the size of botocore's pool of connections


class StorageFault(TamperlensError):
    """The file storage is full, out of reach or damaged, which is no fault of the file being handled."""


@dataclass(frozen=True)
class Files:
    """One collection of files. `root` is a local path or a URL such as `s3://bucket/exhibits`."""

    root: str

    @property
    def remote(self) -> bool:
        return "://" in self.root

    @cached_property
    def _system(self) -> Any:
        import fsspec

        with self._faults():
            return fsspec.url_to_fs(self.root, use_listings_cache=False)[0]

    def place(self, sha256: str) -> str:
        return f"{self.root}/{sha256[:2]}/{sha256}"

    def put(self, source: IO[bytes], limit: int | None = None, *, always: bool = False) -> tuple[str, int]:
        """Stores a stream durably, and gives its hash and size. Errors in reading `source` pass through.

        With `always`, it is written even if it is there, so that the time taken does not tell whether it was.
        """
        digest, size = hashlib.sha256(), 0
        with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            while chunk := source.read(_CHUNK):
                size += len(chunk)
                refuse_past(limit, size)
                digest.update(chunk)
                with self._faults():
                    spool.write(chunk)
            sha256 = digest.hexdigest()
            with self._faults():
                if always or not self.has(sha256):
                    spool.seek(0)
                    (self._upload if self.remote else self._write)(spool, self.place(sha256))
        return sha256, size

    def has(self, sha256: str) -> bool:
        with self._faults():
            return self._system.exists(self.place(sha256)) if self.remote else Path(self.place(sha256)).exists()

    def has_all(self, hashes: Iterable[str]) -> bool:
        if not self.remote:
            return all(map(self.has, hashes))
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
            return all(threads.map(self.has, hashes))

    @contextmanager
    def local(self, sha256: str) -> Iterator[Path]:
        """A local path that holds the file, whose hash has just been checked."""
        if not self.remote:
            yield self._checked(Path(self.place(sha256)), sha256)
            return
        with self._faults():
            folder = tempfile.TemporaryDirectory(prefix="tamperlens-")
        with folder:
            copy = Path(folder.name, sha256)
            with self._faults():
                self._system.get_file(self.place(sha256), str(copy))
            yield self._checked(copy, sha256)

    def read(self, sha256: str) -> bytes:
        with self.local(sha256) as path:
            return path.read_bytes()

    def remove(self, sha256: str) -> None:
        with self._faults(), suppress(FileNotFoundError):
            self._system.rm_file(self.place(sha256))

    def _checked(self, path: Path, sha256: str) -> Path:
        with self._faults(), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                raise StorageFault("The stored file no longer matches its hash.")
        return path

    def _upload(self, source: IO[bytes], place: str) -> None:
        # Uncommitted, an upload that is cut short leaves nothing under the hash.
        with self._system.open(place, "wb", autocommit=False) as target:
            shutil.copyfileobj(source, target, _CHUNK)
        target.commit()

    @staticmethod
    def _write(source: IO[bytes], place: str) -> None:
        final = Path(place)
        final.parent.mkdir(parents=True, exist_ok=True)
        partial = final.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as target:
                shutil.copyfileobj(source, target, _CHUNK)
                target.flush()
                os.fsync(target.fileno())
            partial.replace(final)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise
        folder = os.open(final.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (TamperlensError, MemoryError):
            raise
        except FileNotFoundError as error:
            raise StorageFault("The file storage does not hold the file, or its folder is missing.") from error
        except Exception as error:  # Each fsspec backend has errors of its own.
            raise StorageFault(f"The file storage failed: {getattr(error, 'strerror', None) or error}.") from error


def refuse_past(limit: int | None, size: int) -> None:
    if limit is not None and size > limit:
        raise Unreadable(f"The file is larger than the limit of {limit:,} bytes (limits.file_bytes).")
