"""The analyzers that must run on a job. They are fixed at submission, so a worker that lacks one cannot skip it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import ValidationError

from tamperlens.api.analyzer import Analyzer
from tamperlens.api.errors import WrongCall
from tamperlens.api.roles import CaseAnalyzer
from tamperlens.config.facts_step import FACTS_STEP
from tamperlens.config.hashing import digest
from tamperlens.config.registry import installed
from tamperlens.config.settings import Settings, explain

CASE_STEP, INTERACTIVE, BULK = -1, 0, 1
"""Priorities; the lower goes first. A case whose files have ended must not wait behind other cases' files."""

CASE = "case"
"""The only kind of a case analyzer. No page has it."""

DEFAULT_QUEUE = "default"


class ModelFiles(NamedTuple):
    """The hashes of a model's file, and of the one with its personal arrays."""

    hash: str
    personal: str | None


class AnalyzerSpec(NamedTuple):
    """An analyzer as the queue knows it, on machines that may not have it installed."""

    name: str
    kinds: Sequence[str]
    deciding: bool
    clears_pages: bool

    @property
    def judges_cases(self) -> bool:
        return CASE in self.kinds

    def suits(self, route: Mapping[str, Any]) -> bool:
        return self.kind_for(route) is not None

    def kind_for(self, route: Mapping[str, Any]) -> str | None:
        """The kind as which this analyzer takes a picture. Where routing was unsure, a picture has several."""
        return next(
            (kind for kind in (route["kind"], *route.get("also", ())) if not self.kinds or kind in self.kinds), None
        )


class Request(NamedTuple):
    """What a submitter chose: analyzers to run whatever the routing, a family and a kind."""

    analyzers: Sequence[str] = ()
    family: str | None = None
    kind: str | None = None


def suited(specs: Iterable[AnalyzerSpec], routes: Sequence[Mapping[str, Any]]) -> list[AnalyzerSpec]:
    """The analyzers that get a step."""
    return [spec for spec in specs if any(map(spec.suits, routes))]


def queue_of(step: str, settings: Settings) -> str:
    """The queue of routing or of an analyzer. One that is not installed here is taken to be on the default queue."""
    analyzer = installed().analyzers.get(step)
    return settings.choices(step).queue or (analyzer.queue if analyzer else DEFAULT_QUEUE)


def own_settings(analyzer: Analyzer, settings: Settings) -> dict[str, Any]:
    """An analyzer's validated settings, defaults included, as JSON."""
    try:
        return analyzer.Settings(**settings.choices(analyzer.name).model_extra or {}).model_dump(mode="json")
    except ValidationError as error:
        raise WrongCall(f"A setting of the analyzer {analyzer.name} is wrong: {explain(error)}") from None


def enabled(settings: Settings) -> list[Analyzer]:
    return [analyzer for analyzer in installed().analyzers.values() if settings.choices(analyzer.name).enabled]


def spec_of(analyzer: Analyzer, settings: Settings) -> AnalyzerSpec:
    deciding = settings.choices(analyzer.name).deciding
    deciding = not analyzer.advisory if deciding is None else deciding
    kinds = [CASE] if isinstance(analyzer, CaseAnalyzer) else sorted(analyzer.kinds)
    return AnalyzerSpec(analyzer.name, kinds, deciding, analyzer.clears_pages)


def _named(names: Sequence[str], settings: Settings) -> list[AnalyzerSpec]:
    """Analyzers that a user named decide, on pages of any kind. A case analyzer brings the facts that it needs."""
    specs = [spec_of(switched_on(name, settings), settings)._replace(deciding=name != FACTS_STEP) for name in names]
    if any(spec.judges_cases for spec in specs) and FACTS_STEP not in names:
        specs += _named([FACTS_STEP], settings)
    return [spec if spec.judges_cases else spec._replace(kinds=[]) for spec in specs]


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
    analyzers: Sequence[AnalyzerSpec]
    off: Sequence[str]
    closed: bool

    @classmethod
    def make(cls, settings: Settings, request: Request, *, closed: bool = False) -> Plan:
        kinds = ["photo", "document", *(kind.name for kind in installed().kinds)]
        if request.kind is not None and request.kind not in kinds:
            raise WrongCall(f"No kind is called {request.kind!r}. There are: {', '.join(kinds)}.")
        request = request._replace(analyzers=sorted(set(request.analyzers)))
        if request.analyzers:
            return cls(request, _named(request.analyzers, settings), [], True)
        off = sorted(name for name, choices in settings.analyzers.items() if not choices.enabled)
        return cls(request, [spec_of(analyzer, settings) for analyzer in enabled(settings)], off, closed)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Plan:
        analyzers = [AnalyzerSpec(*fields) for fields in stored["offers"]]
        return cls(Request(*stored["request"]), analyzers, stored["off"], stored["closed"])

    def to_json(self) -> dict[str, Any]:
        return {"request": self.request, "offers": self.analyzers, "off": self.off, "closed": self.closed}

    @cached_property
    def id(self) -> str:
        return digest(self.to_json())[:32]

    def required(self, elsewhere: Iterable[AnalyzerSpec]) -> list[AnalyzerSpec]:
        """The plan's analyzers, and those that workers have besides."""
        added = {} if self.closed else {spec.name: spec for spec in elsewhere if not self._is_off(spec.name)}
        return list((added | {spec.name: spec for spec in self.analyzers}).values())

    def covers(self, other: Plan, decided_by: Iterable[str] = ()) -> bool:
        """Whether this checks all that `other` did, in which these analyzers decided. Switching one off is no gap."""
        if self.request.analyzers:
            return bool(other.request.analyzers) and set(other.request.analyzers) <= set(self.request.analyzers)
        own = {spec.name for spec in self.analyzers}
        return not self.closed or all(name in own or self._is_off(name) for name in decided_by)

    def _is_off(self, name: str) -> bool:
        return name in self.off or name.replace("-", "_") in self.off
