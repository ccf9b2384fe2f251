"""Finds the enrolled family that a page belongs to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tamperlens.api.analyzer import Analyzer
from tamperlens.api.page import Page
from tamperlens.config.plans import ModelFiles

BELONGS_FROM = 0.5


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

    def __contains__(self, family: str) -> bool:
        return any((name, family) in self.models for name in self.analyzers)

    def kinds(self, family: str) -> list[str]:
        """The kinds of page that this family's analyzers take."""
        return sorted({kind for name, a in self.analyzers.items() if (name, family) in self.models for kind in a.kinds})

    def best(self, page: Page, any_kind: bool = False) -> str | None:
        """The family that fits the page best, if any fits. With `any_kind`, the page's kind does not matter."""
        fits = [
            (float(self.ready(name, model).match(page)), family)
            for (name, family), model in self.models.items()
            if (analyzer := self.analyzers[name]).can("match")
            and (any_kind or not analyzer.kinds or page.kind in analyzer.kinds)
        ]
        return max(fits)[1] if fits and max(fits)[0] >= BELONGS_FROM else None
