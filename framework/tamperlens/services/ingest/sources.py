"""Finds the files behind paths: in folders, archives and manifests, one at a time."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from tamperlens.api.errors import Unreadable
from tamperlens.api.limits import Limits
from tamperlens.formats import zip as zip_format
from tamperlens.services.ingest import manifest


@dataclass(frozen=True)
class Source:
    """A file to take in, or the `error` for which it cannot be.

    Attributes:
        name: Its path as the user spelled it. An archive's member is named as if the archive were a folder.
        location: Its path in the one spelling that all others share.
        fleeting: It is an archive's member, which must be read before the next source is asked for.
    """

    name: str
    open: Callable[[], IO[bytes]] | None = None
    error: str | None = None
    reference: str | None = None
    family: str | None = None
    party: str | None = None
    location: str | None = None
    fleeting: bool = False
    password: str | None = field(default=None, repr=False)
    declared: Mapping[str, str] = field(default_factory=dict)


def opener(path: Path) -> Callable[[], IO[bytes]]:
    return lambda: path.open("rb")


def is_manifest(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv") and path.is_file()


def cause(error: OSError) -> str:
    return f"The file could not be read: {error.strerror or error}."


def find(
    paths: Iterable[str | Path], limits: Limits, skip: Path | None = None, case_per_folder: bool = False
) -> Iterator[Source]:
    """Every file behind these paths, in a steady order. A `.csv` that is named itself is a manifest.

    Args:
        skip: A folder not to enter: the data folder, should it lie among the evidence.
        case_per_folder: Give each file the name of the path's subfolder that holds it as its case's reference.
    """
    for path in map(Path, paths):
        for row in manifest.rows(path) if is_manifest(path) else [manifest.Row(path)]:
            for source in walk(row.path, limits, skip):
                reference = row.reference or (subfolder(row.path, Path(source.name)) if case_per_folder else None)
                said = {name: getattr(row, name) for name in ("family", "party", "password", "declared")}
                yield replace(source, reference=reference, **said)


def subfolder(top: Path, file: Path) -> str | None:
    """The name of the subfolder of `top` that holds a file. An archive that lies in `top` is not a subfolder."""
    first, *rest = file.relative_to(top).parts or [""]
    return first if rest and first.strip() and not (top / first).is_file() else None


def walk(path: Path, limits: Limits, skip: Path | None = None) -> Iterator[Source]:
    """The files at or under a path, following links but not round a loop."""
    try:
        # A link to a file keeps its own name, so that two links to one file are two exhibits.
        location = os.path.realpath(path) if path.is_dir() else os.path.join(os.path.realpath(path.parent), path.name)  # noqa: PTH118
    except (OSError, ValueError):  # `_walk` meets the same error, and reports it.
        location = str(path)
    return _walk(path, location, limits, skip, ())


def _walk(path: Path, location: str, limits: Limits, skip: Path | None, above: tuple[object, ...]) -> Iterator[Source]:
    try:
        found = path.stat()
        if stat.S_ISDIR(found.st_mode):
            identity = found.st_dev, found.st_ino
            if identity in above:
                raise Unreadable("This link loops back to a folder that holds it.")
            if above and skip and skip.exists() and path.samefile(skip):
                return
            for name in sorted(entry.name for entry in os.scandir(path) if not zip_format.is_clutter(entry.name)):
                yield from _walk(path / name, f"{location}/{name}", limits, skip, (*above, identity))
        elif stat.S_ISREG(found.st_mode):
            yield from _file_or_members(path, location, found.st_size, limits)
        else:
            raise Unreadable("This is a device, pipe or socket, not a file.")
    except Unreadable as error:
        yield Source(str(path), error=str(error), location=location)
    except OSError as error:
        yield Source(str(path), error=cause(error), location=location)
    except ValueError as error:  # A manifest's path may hold a NUL.
        yield Source(str(path), error=f"This is not a path: {error}.", location=location)


def _file_or_members(path: Path, location: str, size: int, limits: Limits) -> Iterator[Source]:
    with path.open("rb") as file:
        if zip_format.is_archive(file, limits):
            for member in zip_format.members(file, "", limits):
                inner = member.name
                yield Source(f"{path}{inner}", member.open, member.error, location=location + inner, fleeting=True)
            return
    zip_format.check_size(size, limits)
    yield Source(str(path), opener(path), location=location)
