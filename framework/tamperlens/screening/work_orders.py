"""What a worker hands to its sandbox. Nothing here needs a database."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tamperlens.api.declared import Declared
    from tamperlens.api.limits import Limits
    from tamperlens.config.plans import AnalyzerSpec, ModelFiles, Request
    from tamperlens.filestore.files import Files
    from tamperlens.routing import Route
    from tamperlens.screening.facts import StoredFacts
    from tamperlens.screening.outcomes import IndexedPicture

StoredExtracts = Mapping[tuple[str, int, int], bytes]
"""By the extractor's key, the page and the part."""


@dataclass(frozen=True)
class StepContext:
    """What the orders of one lease share. `settings` holds those of each enabled analyzer."""

    exhibits: Files
    model_files: Files
    models: Mapping[tuple[str, str], ModelFiles]
    settings: Mapping[str, Mapping[str, Any]]
    limits: Limits


@dataclass(frozen=True)
class Order:
    """Route this file unless `routes` are given, and run those of `analyzers` that suit it.

    Attributes:
        known: The `pages` of the owner's stored results for this content, by key.
    """

    job: int
    owner: str
    sha256: str
    request: Request
    routes: Sequence[Route] | None
    analyzers: Sequence[AnalyzerSpec]
    known: Mapping[str, Sequence[Any]]
    extracts: StoredExtracts = field(default_factory=dict)
    password: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Neighbour:
    """A picture of another exhibit that the index found. An analyzer sees it as a `Candidate`."""

    exhibit_id: int
    public_id: str
    sha256: str
    same_case: bool
    same_party: bool | None
    picture: IndexedPicture
    password: str | None = field(default=None, repr=False)

    @property
    def identity(self) -> tuple[Any, ...]:
        """All that a comparison's result depends on."""
        return self.public_id, self.picture.page, self.picture.part, self.same_case, self.same_party


@dataclass(frozen=True)
class Comparison:
    """Compare each picture that has a fingerprint with its `earlier` neighbours, and see which `later` ones match.

    The result is stored under `key`.
    """

    job: int
    analyzer: str
    key: str
    earlier: Sequence[Sequence[Neighbour]]
    later: Sequence[Sequence[Neighbour]]


@dataclass(frozen=True)
class ScreenedFile:
    """An exhibit as the case step sees it. `facts` is None if they were not read."""

    exhibit_id: int
    sha256: str
    routes: Sequence[Route]
    facts: StoredFacts | None
    extracts: StoredExtracts = field(default_factory=dict)
    password: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Match:
    """An earlier file of another case, and the hashes of the keys that it shares."""

    file: ScreenedFile
    keys: frozenset[int]
    other_party: bool
    declared: Declared


@dataclass(frozen=True)
class CaseOrder:
    """A case for its analyzers. `scope` names the cases that it may be compared with."""

    job: int
    scope: str
    declared: Declared
    party: str | None
    files: Sequence[ScreenedFile]
