"""Finds the installed plugins. One that cannot be used is reported, and the rest run."""

from __future__ import annotations

import re
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points

import pluggy

from tamperlens.api import hooks, roles
from tamperlens.api.analyzer import API_VERSION, Analyzer
from tamperlens.api.errors import WrongCall
from tamperlens.api.extractor import Extractor
from tamperlens.config.facts_step import FACTS_STEP, FactsStep

ROUTING = "routing"
"""The name of every job's first step, which no analyzer may take."""

NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")


@dataclass(frozen=True)
class Problem:
    plugin: str
    error: str


@dataclass
class Registry:
    """All that the plugins offer. `origins` gives the distribution that each analyzer came from."""

    manager: pluggy.PluginManager
    analyzers: dict[str, Analyzer] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    kinds: list[hooks.Kind] = field(default_factory=list)
    formats: list[hooks.Format] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def analyzer(self, name: str) -> Analyzer:
        if name not in self.analyzers:
            broken = "".join(f" The plugin {p.plugin} is unusable: {p.error}" for p in self.problems)
            raise WrongCall(f"No analyzer is called {name!r}. Installed: {', '.join(self.analyzers)}.{broken}")
        return self.analyzers[name]

    def add(self, entry: EntryPoint) -> None:
        origin = entry.dist.name if entry.dist else entry.name
        others = list(self.manager.get_plugins())
        try:
            self.manager.register(entry.load(), f"{origin}:{entry.name}")
            self.manager.check_pending()
            analyzers, kinds, formats = (
                [item for items in self.manager.subset_hook_caller(hook, others)() for item in items]
                for hook in ("tamperlens_analyzers", "tamperlens_kinds", "tamperlens_formats")
            )
        except (Exception, SystemExit) as error:
            if self.manager.has_plugin(f"{origin}:{entry.name}"):
                self.manager.unregister(name=f"{origin}:{entry.name}")
            self.problems.append(Problem(origin, f"It failed to load: {type(error).__name__}: {error}"))
            return
        self.kinds += kinds
        self.formats += formats
        for analyzer in analyzers:
            if fault := contract_fault(analyzer):
                self.problems.append(Problem(origin, fault))
            elif analyzer.name in (ROUTING, "rules", *self.analyzers):
                holder = self.origins.get(analyzer.name, "tamperlens")
                self.problems.append(Problem(origin, f"The name {analyzer.name} is already in use by {holder}."))
            else:
                self.analyzers[analyzer.name], self.origins[analyzer.name] = analyzer, origin


def contract_fault(analyzer: object) -> str | None:
    """Why this cannot be used as an analyzer, if it cannot."""
    if not isinstance(analyzer, Analyzer):
        return f"tamperlens_analyzers gave {analyzer!r}, which is no instance of Analyzer."
    name = getattr(analyzer, "name", None)
    if not isinstance(name, str) or not NAME.fullmatch(name):
        return f"{type(analyzer).__name__} needs a name of lower-case letters, digits, '-' and '_'."
    if analyzer.api_version != API_VERSION:
        return f"{name} wants API version {analyzer.api_version}, and this Tamperlens has {API_VERSION}."
    if not isinstance(getattr(analyzer, "version", None), str):
        return f"{name} needs a version, as a string."
    if not isinstance(analyzer.kinds, set | frozenset | list | tuple):
        return f"{name} needs its kinds as a set, such as {{'photo'}}."
    if analyzer.can("fingerprint") != analyzer.can("compare"):
        return f"{name} needs both fingerprint and compare, or neither."
    if sum(isinstance(analyzer, kind) for kind in roles.KINDS) != 1:
        return f"{name} needs just one of analyze, analyze_exhibit, compare and analyze_case."
    if not isinstance(analyzer.requires, list | tuple) or not all(isinstance(e, Extractor) for e in analyzer.requires):
        return f"{name} needs `requires` as a list of extractors."
    return None


@cache
def installed() -> Registry:
    """Loads the entry points. This distribution's come first, so that no stranger takes a built-in's name."""
    registry = Registry(pluggy.PluginManager("tamperlens"))
    registry.manager.add_hookspecs(hooks)
    registry.analyzers[FACTS_STEP], registry.origins[FACTS_STEP] = FactsStep(), "tamperlens"
    found = entry_points(group="tamperlens")
    for entry in sorted(found, key=lambda entry: (not entry.dist or entry.dist.name != "tamperlens", entry.name)):
        with redirect_stdout(sys.stderr):  # What a plugin prints as it loads must not land among the results.
            registry.add(entry)
    return registry
