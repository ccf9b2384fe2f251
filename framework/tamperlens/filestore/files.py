"""Files kept byte for byte under their SHA-256, in a folder or anywhere that fsspec reaches."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from tamperlens.api.errors import TamperlensError
from tamperlens.filestore import privacy

CHUNK_BYTES = 1 << 20
WHOLE_FILE = re.compile("[0-9a-f]{64}")
# Files are spread over subfolders by the start of their hash.
_PREFIX_LENGTH = 2
_REQUESTS_AT_ONCE = 10  # the size of botocore's pool of connections


class StorageFault(TamperlensError):
    """The file storage is full, out of reach or damaged, which is no fault of the file being handled."""


@contextmanager
def as_storage_fault() -> Iterator[None]:
    try:
        yield
    except (TamperlensError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise StorageFault("The file storage does not hold the file, or its folder is missing.") from error
    except Exception as error:  # Each fsspec backend has errors of its own.
        raise StorageFault(f"The file storage failed: {getattr(error, 'strerror', None) or error}.") from error


@dataclass(frozen=True)
class Folder:
    """`root` is a local path or a URL such as `s3://bucket/office`."""

    root: str

    @property
    def remote(self) -> bool:
        return "://" in self.root

    @cached_property
    def _system(self) -> Any:
        import fsspec

        with as_storage_fault():
            return fsspec.url_to_fs(self.root, use_listings_cache=False)[0]

    def marks(self, prefix: str) -> list[str]:
        """The names in this folder that begin with `prefix`."""
        with as_storage_fault():
            return [name for place in self._list(self.root) if (name := _name(place)).startswith(prefix)]

    def add_mark(self, name: str) -> None:
        """Makes an empty folder of this name, or an empty object where there are no folders."""
        with as_storage_fault():
            if self.remote:
                self._system.pipe_file(f"{self.root}/{name}", b"")
            else:
                if not Path(self.root).exists():  # One that does may be shared with other programs.
                    privacy.make_folder(Path(self.root))
                # Not `make_folder`, which fails if a process that is further on removes the mark at once.
                with suppress(FileExistsError):
                    Path(self.root, name).mkdir(mode=0o700)

    def remove_mark(self, name: str) -> None:
        place = f"{self.root}/{name}"
        if self.remote or Path(place).is_file():  # A copy made from S3 has files for marks.
            self._remove_place(place)
        else:
            with as_storage_fault(), suppress(FileNotFoundError):
                Path(place).rmdir()

    def exists(self, place: str) -> bool:
        with as_storage_fault():
            return self._system.exists(place) if self.remote else Path(place).exists()

    def _list(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError):
            found = self._system.ls(folder, detail=False) if self.remote else map(str, Path(folder).iterdir())
            return sorted(f"{folder}/{_name(path)}" for path in found)
        return []

    def _remove_place(self, place: str) -> None:
        with as_storage_fault(), suppress(FileNotFoundError):
            (self._system.rm_file if self.remote else os.unlink)(place)


def _name(place: str) -> str:
    return place.rstrip("/").rpartition("/")[2]


class Files(Folder):
    """One collection of files: `exhibits` or `models`. Add to it through a `PendingWrite`."""

    @property
    def name(self) -> str:
        return _name(self.root)

    def place(self, sha256: str) -> str:
        return f"{self.root}/{sha256[:_PREFIX_LENGTH]}/{sha256}"

    def write(self, source: IO[bytes], sha256: str, writer: str) -> None:
        """Stores a stream durably under a hash. `writer` makes the name of the partial file its own."""
        with as_storage_fault():
            if self.remote:
                self._upload(source, self.place(sha256))
            else:
                self._write(source, Path(self.place(sha256)), self._partial(sha256, writer))

    def has(self, sha256: str) -> bool:
        return self.exists(self.place(sha256))

    @contextmanager
    def local(self, sha256: str) -> Iterator[Path]:
        """A local path that holds the file, whose hash has just been checked."""
        if not self.remote:
            yield self._checked(Path(self.place(sha256)), sha256)
            return
        with as_storage_fault():
            folder = tempfile.TemporaryDirectory(prefix="tamperlens-")
        with folder:
            copy = Path(folder.name, sha256)
            with as_storage_fault():
                self._system.get_file(self.place(sha256), str(copy))
            yield self._checked(copy, sha256)

    @contextmanager
    def open(self, sha256: str) -> Iterator[IO[bytes]]:
        """The file as a stream, once its hash has been checked."""
        with self.local(sha256) as path:
            with as_storage_fault():
                stream = path.open("rb")
            with stream:
                yield stream

    def read(self, sha256: str) -> bytes:
        with self.open(sha256) as stream:
            return stream.read()

    def places(self) -> Iterator[str]:
        """The place of every whole or partial file."""
        with as_storage_fault():
            for folder in self._list(self.root):
                yield from self._list(folder) if len(_name(folder)) == _PREFIX_LENGTH else ()

    def hashes(self) -> Iterator[str]:
        """The hash of every whole file."""
        return filter(WHOLE_FILE.fullmatch, map(_name, self.places()))

    def is_intact(self, sha256: str) -> bool:
        """Whether the file is there and matches its hash."""
        try:
            with self.local(sha256):
                return True
        except StorageFault:
            return False

    def remove(self, sha256: str) -> None:
        self._remove_place(self.place(sha256))

    def remove_places(self, places: Iterable[str]) -> None:
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
            list((threads.map if self.remote else map)(self._remove_place, places))

    def remove_partial(self, hashes: Iterable[str], writer: str) -> None:
        """Removes what a writer had written of these files when it was killed."""
        if not self.remote:
            self.remove_places(str(self._partial(sha256, writer)) for sha256 in hashes)

    def abort_uploads(self, hashes: Iterable[str]) -> None:
        """Makes S3 drop the parts that it keeps of these files' unfinished uploads, if it allows us to list them."""
        if not self.root.startswith("s3://"):
            return
        places = set(map(self.place, hashes))
        bucket, _, prefix = self.root.removeprefix("s3://").partition("/")
        with as_storage_fault(), suppress(PermissionError):
            for upload in self._system.call_s3("list_multipart_uploads", Bucket=bucket, Prefix=prefix).get(
                "Uploads", ()
            ):
                if f"s3://{bucket}/{upload['Key']}" in places:
                    names = {"Bucket": bucket, "Key": upload["Key"], "UploadId": upload["UploadId"]}
                    self._system.call_s3("abort_multipart_upload", **names)

    def _partial(self, sha256: str, writer: str) -> Path:
        return Path(f"{self.place(sha256)}.{writer}.partial")

    def _checked(self, path: Path, sha256: str) -> Path:
        with as_storage_fault(), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                raise StorageFault("The stored file no longer matches its hash.")
        return path

    def _upload(self, source: IO[bytes], place: str) -> None:
        # Uncommitted, an upload that is cut short leaves nothing under the hash.
        target = self._system.open(place, "wb", autocommit=False)
        try:
            with target:
                shutil.copyfileobj(source, target, CHUNK_BYTES)
            target.commit()
        except BaseException:
            target.discard()
            raise

    @staticmethod
    def _write(source: IO[bytes], final: Path, partial: Path) -> None:
        if not final.parent.exists():
            privacy.make_folder(final.parent.parent)
            privacy.make_folder(final.parent)
        try:
            with privacy.create(partial) as target:
                shutil.copyfileobj(source, target, CHUNK_BYTES)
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
