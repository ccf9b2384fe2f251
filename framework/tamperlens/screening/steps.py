"""In the sandbox: unpacks a file, routes its pages and hands them to the analyzers."""

from __future__ import annotations

import time
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

from tamperlens import formats, routing
from tamperlens.api.analyzer import Analyzer
from tamperlens.api.errors import TamperlensError, Unreadable
from tamperlens.api.extractor import ExhibitExtractor
from tamperlens.api.hooks import Attachment
from tamperlens.api.page import Exhibit, Page, PageSummary
from tamperlens.api.result import Result
from tamperlens.api.roles import ComparingAnalyzer, ExhibitAnalyzer, PageAnalyzer
from tamperlens.config.facts_step import FACTS_STEP
from tamperlens.config.hashing import digest
from tamperlens.config.plans import AnalyzerSpec, suited
from tamperlens.config.registry import ROUTING, installed
from tamperlens.filestore.files import StorageFault
from tamperlens.routing import Route, kinds
from tamperlens.sandbox import doing
from tamperlens.screening import facts, loading
from tamperlens.screening.collector import ResultCollector, answer_of, by_page
from tamperlens.screening.decoding import DecodedFile, decoder_version
from tamperlens.screening.outcomes import Done, Failed, IndexedPicture, Outcomes
from tamperlens.screening.work_orders import Order, StepContext
from tamperlens.toolkit.facts import FACTS

waiting_to_compare: dict[int, JobSteps] = {}
"""By job. These keep their decoded page while the worker looks up candidates."""


def run_orders(orders: Sequence[Order], context: StepContext, seconds: float) -> dict[int, Outcomes]:
    """Works through orders, starting none after `seconds`, so that urgent work need not wait for the rest."""
    release_waiting()
    outcomes: dict[int, Outcomes] = {}
    deadline = time.monotonic() + seconds
    for order in orders:
        steps = JobSteps(order, context)
        outcomes[order.job] = steps.run()
        if any(name != ROUTING and installed().analyzer(name).can("compare") for name in outcomes[order.job]):
            waiting_to_compare[order.job] = steps
        else:
            steps.file.close()
        if time.monotonic() > deadline:
            break
    return outcomes


def release_waiting() -> None:
    while waiting_to_compare:
        waiting_to_compare.popitem()[1].file.close()


def failure(error: BaseException, step: str) -> Failed:
    if isinstance(error, Unreadable):
        return Failed(str(error), "never", unreadable=True)
    if isinstance(error, TamperlensError):
        return Failed(str(error), "later" if isinstance(error, StorageFault) else "now")
    trace = "".join(traceback.format_exception(error))
    if isinstance(error, MemoryError):
        return Failed(f"{step} ran out of memory (memory_limit_mb).", trace=trace)
    return Failed(f"{step} raised {type(error).__name__}: {str(error)[:500]}", trace=trace)


@dataclass
class Gathered:
    """What one analyzer's step has so far."""

    collector: ResultCollector = field(default_factory=ResultCollector)
    summaries: list[PageSummary] = field(default_factory=list)
    fingerprints: list[IndexedPicture] = field(default_factory=list)
    not_compared: list[tuple[PageSummary, Result]] = field(default_factory=list)


class JobSteps:
    """Runs the steps of one order, with one decoding of its file wherever that is possible."""

    def __init__(self, order: Order, context: StepContext) -> None:
        self.order, self.context = order, context
        self.file = DecodedFile(context, order.sha256, order.extracts, order.password)
        self.routes: list[Route] = list(order.routes or ())
        self.file.routes = self.routes
        self.gathered: dict[str, Gathered] = {}
        self._outcomes: Outcomes = {}

    def run(self) -> Outcomes:
        # With no stored result that the routes might lead to, each page is analysed as soon as it is routed.
        at_once = self.order.routes is None and not self.order.known
        if self.order.routes is None:
            doing(self.order.job, ROUTING)
            try:
                routed = self._route(self.order.analyzers if at_once else ())
            except (Exception, SystemExit) as error:
                return {ROUTING: failure(error, ROUTING)}
            self._outcomes = {ROUTING: routed} | self._outcomes
        specs = {spec.name: spec for spec in suited(self.order.analyzers, self.routes)}
        keys = {name: self._key(spec) for name, spec in specs.items()}
        for name, key in keys.items():
            if key in self.order.known and not installed().analyzer(name).can("compare"):
                self._outcomes[name] = Done(key, self.order.known[key])
        left = [spec for name, spec in specs.items() if name not in self._outcomes]
        if not at_once:
            self._gather(left)
        self._gather([spec for spec in left if _waits_for_whole_file(spec.name)], second_pass=True)
        for name, spec in specs.items():
            if name not in self._outcomes:
                self._outcomes[name] = self._finish(spec, keys[name])
        return dict(self._outcomes)

    def _gather(self, specs: Sequence[AnalyzerSpec], second_pass: bool = False) -> None:
        """Hands the pages, which are routed already, to these analyzers."""
        if not specs:
            return
        by_picture = {(route["page"], route["part"]): route for route in self.routes}
        doing(self.order.job, specs[0].name)
        try:
            for page in self.file.pages():
                self._hand_out(page, by_picture[page.number, page.part], specs, second_pass)
                if all(spec.name in self._outcomes for spec in specs):
                    return
        except Exception as error:
            for spec in specs:
                self._outcomes.setdefault(spec.name, failure(error, "Decoding"))

    def analyzer(self, name: str, family: str | None) -> tuple[Analyzer, str | None]:
        """The analyzer, ready for a page of this family, and the hash of the model that it then uses."""
        ready, model = loading.analyzer_for(self.context, name, family), loading.model_for(self.context, name, family)
        return ready, model.hash if model else ready.shipped_model

    def done(self, name: str, key: str, collector: ResultCollector) -> Done:
        analyzer = installed().analyzer(name)
        done = collector.done(key, self._row(name, analyzer.version, self.context.settings[name]), analyzer.proofs)
        done.extracts = self.file.take_new_extracts()
        return done

    def fill_in(self, spec: AnalyzerSpec, collector: ResultCollector) -> None:
        """Gives a comparing step a result for each picture that was compared with nothing."""
        for summary, result in self.gathered.get(spec.name, Gathered()).not_compared:
            collector.add(summary, result, None)
        collector.clear(route for route in self.routes if spec.suits(route))

    def _route(self, specs: Sequence[AnalyzerSpec]) -> Done:
        request, families = self.order.request, loading.families_of(self.context)
        any_kind = any(name in request.analyzers for name in families.analyzers)
        matchers = [(_versions(analyzer), self.context.settings[name]) for name, analyzer in families.analyzers.items()]
        rules = [routing.VERSION, kinds.VERSION, *(f"{kind.name}-{kind.version}" for kind in installed().kinds)]
        key = self._digest(ROUTING, rules, request.kind, request.family, any_kind, matchers, [*families.models.items()])
        if self.order.password:  # The same file with no password, or a wrong one, must not find these pages.
            key = digest(key, self.order.password)
        if key in self.order.known:
            self.routes[:] = self.order.known[key]
            return Done(key, self.routes)
        attachments = self.file.attachments()
        for page in _unless_missing(self.file.pages(), attachments):
            route = routing.route(
                page, installed().kinds, families, kind=request.kind, family=request.family, any_kind=any_kind
            )
            self.routes.append(route)
            self._hand_out(page, route, specs)
            doing(self.order.job, ROUTING)
        if attachments:  # Another exhibit of this content needs attachments of its own, so it must not find this key.
            key = digest(key, "container")
        row = self._row(ROUTING, " ".join(rules), {})
        row |= {"key": key, "model": None, "score": None, "pages": self.routes, "findings": []}
        return Done(key, self.routes, row, attachments=attachments)

    def _hand_out(self, page: Page, route: Route, specs: Iterable[AnalyzerSpec], second_pass: bool = False) -> None:
        page.family, page.family_claimed = route["family"], route["claimed"]
        collected: set[ExhibitExtractor[Any]] = set()
        for spec in (spec for spec in specs if spec.suits(route) and spec.name not in self._outcomes):
            doing(self.order.job, spec.name, len(self.routes) if second_pass else 1)
            try:
                page.kind = route["kind"]
                for extractor in set() if second_pass else _whole_file_extractors(spec.name) - collected:
                    self.file.collect(extractor, page)
                    collected.add(extractor)
                page.kind = spec.kind_for(route)
                if second_pass == _waits_for_whole_file(spec.name):
                    self._examine(spec.name, page)
            except (Exception, SystemExit) as error:
                self._outcomes[spec.name] = failure(error, spec.name)

    def _examine(self, name: str, page: Page) -> None:
        (analyzer, model), gathered = self.analyzer(name, page.family), self.gathered.setdefault(name, Gathered())
        with self.file.declaring(analyzer.requires):
            if isinstance(analyzer, ExhibitAnalyzer):
                gathered.summaries.append(self.file.summary(page, analyzer.requires))
            elif isinstance(analyzer, PageAnalyzer):
                gathered.collector.add(page, answer_of(partial(analyzer.analyze, page)), model)
            elif isinstance(analyzer, ComparingAnalyzer):
                found = answer_of(partial(analyzer.fingerprint, page))
                if isinstance(found, Result):
                    gathered.not_compared.append((self.file.summary(page, ()), found))
                elif found is not None:
                    gathered.summaries.append(self.file.summary(page, ()))
                    gathered.fingerprints.append(IndexedPicture(page.number, page.part, found))

    def _finish(self, spec: AnalyzerSpec, key: str) -> Done | Failed:
        """Ends an analyzer's step. A comparing one ends as if it had no candidates; the worker then looks for some."""
        gathered = self.gathered.get(spec.name) or Gathered()
        doing(self.order.job, spec.name, len(self.routes))
        try:
            if installed().analyzer(spec.name).can("compare"):
                self.fill_in(spec, gathered.collector)
            elif gathered.summaries:
                analyzer, model = self.analyzer(spec.name, gathered.summaries[0].family)
                exhibit = gathered.summaries[0].exhibit or Exhibit(self.file.path, "")
                exhibit._extracted = self.file.whole
                with self.file.declaring(analyzer.requires):
                    examine = cast(ExhibitAnalyzer, analyzer).analyze_exhibit
                    answer = answer_of(partial(examine, exhibit, gathered.summaries))
                for summary, result in by_page(answer, gathered.summaries):
                    gathered.collector.add(summary, result, model)
                if isinstance(answer, Result):
                    gathered.collector.mark_whole_file()
            done = self.done(spec.name, key, gathered.collector)
            if spec.name == FACTS_STEP:
                done.facts = {"result_key": key, **facts.row_of(self.file.whole(FACTS), gathered.summaries)}
        except (Exception, SystemExit) as error:
            return failure(error, spec.name)
        done.fingerprints = gathered.fingerprints
        return done

    def _key(self, spec: AnalyzerSpec) -> str:
        analyzer, routes = installed().analyzer(spec.name), [route for route in self.routes if spec.suits(route)]
        models = [loading.model_for(self.context, spec.name, route["family"]) for route in routes]
        return self._digest(_versions(analyzer), self.context.settings[spec.name], routes, models)

    def _digest(self, *parts: Any) -> str:
        return digest(self.order.owner, self.order.sha256, decoder_version(), *parts)

    def _row(self, name: str, version: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        content = {"owner": self.order.owner, "sha256": self.order.sha256, "decoder": decoder_version()}
        return content | {"analyzer": name, "version": version, "settings": settings}


def _whole_file_extractors(name: str) -> set[ExhibitExtractor[Any]]:
    needed = (each for extractor in installed().analyzer(name).requires for each in extractor.with_requirements())
    return {extractor for extractor in needed if isinstance(extractor, ExhibitExtractor)}


def _waits_for_whole_file(name: str) -> bool:
    """Whether an analyzer of single pages needs an extract of all of them, and so gets them in a second pass."""
    return not isinstance(installed().analyzer(name), ExhibitAnalyzer) and bool(_whole_file_extractors(name))


def _versions(analyzer: Analyzer) -> list[str | None]:
    return [analyzer.name, analyzer.version, analyzer.shipped_model, *(e.full_version for e in analyzer.requires)]


def _unless_missing(pages: Iterator[Page], attachments: Sequence[Attachment]) -> Iterator[Page]:
    """A file that has attachments need have no pages."""
    with suppress(*([formats.NoPages] if attachments else [])):
        yield from pages
