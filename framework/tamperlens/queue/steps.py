"""Runs in the sandbox: decodes a file, routes its pages and hands them to the analyzers."""

from __future__ import annotations

import json
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from tamperlens import formats, routing
from tamperlens.api.analyzer import Analyzer
from tamperlens.api.errors import TamperlensError, Unreadable
from tamperlens.api.model import Model
from tamperlens.api.page import Page
from tamperlens.config.hashing import digest
from tamperlens.config.plans import AnalyzerSpec, ModelFiles, suited
from tamperlens.config.registry import ROUTING, installed
from tamperlens.queue.collector import ResultCollector
from tamperlens.queue.orders import Order, StepContext
from tamperlens.routing import Route, kinds
from tamperlens.routing.families import Families
from tamperlens.sandbox import doing
from tamperlens.store.files import Files, StorageFault
from tamperlens.store.outcomes import Done, Failed, Outcomes


def examine_all(orders: Sequence[Order], context: StepContext, seconds: float) -> dict[int, Outcomes]:
    """Works through orders, starting none after `seconds`, so that urgent work need not wait for the rest."""
    outcomes: dict[int, Outcomes] = {}
    deadline = time.monotonic() + seconds
    for order in orders:
        with ExitStack() as stack:
            outcomes[order.job] = _Examination(order, context, stack).run()
        if time.monotonic() > deadline:
            break
    return outcomes


def load_model(files: Files, model: ModelFiles) -> Model:
    stored = Model.from_bytes(files.read(model.hash))
    personal = Model.from_bytes(files.read(model.personal)).arrays if model.personal else {}
    return Model(stored.arrays, stored.card, personal)


@cache
def _decoder() -> str:
    return " ".join([formats.decoder_version(), *(f"{f.name}-{f.version}" for f in installed().formats)])


# Routing visits every family for every page, so this holds more than any installation should have.
@lru_cache(maxsize=1024)
def _ready(name: str, settings: str, files: Files, model: ModelFiles | None) -> Analyzer:
    return installed().analyzer(name).using(model and load_model(files, model), **json.loads(settings))


def _failure(error: BaseException, step: str) -> Failed:
    if isinstance(error, Unreadable):
        return Failed(str(error), "never")
    if isinstance(error, TamperlensError):
        return Failed(str(error), "later" if isinstance(error, StorageFault) else "now")
    trace = "".join(traceback.format_exception(error))
    if isinstance(error, MemoryError):
        return Failed(f"{step} ran out of memory (memory_limit_mb).", trace=trace)
    return Failed(f"{step} raised {type(error).__name__}: {str(error)[:500]}", trace=trace)


class _Examination:
    def __init__(self, order: Order, context: StepContext, stack: ExitStack) -> None:
        self.order, self.context, self.stack = order, context, stack
        self.outcomes: Outcomes = {}
        self.path: Path | None = None
        self.kept: list[Page] | None = None

    def run(self) -> Outcomes:
        routes = self.order.routes
        if routes is None:
            doing(self.order.job, ROUTING)
            try:
                routed = self.outcomes[ROUTING] = self._route()
            except (Exception, SystemExit) as error:
                return {ROUTING: _failure(error, ROUTING)}
            routes = routed.pages
        tallies = {}
        for offer in suited(self.order.offers, routes):
            key = self._key(offer, [route for route in routes if offer.suits(route)])
            if key in self.order.known:
                self.outcomes[offer.name] = Done(key, self.order.known[key])
            else:
                tallies[offer.name] = offer, ResultCollector(key)
        if tallies:
            self._analyze(tallies, routes)
        return self.outcomes

    def _pages(self) -> Iterator[Page]:
        """Decodes a file of one page once. A longer one is read again, so that memory does not grow with it."""
        if self.kept is not None:
            yield from self.kept
            return
        self.path = self.path or self.stack.enter_context(self.context.exhibits.local(self.order.sha256))
        kept: list[Page] | None = []
        for page in formats.read(self.path, self.context.limits, installed().formats):
            kept = [*kept, page] if kept is not None and page.number == 1 else None
            yield page
        self.kept = kept

    def _route(self) -> Done:
        request, registry = self.order.request, installed()
        family_models = {
            (name, family): model
            for (name, family), model in sorted(self.context.models.items())
            if family and name in self.context.settings
        }
        any_kind = any(name in request.analyzers for name, _ in family_models)
        matchers = [
            (family, model, registry.analyzer(name).version, self.context.settings[name])
            for (name, family), model in family_models.items()
        ]
        rules = [kinds.VERSION, *(f"{kind.name}-{kind.version}" for kind in registry.kinds)]
        key = self._digest(ROUTING, rules, request.kind, request.family, any_kind, matchers)
        if key in self.order.known:
            return Done(key, self.order.known[key])
        analyzers = {name: self._analyzer(name, None) for name, _ in family_models}
        files, settings = self.context.model_files, self.context.settings
        families = Families(
            analyzers,
            family_models,
            lambda name, model: _ready(name, json.dumps(settings[name]), files, model),
            files.read,
        )
        routes = []
        for page in self._pages():
            routes.append(
                routing.route(
                    page, registry.kinds, families, kind=request.kind, family=request.family, any_kind=any_kind
                )
            )
            doing(self.order.job, ROUTING)
        if not routes:
            raise Unreadable("The file holds no page.")
        row = self._row(ROUTING, " ".join(rules), {})
        return Done(key, routes, row | {"key": key, "model": None, "score": None, "pages": routes, "findings": []})

    def _analyze(self, tallies: dict[str, tuple[AnalyzerSpec, ResultCollector]], routes: Sequence[Route]) -> None:
        by_picture = {(route["page"], route["part"]): route for route in routes}
        doing(self.order.job, next(iter(tallies)))
        try:
            for page in self._pages():
                route = by_picture[page.number, page.part]
                page.kind, page.family, page.family_claimed = route["kind"], route["family"], route["claimed"]
                for name, (offer, tally) in tallies.items():
                    if offer.suits(route) and name not in self.outcomes:
                        self._analyze_page(name, page, tally)
                if tallies.keys() <= self.outcomes.keys():
                    return
        except Exception as error:
            self.outcomes = {name: _failure(error, "Decoding") for name in tallies} | self.outcomes
        for name, (_, tally) in tallies.items():
            if name not in self.outcomes:
                row = self._row(name, installed().analyzer(name).version, self.context.settings[name])
                self.outcomes[name] = tally.done(row)

    def _analyze_page(self, name: str, page: Page, tally: ResultCollector) -> None:
        doing(self.order.job, name)
        try:
            analyzer, model = self._analyzer(name, page.family), self._model(name, page.family)
            tally.add(page, analyzer.analyze(page), model.hash if model else analyzer.shipped_model)
        except (Exception, SystemExit) as error:
            self.outcomes[name] = _failure(error, name)

    def _model(self, name: str, family: str | None) -> ModelFiles | None:
        return self.context.models.get((name, family or "")) or self.context.models.get((name, ""))

    def _analyzer(self, name: str, family: str | None) -> Analyzer:
        return _ready(
            name, json.dumps(self.context.settings[name]), self.context.model_files, self._model(name, family)
        )

    def _key(self, offer: AnalyzerSpec, routes: Sequence[Route]) -> str:
        analyzer = installed().analyzer(offer.name)
        models = [self._model(offer.name, route["family"]) for route in routes]
        settings = self.context.settings[offer.name]
        return self._digest(offer.name, analyzer.version, analyzer.shipped_model, settings, routes, models)

    def _digest(self, *parts: Any) -> str:
        return digest(self.order.owner, self.order.sha256, _decoder(), *parts)

    def _row(self, name: str, version: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "owner": self.order.owner,
            "sha256": self.order.sha256,
            "analyzer": name,
            "version": version,
            "decoder": _decoder(),
            "settings": settings,
        }
