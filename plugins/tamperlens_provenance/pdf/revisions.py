"""An incremental update leaves the earlier PDF whole at the start of the file. This finds where each one ends."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tamperlens.toolkit.byte_search import match_ends
from tamperlens.toolkit.origin.pdfs import REVISION_END

_LINE_END = len(b"\r\n")


class Revision(NamedTuple):
    """An earlier state of the file: its first `length` bytes.

    Attributes:
        signed: An intact signature covers exactly these bytes.
        signed_later: One covers a later state.
    """

    length: int
    signed: bool
    signed_later: bool


def revisions_of(path: Path, signed_lengths: Sequence[int]) -> list[Revision]:
    """The earlier states, the oldest first. The end of an attached PDF may be among them, but will not open."""
    signed, last_signed = set(signed_lengths), max(signed_lengths, default=0)
    ends = list(match_ends(path, REVISION_END))[:-1]
    lengths = {end for end in ends if signed.isdisjoint(range(end, end + _LINE_END + 1))}
    # Whatever follows a signed revision counts, for viewers also show an update that does not end as it should.
    lengths |= {length for length in signed if length < path.stat().st_size - _LINE_END}
    return [Revision(length, length in signed, length < last_signed) for length in sorted(lengths)]
