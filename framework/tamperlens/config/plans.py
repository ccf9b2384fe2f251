"""Which analyzers a job is owed, settled so that no worker's own set of plugins can narrow it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import ValidationError

from tamperlens.api.analyzer import Analyzer
from tamperlens.api.errors import WrongCall
from tamperlens.config.hashing import digest
from tamperlens.config.registry import installed
from tamperlens.config.settings import Settings, explain

INTERACTIVE, BULK = 0, 1
"""Priorities; the lower goes first."""


class ModelFiles(NamedTuple):
    hash: str
    personal: str | None


class AnalyzerSpec(NamedTuple):
    """An analyzer as the queue knows it, on machines that may not have it installed."""

    name: str
    kinds: Sequence[str]
    deciding: bool
    judges_pixels: bool

    def suits(self, route: Mapping[str, Any]) -> bool:
        return not self.kinds or route["kind"] in self.kinds


class Request(NamedTuple):
    """What a submitter chose: analyzers to run whatever the routing, a family and a kind."""

    analyzers: Sequence[str] = ()
    family: str | None = None
    kind: str | None = None


def suited(offers: Iterable[AnalyzerSpec], routes: Sequence[Mapping[str, Any]]) -> list[AnalyzerSpec]:
    """The analyzers that get a step."""
    return [offer for offer in offers if any(map(offer.suits, routes))]


def own_settings(analyzer: Analyzer, settings: Settings) -> dict[str, Any]:
    """An analyzer's validated settings, defaults included, as JSON."""
    try:
        return analyzer.Settings(**settings.choices(analyzer.name).model_extra or {}).model_dump(mode="json")
    except ValidationError as error:
        raise WrongCall(f"A setting of the analyzer {analyzer.name} is wrong: {explain(error)}") from None


def enabled(settings: Settings) -> list[Analyzer]:
    return [analyzer for analyzer in installed().analyzers.values() if settings.choices(analyzer.name).enabled]


def offer(analyzer: Analyzer, settings: Settings) -> AnalyzerSpec:
    deciding = settings.choices(analyzer.name).deciding
    deciding = not analyzer.advisory if deciding is None else deciding
    return AnalyzerSpec(analyzer.name, sorted(analyzer.kinds), deciding, analyzer.judges_pixels)


def switched_on(name: str, settings: Settings) -> Analyzer:
    """The analyzer that a user named."""
    analyzer = installed().analyzer(name)
    if not settings.choices(name).enabled:
        raise WrongCall(f"The analyzer {name} is switched off in the settings.")
    return analyzer


@dataclass(frozen=True)
class Plan:
    """A request, and the submitter's analyzers. Unless it is `closed`, workers add theirs, except those `off`."""

    request: Request
    offers: Sequence[AnalyzerSpec]
    off: Sequence[str]
    closed: bool

    @classmethod
    def make(cls, settings: Settings, request: Request, *, closed: bool = False) -> Plan:
        kinds = ["photo", "document", *(kind.name for kind in installed().kinds)]
        if request.kind is not None and request.kind not in kinds:
            raise WrongCall(f"No kind is called {request.kind!r}. There are: {', '.join(kinds)}.")
        request = request._replace(analyzers=sorted(set(request.analyzers)))
        if request.analyzers:
            named = [switched_on(name, settings) for name in request.analyzers]
            return cls(request, [AnalyzerSpec(a.name, [], True, a.judges_pixels) for a in named], [], True)
        off = sorted(name for name, choices in settings.analyzers.items() if not choices.enabled)
        return cls(request, [offer(analyzer, settings) for analyzer in enabled(settings)], off, closed)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Plan:
        offers = [AnalyzerSpec(*fields) for fields in stored["offers"]]
        return cls(Request(*stored["request"]), offers, stored["off"], stored["closed"])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @cached_property
    def id(self) -> str:
        return digest(self.to_json())[:32]

    def owed(self, elsewhere: Iterable[AnalyzerSpec]) -> list[AnalyzerSpec]:
        """The plan's analyzers, and those that workers offer besides."""
        if self.closed:
            return list(self.offers)
        added = {o.name: o for o in elsewhere if o.name not in self.off and o.name.replace("-", "_") not in self.off}
        return list((added | {o.name: o for o in self.offers}).values())
