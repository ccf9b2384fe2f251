"""Finds the files in a drop folder that are fully written. They are left where they are."""

from __future__ import annotations

import errno
import fcntl
import os
import signal
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from tamperlens.api.limits import Limits
from tamperlens.formats.zip import is_clutter
from tamperlens.services.ingest import sources
from tamperlens.services.ingest.sources import Source

# What browsers, FTP clients and rsync call a file until it is whole.
_UNFINISHED_ENDINGS = (".part", ".partial", ".filepart", ".tmp", ".crdownload", "~")

Stamp = tuple[int, int, int]


@dataclass
class DropFolder:
    """A file is ready once it has not changed for `settle_seconds`, and no program here has it open for writing.

    With `case_per_folder`, the files in a subfolder go to a case of that subfolder's name.
    """

    folder: Path
    limits: Limits
    settle_seconds: float
    case_per_folder: bool
    skip: Path | None = None
    _seen: dict[Path, tuple[Stamp, float]] = field(default_factory=dict)
    _taken: dict[Path, Stamp] = field(default_factory=dict)

    def ready(self) -> dict[Path, Stamp]:
        """The files that are ready, and new or changed since they were marked as taken."""
        now, stamps = time.monotonic(), dict(self._stamps())
        seen = {path: self._seen.get(path, (stamp, now)) for path, stamp in stamps.items()}
        self._seen = {path: old if old[0] == stamps[path] else (stamps[path], now) for path, old in seen.items()}
        self._taken = {path: stamp for path, stamp in self._taken.items() if stamps.get(path) == stamp}
        return {
            path: stamp
            for path, (stamp, since) in sorted(self._seen.items())
            if path not in self._taken and now - since >= self.settle_seconds and not _being_written(path)
        }

    def sources(self, ready: dict[Path, Stamp]) -> Iterator[Source]:
        for path in ready:
            parts = path.relative_to(self.folder).parts
            reference = parts[0] if self.case_per_folder and len(parts) > 1 and parts[0].strip() else None
            for source in sources.walk(path, self.limits):
                yield replace(source, reference=reference)

    def mark_taken(self, ready: dict[Path, Stamp]) -> None:
        self._taken |= ready

    def _stamps(self) -> Iterator[tuple[Path, Stamp]]:
        for folder, subfolders, names in os.walk(self.folder):
            subfolders[:] = [n for n in subfolders if _wanted(n) and Path(folder, n).absolute() != self.skip]
            # Whoever can drop a link must not get this account's files read through it.
            for path in (Path(folder, name) for name in names if _wanted(name)):
                try:
                    found = path.lstat()
                except FileNotFoundError:
                    continue
                if not path.is_symlink():
                    yield path, (found.st_ino, found.st_size, found.st_mtime_ns)


def _wanted(name: str) -> bool:
    return not (is_clutter(name) or name.startswith(".") or name.lower().endswith(_UNFINISHED_ENDINGS))


def _being_written(path: Path) -> bool:
    """Linux refuses a read lease on a file that is open for writing. It tells only the file's owner, or root."""
    if sys.platform != "linux":
        return False
    try:
        handle = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        fcntl.fcntl(handle, fcntl.F_SETSIG, signal.SIGURG)  # The default, SIGIO, would kill this process.
        fcntl.fcntl(handle, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        # NFS and SMB mounts refuse every lease in the same way.
        return error.errno == errno.EAGAIN and _grants_leases(os.fstat(handle).st_dev)
    finally:
        os.close(handle)
    return False


def _grants_leases(device: int) -> bool:
    mounts = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    kinds = [line.split(" - ")[1] for line in mounts if line.split()[2] == f"{os.major(device)}:{os.minor(device)}"]
    return not any(kind.startswith(("nfs", "cifs", "smb")) for kind in kinds)
