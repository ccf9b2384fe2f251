"""The top-level boxes of an ISO media file, which is what holds a HEIC, an AVIF or a JPEG XL."""

from collections.abc import Iterator
from pathlib import Path

_LONG_LENGTH = 1  # the length follows the name, in eight bytes; 0 means the rest of the file


def boxes(path: Path) -> Iterator[tuple[bytes, int, int]]:
    """Each box's name, and where its content starts and ends."""
    size, at = path.stat().st_size, 0
    with path.open("rb") as file:
        while at < size:
            file.seek(at)
            header = file.read(16)
            length, start = int.from_bytes(header[:4]), at + 8
            if length == _LONG_LENGTH:
                length, start = int.from_bytes(header[8:]), at + 16
            at = max(start, at + length) if length else size
            yield header[4:8], start, at


def is_cut_short(path: Path) -> bool:
    """Whether the last box runs past the end of the file, which the decoders do not say."""
    size = path.stat().st_size
    return any(end > size for _, _, end in boxes(path))
