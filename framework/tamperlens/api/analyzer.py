"""The class that every analyzer extends, built in or not."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    import numpy as np

    from tamperlens.api.comparison import Candidate, Fingerprint
    from tamperlens.api.extractor import Extractor
    from tamperlens.api.model import Model
    from tamperlens.api.page import Exhibit, Page, PageSummary
    from tamperlens.api.result import Result

API_VERSION = 1


class AnalyzerSettings(BaseModel):
    """The base of an analyzer's settings, which users give under `[analyzers.NAME]`."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Analyzer:
    """A function of a file, `self.settings` and `self.model`.

    A subclass defines one of `analyze`, `analyze_exhibit`, or `fingerprint` with `compare`. The first line of its
    docstring describes it to users.

    Attributes:
        name: Lower-case letters, digits, `-` and `_`.
        version: Raise it whenever results may change, because stored results of the same version are reused.
        kinds: The kinds of page that routing sends here; empty means every kind.
        advisory: Its results are stored and shown, but decide only when it is named or promoted.
        judges_pixels: Its score clears a page. False if it could miss an edit in plain sight, as one that reads
            only the container does. It must abstain on any page where it cannot see an edit.
        requires: The extractors that it passes to `page.extract`.
        queue: Its steps wait for workers that serve this queue.
        error_rates: Measured error rates, in a few sentences, for reports.
        limits: What it cannot see, in a few sentences, for reports.
        shipped_model: The hash of weights inside the package, named in results when no model is active.
        Settings: A subclass of `AnalyzerSettings`, with a default for every field.
        settings: The validated settings.
        model: The active model, or None. For an analyzer that enrols, it is that of the page's family.
    """

    name: str
    version: str
    kinds: Set[str] = frozenset()
    advisory: bool = False
    judges_pixels: bool = True
    requires: Sequence[Extractor[Any]] = ()
    queue: str = "default"
    error_rates: str = "Not measured."
    limits: str = "Not stated."
    shipped_model: str | None = None
    api_version: int = API_VERSION
    Settings: type[AnalyzerSettings] = AnalyzerSettings

    settings: Any = None
    model: Model | None = None

    def analyze(self, page: Page) -> Result:
        """Examines a page, leaving it unchanged."""
        raise NotImplementedError

    def analyze_exhibit(self, exhibit: Exhibit, pages: Sequence[PageSummary]) -> Result | Mapping[PageSummary, Result]:
        """Examines a whole file at once. `pages` are those of its kinds, in order, and `self.model` is the first's.

        Returns:
            A result for each page, where one that is left out is an abstention. Or a single result, whose score
            holds for every page, and whose findings and map lie on the first.
        """
        raise NotImplementedError

    def fingerprint(self, page: Page) -> Fingerprint | None:
        """What to index of a picture, or None to leave it out."""
        raise NotImplementedError

    def compare(self, page: PageSummary, fingerprint: Fingerprint, candidates: Sequence[Candidate]) -> Result:
        """Judges a picture against the closest of other exhibits'. It is not called when there are none.

        The summary holds no extracts, since few comparisons need them: `page.load().extract` gives them.
        """
        raise NotImplementedError

    def train(self, authentic: Sequence[Page], forged: Sequence[Page]) -> Model:
        """Optional: learns from labelled pages. The sequences decode a page each time that it is read."""
        raise NotImplementedError

    def calibrate(self, honest: Sequence[Page], false_alarms: float) -> Model:
        """Optional: sets the threshold at which this share of honest pages would be flagged."""
        raise NotImplementedError

    def enrol(self, pages: Sequence[Page]) -> Model:
        """Optional: learns one family from its known-good pages."""
        raise NotImplementedError

    def match(self, page: Page) -> float:
        """Optional, with `enrol`: how well a page fits the family of `self.model`, 0 to 1; from 0.5 it belongs."""
        raise NotImplementedError

    def sketch(self) -> np.ndarray:
        """Optional, with `match`: a few kilobytes that stand for the family of `self.model`, for `shortlist`."""
        raise NotImplementedError

    def shortlist(self, page: Page, sketches: Sequence[np.ndarray]) -> Sequence[int]:
        """Optional, with `sketch`: the indices of the few families that `match` should be asked about."""
        raise NotImplementedError

    def can(self, method: str) -> bool:
        """Whether this analyzer has one of the optional methods."""
        return getattr(type(self), method) is not getattr(Analyzer, method)

    def using(self, model: Model | None = None, **settings: Any) -> Self:
        """A copy that is ready to run. Workers keep one per model, so a `cached_property` may unpack the model."""
        ready = copy.copy(self)
        ready.model, ready.settings = model, self.Settings(**settings)
        return ready
