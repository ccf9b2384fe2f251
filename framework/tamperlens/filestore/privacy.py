"""Keeps the data folder, the database and the stored files from the machine's other users.

A folder with the set-group-id bit was shared with its group on purpose, so there the group keeps its access.
"""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import IO


def restrict(path: Path) -> None:
    """Takes other users' access away from a file or folder, if it exists and this user may change it."""
    with suppress(OSError):
        mode = path.stat().st_mode
        others = stat.S_IRWXO if _shared_with_group(path if stat.S_ISDIR(mode) else path.parent) else 0o077
        if mode & others and not mode & stat.S_ISVTX:  # A sticky folder, such as /tmp, is everybody's.
            path.chmod(stat.S_IMODE(mode) & ~others)


def make_folder(path: Path) -> None:
    """Makes a private folder, or makes one that exists private."""
    path.mkdir(mode=0o770, parents=True, exist_ok=True)
    restrict(path)


def create(path: Path) -> IO[bytes]:
    """Opens a new private file for writing, or raises `FileExistsError`."""
    mode = 0o660 if _shared_with_group(path.parent) else 0o600
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb")


def _shared_with_group(folder: Path) -> bool:
    return bool(folder.stat().st_mode & stat.S_ISGID)
