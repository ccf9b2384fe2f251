"""Takes in the files of a drop folder once they are fully written. They are left where they are."""

from __future__ import annotations

import os
import stat
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tamperlens.config.hashing import digest
from tamperlens.filestore.files import CHUNK_BYTES, Files, StorageFault
from tamperlens.formats.zip import is_clutter
from tamperlens.services.ingest import sources
from tamperlens.services.ingest.open_files import being_written
from tamperlens.services.ingest.sources import Source
from tamperlens.services.ingest.submission import ReadFile, Submission
from tamperlens.store.cases import origins, watched
from tamperlens.store.cases.intake import Admitted
from tamperlens.store.db.database import Connection

# What browsers, FTP clients and rsync call a file until it is whole.
_UNFINISHED_ENDINGS = (".part", ".partial", ".filepart", ".tmp", ".crdownload", "~")


class Stamp(NamedTuple):
    """What changes whenever a file does."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int


class _Dropped(NamedTuple):
    """A file that was read from `path`, or from the archive there.

    Attributes:
        arrival: Hashes its case, content and time of writing, which a rename leaves as they were.
        place: Hashes its case and `path`.
    """

    file: ReadFile
    path: Path
    stamp: Stamp
    arrival: str
    place: str


@dataclass
class DropFolder:
    """A file is ready once it has not changed for `settle_seconds`, and no program here has it open for writing."""

    folder: Path
    submission: Submission
    settle_seconds: float
    _seen: dict[Path, tuple[Stamp, float]] = field(default_factory=dict)
    _taken: dict[Path, Stamp] = field(default_factory=dict)

    def take(self) -> Iterator[list[Admitted]]:
        """Looks once, and takes in the files that are ready and were not taken before, a batch at a time."""
        store = self.submission.store
        if not (ready := self._ready()):
            return
        stamps = {path: digest(self._place(path), stamp)[:32] for path, stamp in ready.items()}
        with store.read() as connection:
            known = watched.known(connection, stamps.values())
        stamps = {path: stamp for path, stamp in stamps.items() if stamp not in known}
        if stamps:
            present = {(self._place(path), stamp.modified_ns) for path, (stamp, _) in self._seen.items()}
            compared: set[Path] = set()
            for pending, files in self.submission.read(self._sources(list(stamps))):
                dropped = [self._dropped(file, ready) for file in files]
                # A file that changed or moved while it was read is taken when it has settled again.
                changed = {path for path in {each.path for each in dropped} if _stamp(path) != ready[path]}
                dropped = [each for each in dropped if each.path not in changed]
                truncated = self._truncated_copies([each for each in dropped if each.path not in compared])
                compared.update(each.path for each in dropped)  # An archive may fill many batches.
                with pending.transaction() as connection:
                    admitted = self._admit(connection, dropped, truncated, present)
                for path in changed | {each.path for each in dropped if each.file.error}:
                    stamps.pop(path, None)  # The next start tries it again.
                yield admitted
            with store.write() as connection:
                watched.remember(connection, stamps.values())
        self._taken |= ready

    def _ready(self) -> dict[Path, Stamp]:
        now, stamps = time.monotonic(), dict(self._stamps())
        seen = {path: self._seen.get(path, (stamp, now)) for path, stamp in stamps.items()}
        self._seen = {path: old if old[0] == stamps[path] else (stamps[path], now) for path, old in seen.items()}
        self._taken = {path: stamp for path, stamp in self._taken.items() if stamps.get(path) == stamp}
        return {
            path: stamp
            for path, (stamp, since) in sorted(self._seen.items())
            if path not in self._taken and now - since >= self.settle_seconds and not being_written(path)
        }

    def _stamps(self) -> Iterator[tuple[Path, Stamp]]:
        home = self.submission.store.settings.home
        for folder, subfolders, names in os.walk(self.folder):
            subfolders[:] = [name for name in subfolders if _wanted(name) and Path(folder, name).absolute() != home]
            for path in (Path(folder, name) for name in names if _wanted(name)):
                if stamp := _stamp(path):
                    yield path, stamp

    def _reference(self, path: Path) -> str:
        subfolder = sources.subfolder(self.folder, path) if self.submission.case_per_folder else None
        return subfolder or self.submission.reference

    def _place(self, path: Path) -> str:
        return digest(self._reference(path), str(path.relative_to(self.folder)))[:32]

    def _sources(self, paths: Sequence[Path]) -> Iterator[Source]:
        for path in paths:
            for source in sources.walk(path, self.submission.store.settings.limits):
                yield replace(source, reference=self._reference(path))

    def _dropped(self, file: ReadFile, ready: dict[Path, Stamp]) -> _Dropped:
        name = Path(file.source.name)
        path = next(path for path in (name, *name.parents) if path in ready)
        member = str(name.relative_to(path))
        stamp = ready[path]
        arrival = digest(file.source.reference, member, file.sha256 or stamp.inode, stamp.modified_ns)[:32]
        return _Dropped(file, path, stamp, arrival, self._place(path))

    def _truncated_copies(self, dropped: Sequence[_Dropped]) -> set[int]:
        """The exhibits that were taken from the same places while their copying was paused."""
        store = self.submission.store
        by_place = {each.place: each for each in dropped}
        with store.read() as connection:
            earlier = watched.stored_from(connection, by_place)
        return {
            exhibit.id
            for exhibit in earlier
            if exhibit.sha256 != by_place[exhibit.place].file.sha256
            and _is_start_of(store.exhibits, exhibit.sha256, by_place[exhibit.place].path)
        }

    def _admit(
        self, connection: Connection, dropped: Sequence[_Dropped], truncated: set[int], present: set[tuple[str, int]]
    ) -> list[Admitted]:
        """Leaves out what was erased, and follows renames. `present` has the place and time of each file."""
        arrivals = {each.arrival for each in dropped}
        earlier = defaultdict(list)
        for exhibit in watched.exhibits_of(connection, arrivals):
            earlier[exhibit.arrival].append(exhibit)
        erased = watched.known(connection, arrivals) - earlier.keys()
        dropped = [each for each in dropped if each.arrival not in erased]
        for each in dropped:
            gone = (old for old in earlier[each.arrival] if (old.place, each.stamp.modified_ns) not in present)
            if moved := next(gone, None):
                earlier[each.arrival].remove(moved)
                origins.rename(connection, moved.exhibit_id, each.file.source.name, str(each.file.source.location))
        admitted = self.submission.admit(connection, [each.file for each in dropped], truncated)
        taken = [(a.exhibit, each.arrival, each.place) for a, each in zip(admitted, dropped, strict=True)]
        watched.note_exhibits(connection, taken)
        return admitted


def _wanted(name: str) -> bool:
    return not (is_clutter(name) or name.startswith(".") or name.lower().endswith(_UNFINISHED_ENDINGS))


def _stamp(path: Path) -> Stamp | None:
    """None for a file that is gone, and for a link, through which somebody could get this account's files read."""
    try:
        found = path.lstat()
    except OSError:
        return None
    if stat.S_ISLNK(found.st_mode):
        return None
    return Stamp(found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)


def _is_start_of(files: Files, sha256: str, path: Path) -> bool:
    """Whether a stored file is the start of this one. It may end in zeros, as Windows sets a file's size first."""
    try:
        with files.open(sha256) as stored, path.open("rb") as whole:
            chunks = iter(partial(stored.read, CHUNK_BYTES), b"")
            for chunk in chunks:
                if chunk != (counterpart := whole.read(len(chunk))):
                    return counterpart.startswith(chunk.rstrip(b"\0")) and not any(c.strip(b"\0") for c in chunks)
            return True
    except (StorageFault, OSError):
        return False
