"""Looks through a file's bytes in constant memory, to learn which libraries are worth loading."""

import re
from collections.abc import Iterator
from pathlib import Path

_CHUNK = 1 << 20
_LONGEST_MATCH = 128


def match_ends(path: Path, pattern: bytes) -> Iterator[int]:
    """The offset after each match."""
    with path.open("rb") as file:
        start = 0
        while chunk := file.read(_CHUNK + _LONGEST_MATCH):
            yield from (start + match.end() for match in re.finditer(pattern, chunk) if match.start() < _CHUNK)
            start = file.seek(start + _CHUNK)
