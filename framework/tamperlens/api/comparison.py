"""The comparing step, in which an analyzer judges a picture against those of the submitter's other exhibits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal

if TYPE_CHECKING:
    import numpy as np

    from tamperlens.api.page import Page

Relation = Literal["identical", "copy", "altered"]


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """What is indexed of a picture. The candidates are the pictures that share the most codes with it.

    A code is a whole number of 48 bits, such as the hash of an invoice number or of a patch of pixels. Two codes match
    if their highest 20 bits are equal and at most 7 of the others differ. A match counts for more the closer it is,
    and the fewer pictures have that code.

    Attributes:
        codes: A sequence or array of codes. Each takes about 17 bytes of the database.
        details: Whatever else `compare` needs of a candidate.
        probes: Codes to search with in place of `codes`. They are not stored, so there may be a few thousand.
        probe_details: Whatever else `compare` needs of the picture itself. It is not stored.
    """

    CODE_BITS: ClassVar[int] = 48
    EXACT_BITS: ClassVar[int] = 20
    MAX_DIFFERING_BITS: ClassVar[int] = 7

    codes: Sequence[int] | np.ndarray
    details: bytes = b""
    probes: Sequence[int] | np.ndarray | None = None
    probe_details: bytes = b""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A picture of another exhibit whose fingerprint is close. It tells nothing of whose it is.

    Attributes:
        identical: The two files have the same bytes.
        same_case: Both exhibits are in one case.
        same_party: Whether both cases name the same party; None unless both name one.
        load: Decodes the picture, which is slow beside reading its fingerprint.
    """

    fingerprint: Fingerprint
    identical: bool
    same_case: bool
    same_party: bool | None
    load: Callable[[], Page] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Link:
    """Ties a finding to another exhibit. The finding's `other_box` then lies on the candidate's picture.

    Attributes:
        transform: The 3×3 matrix that carries pixels of this picture onto the candidate's, if they can be aligned.
    """

    candidate: Candidate
    relation: Relation
    transform: np.ndarray | None = None
