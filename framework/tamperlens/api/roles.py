"""A small class for each kind of analyzer, and for each way of learning. An analyzer has one kind, and any of the ways.

As in `collections.abc`, an `Analyzer` that defines a role's methods has that role without naming it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tamperlens.api.analyzer import Analyzer

if TYPE_CHECKING:
    import numpy as np

    from tamperlens.api.case import Case, CaseExhibit, CaseResult
    from tamperlens.api.comparison import Candidate, Fingerprint
    from tamperlens.api.model import Model
    from tamperlens.api.page import Exhibit, Page, PageSummary
    from tamperlens.api.result import Result


class _Role(Analyzer, ABC):
    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        is_role = cls.__module__ == __name__ and cls.__abstractmethods__
        if is_role and issubclass(other, Analyzer) and all(hasattr(other, name) for name in cls.__abstractmethods__):
            return True
        return NotImplemented


class PageAnalyzer(_Role):
    """Examines one picture at a time."""

    @abstractmethod
    def analyze(self, page: Page) -> Result:
        """Examines a page, leaving it unchanged."""


class ExhibitAnalyzer(_Role):
    """Examines all the pages of a file together."""

    @abstractmethod
    def analyze_exhibit(self, exhibit: Exhibit, pages: Sequence[PageSummary]) -> Result | Mapping[PageSummary, Result]:
        """Examines a whole file at once. `pages` are those of its kinds, in order, and `self.model` is the first's.

        Returns:
            A result for each page, where one that is left out is an abstention. Or a single result, whose score
            holds for every page, and whose findings and map lie on the first.
        """


class ComparingAnalyzer(_Role):
    """Compares a picture with those that were handed in before."""

    @abstractmethod
    def fingerprint(self, page: Page) -> Fingerprint | None:
        """What to index of a picture, or None to leave it out."""

    @abstractmethod
    def compare(self, page: PageSummary, fingerprint: Fingerprint, candidates: Sequence[Candidate]) -> Result:
        """Judges a picture against the closest of other exhibits'. It is not called when there are none.

        The summary holds no extracts, since few comparisons need them: `page.load().extract` gives them.
        """


class CaseAnalyzer(_Role):
    """Examines a case once its files have been screened, and again whenever they or the declared facts change."""

    @abstractmethod
    def analyze_case(self, case: Case) -> CaseResult:
        """Holds the files against each other, against what was declared, and against earlier cases."""

    def keys(self, exhibit: CaseExhibit) -> Iterable[str]:
        """Texts by which to find this file from other cases, such as its account number. Only their hashes are stored.

        `CaseExhibit.earlier` then holds the first and the latest earlier file that has each key.
        """
        return ()


class Trainable(_Role):
    """Serves `tamperlens train`."""

    @abstractmethod
    def train(self, authentic: Sequence[Page], forged: Sequence[Page]) -> Model:
        """Learns from labelled pages. The sequences decode a page each time that it is read."""


class Calibratable(_Role):
    """Serves `tamperlens calibrate --analyzer`."""

    @abstractmethod
    def calibrate(self, honest: Sequence[Page], false_alarms: float) -> Model:
        """Sets the threshold at which this share of honest pages would be flagged."""


class Enrollable(_Role):
    """Serves `tamperlens enrol`."""

    @abstractmethod
    def enrol(self, pages: Sequence[Page]) -> Model:
        """Learns one family from its known-good pages."""


class Matching(_Role):
    """An `Enrollable` analyzer that helps routing to find a page's family."""

    @abstractmethod
    def match(self, page: Page) -> float:
        """How well a page fits the family of `self.model`, from 0 to 1. From 0.5 it belongs."""


class Shortlisting(_Role):
    """A `Matching` analyzer that spares routing the loading of most families' models."""

    @abstractmethod
    def sketch(self) -> np.ndarray:
        """A few kilobytes that stand for the family of `self.model`."""

    @abstractmethod
    def shortlist(self, page: Page, sketches: Sequence[np.ndarray]) -> Sequence[int]:
        """The indices of the few families that `match` should be asked about."""


KINDS = (PageAnalyzer, ExhibitAnalyzer, ComparingAnalyzer, CaseAnalyzer)
