"""Finds the enrolled family that a page belongs to."""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from tamperlens.api.analyzer import Analyzer
from tamperlens.api.model import Model
from tamperlens.api.page import Page
from tamperlens.api.roles import Matching, Shortlisting
from tamperlens.config.plans import ModelFiles

BELONGS_FROM = 0.5
MATCHED_IN_FULL = 3  # families; a shortlist would save nothing


@dataclass
class Families:
    """The active families. A process keeps one of these for as long as the set of models stays the same.

    Attributes:
        analyzers: The enabled analyzers by name, with their settings and no model.
        models: Each family's models, by analyzer and family.
        ready: Gives the named analyzer with a model loaded. The most recent few are cached.
        read: Gives the bytes of a model file by its hash.
    """

    analyzers: Mapping[str, Analyzer]
    models: Mapping[tuple[str, str], ModelFiles]
    ready: Callable[[str, ModelFiles], Analyzer]
    read: Callable[[str], bytes]
    _sketches: dict[str, list[np.ndarray]] = field(default_factory=dict, init=False, repr=False)

    def __contains__(self, family: str) -> bool:
        return any((name, family) in self.models for name in self.analyzers)

    def kinds(self, family: str) -> list[str]:
        """The kinds of page that this family's analyzers take."""
        return sorted({kind for name, a in self.analyzers.items() if (name, family) in self.models for kind in a.kinds})

    def best(self, page: Page, any_kind: bool = False) -> str | None:
        """The family that fits the page best, if any fits. With `any_kind`, the page's kind does not matter."""
        fits = [
            (self._match(name, family, page), family)
            for name, analyzer in self.analyzers.items()
            if isinstance(analyzer, Matching) and (any_kind or not analyzer.kinds or page.kind in analyzer.kinds)
            for family in self._candidates(name, page)
        ]
        return max(fits)[1] if fits and max(fits)[0] >= BELONGS_FROM else None

    def _match(self, name: str, family: str, page: Page) -> float:
        """Matching needs none of a model's personal arrays, which are most of its size."""
        return float(cast(Matching, self.ready(name, self.models[name, family]._replace(personal=None))).match(page))

    def _candidates(self, name: str, page: Page) -> list[str]:
        """The families that this analyzer should match the page against: all, unless it can make a shortlist."""
        analyzer, families = self.analyzers[name], [family for owner, family in self.models if owner == name]
        if len(families) <= MATCHED_IN_FULL or not isinstance(analyzer, Shortlisting):
            return families
        if name not in self._sketches:
            self._sketches[name] = [self._sketch(analyzer, family) for family in families]
        return [families[index] for index in analyzer.shortlist(page, self._sketches[name])]

    def _sketch(self, analyzer: Shortlisting, family: str) -> np.ndarray:
        """A model file is also an `.npz`, so only the arrays that the analyzer asks for are unpacked."""
        with np.load(io.BytesIO(self.read(self.models[analyzer.name, family].hash))) as arrays:
            model = Model(arrays, json.loads(arrays["card.json"]))
            return analyzer.using(model, **analyzer.settings.model_dump()).sketch()
