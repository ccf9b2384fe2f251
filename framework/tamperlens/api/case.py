"""What a case analyzer is given, and what it says."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from tamperlens.api.declared import Declared

if TYPE_CHECKING:
    from tamperlens.api.extractor import Extractor
    from tamperlens.api.facts import Fact, Facts
    from tamperlens.api.page import Page
    from tamperlens.api.result import Box

T = TypeVar("T")


@dataclass(eq=False)
class CaseExhibit:
    """One screened file of a case. It tells nothing of the file's name.

    Attributes:
        sha256: Equal for one file that was sent twice.
        pictures: The `(page, part)` of each picture, in order.
        read_facts: Gives `facts`, which are unpacked on first use.
        load: Decodes a picture, by its page and part. That is slow beside reading its facts.
        earlier: Earlier files of other cases that share one of the analyzer's `keys` with this one. Cases of the same
            party, and those of other submitters, are left out.
    """

    sha256: str
    pictures: Sequence[tuple[int, int]]
    read_facts: Callable[[], Facts] = field(repr=False)
    load: Callable[[int, int], Page] = field(repr=False)
    earlier: Sequence[EarlierExhibit] = ()
    _extracted: Callable[[Extractor[Any], int, int], Any] | None = field(default=None, repr=False)

    @cached_property
    def facts(self) -> Facts:
        return self.read_facts()

    def extract(self, extractor: Extractor[T], page: int = 1, part: int = 0) -> T:
        """What one of the analyzer's `requires` gives for a picture. A stored value, such as `WORDS`, costs little."""
        return self._extracted(extractor, page, part) if self._extracted else self.load(page, part).extract(extractor)

    def place(self, fact: Fact | None = None) -> Place:
        """Where one of this file's facts stands, or else the file as a whole."""
        return Place(self, fact.page or 1, fact.box, fact.part) if fact else Place(self)


@dataclass(frozen=True, eq=False)
class EarlierExhibit:
    """A file of another case.

    Attributes:
        keys: Those that both files have.
        other_party: Both cases name a party, and not the same one. If False, at least one names none.
        declared: The other case's declared facts.
    """

    exhibit: CaseExhibit
    keys: frozenset[str]
    other_party: bool
    declared: Declared = field(default_factory=Declared)


@dataclass(frozen=True, eq=False)
class Case:
    """The files of one claim or application, in the order in which they came.

    Attributes:
        names_party: Whether the submitter said whose case it is. Without that or a declared person, the files may
            have nothing to do with each other.
    """

    exhibits: Sequence[CaseExhibit]
    declared: Declared = field(default_factory=Declared)
    names_party: bool = False


@dataclass(frozen=True)
class Place:
    """A place that a finding cites. `box` is on the `rgb` of that page's picture `part`."""

    exhibit: CaseExhibit
    page: int = 1
    box: Box | None = None
    part: int = 0


@dataclass(frozen=True)
class CaseFinding:
    """One plain sentence on what several places show. It is erased with any file that it cites.

    Attributes:
        places: Every file that the sentence or the values draw on, of this case or an earlier one.
        note: It informs the reviewer, and accuses nobody.
        ask: What to ask the applicant for, such as "the statement for October 2026".
        score: From 0.5 to 1, for how strongly it accuses. A note's is ignored.
    """

    summary: str
    places: Sequence[Place] = ()
    cue: str | None = None
    note: bool = False
    values: Mapping[str, str] = field(default_factory=dict, hash=False)
    ask: str | None = None
    score: float = 0.9


@dataclass(frozen=True)
class CaseResult:
    """A case analyzer's answer. The case is suspicious if any finding is no note.

    Attributes:
        agreements: What was compared and found to agree, for the reviewer.
        unchecked: A sentence for each thing that should have been checked and could not be. Any such sentence from
            a deciding analyzer keeps the case from being cleared.
    """

    findings: Sequence[CaseFinding] = ()
    agreements: Sequence[CaseFinding] = ()
    unchecked: Sequence[str] = ()
