"""The comparing step, in which an analyzer judges a picture against those of the submitter's other exhibits."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np

    from tamperlens.api.page import Page

Relation = Literal["identical", "copy", "altered"]


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """What is indexed of a picture.

    Attributes:
        vectors: `float32`, N×D. Pictures with a vector close to one of these are the candidates.
        details: Further arrays, which are handed back with a candidate.
    """

    vectors: np.ndarray
    details: Mapping[str, np.ndarray] = field(default_factory=dict)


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
