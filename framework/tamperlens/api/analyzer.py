"""What every analyzer has, built in or not. `roles` has the methods."""

from __future__ import annotations

import copy
from collections.abc import Sequence, Set
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    from tamperlens.api.extractor import Extractor
    from tamperlens.api.model import Model

API_VERSION = 1


class AnalyzerSettings(BaseModel):
    """The base of an analyzer's settings, which users give under `[analyzers.NAME]`."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Analyzer:
    """A function of a file, `self.settings` and `self.model`.

    Extend `PageAnalyzer`, `ExhibitAnalyzer`, `ComparingAnalyzer` or `CaseAnalyzer`, or extend this and define the
    methods of one of those. The first line of the docstring describes the analyzer to users.

    Attributes:
        name: Lower-case letters, digits, `-` and `_`.
        version: Raise it whenever results may change, because stored results of the same version are reused.
        kinds: The kinds of page that routing sends here; empty means every kind.
        advisory: Its results are stored and shown, but decide only when it is named or promoted.
        clears_pages: Its score clears a page. False if it could miss an edit in plain sight, as one that reads
            only the container does. It must abstain on any page where it cannot see an edit.
        proofs: The cues whose alarm is a proof, such as a broken signature. No scale or calibration weakens those.
        requires: The extractors that it passes to `page.extract`.
        queue: Its steps wait for workers that serve this queue.
        error_rates: Measured error rates, in a few sentences, for reports.
        limits: What it cannot see, in a few sentences, for reports.
        shipped_model: The hash of weights inside the package, named in results when no model is active.
        fingerprint_version: Names a comparing analyzer's index; None means `version`. Set it to keep the stored
            fingerprints through a new `version`, and raise it when they no longer fit.
        Settings: A subclass of `AnalyzerSettings`, with a default for every field.
        settings: The validated settings.
        model: The active model, or None. For an analyzer that enrols, it is that of the page's family.
    """

    name: str
    version: str
    kinds: Set[str] = frozenset()
    advisory: bool = False
    clears_pages: bool = True
    proofs: Set[str] = frozenset()
    requires: Sequence[Extractor[Any]] = ()
    queue: str = "default"
    error_rates: str = "Not measured."
    limits: str = "Not stated."
    shipped_model: str | None = None
    fingerprint_version: str | None = None
    api_version: int = API_VERSION
    Settings: type[AnalyzerSettings] = AnalyzerSettings

    settings: Any = None
    model: Model | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "judges_pixels" in vars(cls):  # The other public name of `clears_pages`.
            cls.clears_pages = vars(cls)["judges_pixels"]

    def can(self, method: str) -> bool:
        """Whether this analyzer has a method of one of the classes in `roles`."""
        return callable(getattr(self, method, None))

    def using(self, model: Model | None = None, **settings: Any) -> Self:
        """A copy that is ready to run. Workers keep one per model, so a `cached_property` may unpack the model."""
        ready = copy.copy(self)
        ready.model, ready.settings = model, self.Settings(**settings)
        return ready
