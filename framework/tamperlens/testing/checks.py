"""The contract of an analyzer, a function to each clause. A check's docstring is its title."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from tamperlens.api.analyzer import Analyzer
from tamperlens.api.model import Model
from tamperlens.api.page import Page
from tamperlens.api.result import Result
from tamperlens.config.registry import contract_fault
from tamperlens.queue.collector import validate
from tamperlens.testing.samples import odd_pages, sample_page

_EXAMPLES = 24
_CALIBRATION_RATE = 0.25


def check_declaration(analyzer: Analyzer) -> None:
    """It has a name, a version and default settings"""
    fault = contract_fault(analyzer)
    _require(fault is None, str(fault))
    analyzer.using(**json.loads(analyzer.Settings().model_dump_json()))


def check_results(analyzer: Analyzer) -> None:
    """Scores lie from 0 to 1, and boxes and maps within the page"""
    for description, page in _ordinary_pages(analyzer):
        _analyze(analyzer.using(), page, description)


def check_determinism(analyzer: Analyzer) -> None:
    """The same page gives the same result, whatever came before it"""
    ready, pages = analyzer.using(), list(_ordinary_pages(analyzer))
    first = [ready.analyze(replace(page)) for _, page in pages]
    for (description, page), before in reversed(list(zip(pages, first, strict=True))):
        _require(_same(before, ready.analyze(replace(page))), f"Two results differ on {description}.")


def check_odd_pages(analyzer: Analyzer) -> None:
    """Tiny, thin, blank and noisy pages get a result"""
    ready = analyzer.using()
    for description, page in odd_pages(_kinds(analyzer)[0]):
        _analyze(ready, page, description)


def check_page_unchanged(analyzer: Analyzer) -> None:
    """The page is left unchanged, for the analyzers that come after"""
    for description, page in _ordinary_pages(analyzer):
        fields, pixels = dict(vars(page)), [page.rgb.copy(), page.gray.copy()]
        analyzer.using().analyze(page)
        kept = all(vars(page)[name] is value for name, value in fields.items())
        kept = kept and np.array_equal(page.rgb, pixels[0]) and np.array_equal(page.gray, pixels[1])
        _require(kept, f"It changed {description}.")


def check_models(analyzer: Analyzer) -> None:
    """Any model that it makes saves, loads and gives the same results"""
    kind = _kinds(analyzer)[0]
    page = sample_page(kind, _EXAMPLES)
    for method, model in _models(analyzer, kind):
        _require(isinstance(model, Model), f"{method} must return a Model.")
        page.family = "sample" if method == "enrol" else None
        exported = Model.from_bytes(model.to_bytes())
        stored = replace(exported, personal=Model.from_bytes(Model(model.personal).to_bytes()).arrays)
        before, after = (_analyze(analyzer.using(m), replace(page), f"a page, after {method}") for m in (model, stored))
        _require(_same(before, after), f"The model from {method} gives another result once it is saved and loaded.")
        _analyze(analyzer.using(exported), replace(page), f"a page, with the exported model from {method}")
        if method == "enrol" and analyzer.can("match"):
            _require(0 <= analyzer.using(stored).match(page) <= 1, "match must give a number from 0 to 1.")


CHECKS: tuple[Callable[[Analyzer], None], ...] = (
    check_declaration,
    check_results,
    check_determinism,
    check_odd_pages,
    check_page_unchanged,
    check_models,
)


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise AssertionError(complaint)


def _kinds(analyzer: Analyzer) -> list[str]:
    return sorted(analyzer.kinds) or ["photo", "document"]


def _ordinary_pages(analyzer: Analyzer) -> Iterator[tuple[str, Page]]:
    for kind in _kinds(analyzer):
        yield f"a sample {kind}", sample_page(kind)
        yield f"an edited sample {kind}", sample_page(kind, 1, edited=True)


def _models(analyzer: Analyzer, kind: str) -> Iterator[tuple[str, Model]]:
    def pages(edited: bool = False) -> list[Page]:
        return [sample_page(kind, seed, edited=edited) for seed in range(_EXAMPLES)]

    if analyzer.can("train"):
        yield "train", analyzer.using().train(pages(), pages(edited=True))
    if analyzer.can("calibrate"):
        yield "calibrate", analyzer.using().calibrate(pages(), _CALIBRATION_RATE)
    if analyzer.can("enrol"):
        yield "enrol", analyzer.using().enrol(pages())


def _analyze(ready: Analyzer, page: Page, description: str) -> Result:
    try:
        result = ready.analyze(page)
        validate(result)
        for x, y, width, height in (finding.box for finding in result.findings if finding.box is not None):
            inside = 0 <= x < x + width <= page.width and 0 <= y < y + height <= page.height
            _require(inside, f"The box {(x, y, width, height)} is empty or leaves the page.")
    except Exception as error:
        error.add_note(f"(On {description}.)")
        raise
    return result


def _same(one: Result, other: Result) -> bool:
    def alike(a: np.ndarray | None, b: np.ndarray | None) -> bool:
        return a is b if a is None or b is None else np.array_equal(a, b, equal_nan=True)

    said = [(result.score, list(result.findings), list(result.views)) for result in (one, other)]
    arrays = [[result.map, result.features, *result.views.values()] for result in (one, other)]
    return said[0] == said[1] and all(map(alike, *arrays))
