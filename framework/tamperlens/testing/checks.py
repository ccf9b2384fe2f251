"""The contract of an analyzer, a function to each clause. A check's docstring is its title."""

from __future__ import annotations

import json
import pickle
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from tamperlens.api.analyzer import Analyzer
from tamperlens.api.comparison import Fingerprint
from tamperlens.api.extractor import Extractor
from tamperlens.api.model import Model
from tamperlens.api.page import Page
from tamperlens.api.result import Result
from tamperlens.api.roles import Calibratable, ComparingAnalyzer, Enrollable, Matching, Trainable
from tamperlens.config.registry import contract_fault
from tamperlens.screening.collector import validate
from tamperlens.testing.running import analyze_pages
from tamperlens.testing.samples import in_a_file, odd_pages, sample_page

_EXAMPLES = 24
_CALIBRATION_RATE = 0.25


def check_declaration(analyzer: Analyzer) -> None:
    """It has a name, a version and default settings"""
    fault = contract_fault(analyzer)
    require(fault is None, str(fault))
    analyzer.using(**json.loads(analyzer.Settings().model_dump_json()))


def check_results(analyzer: Analyzer) -> None:
    """Scores lie from 0 to 1, and boxes and maps within the page"""
    for description, page in _ordinary_pages(analyzer):
        _analyze(analyzer.using(), page, description)


def check_determinism(analyzer: Analyzer) -> None:
    """The same page gives the same result, whatever came before it"""
    ready, pages = analyzer.using(), list(_ordinary_pages(analyzer))
    first = [_analyze(ready, replace(page), description) for description, page in pages]
    for (description, page), before in reversed(list(zip(pages, first, strict=True))):
        require(_same(before, _analyze(ready, replace(page), description)), f"Two results differ on {description}.")


def check_odd_pages(analyzer: Analyzer) -> None:
    """Tiny, thin, blank and noisy pages get a result"""
    ready = analyzer.using()
    for description, page in odd_pages(_kinds(analyzer)[0]):
        _analyze(ready, page, description)


def check_page_unchanged(analyzer: Analyzer) -> None:
    """The page is left unchanged, for the analyzers that come after"""
    for description, page in _ordinary_pages(analyzer):
        fields, pixels = dict(vars(page)), [page.rgb.copy(), page.gray.copy()]
        _analyze(analyzer.using(), page, description)
        kept = all(vars(page)[name] is value for name, value in fields.items())
        kept = kept and np.array_equal(page.rgb, pixels[0]) and np.array_equal(page.gray, pixels[1])
        require(kept, f"It changed {description}.")


def check_extractors(analyzer: Analyzer) -> None:
    """It declares each extractor that it uses, and stored extracts come back unchanged"""

    def declared_only(extractor: Extractor[Any], page: Page) -> Any:
        require(extractor in declared, f"It uses the extractor {extractor.name}, which is not in `requires`.")
        value = page.cached(extractor.function)
        if extractor.stored_as:
            codec = TypeAdapter(extractor.stored_as)
            require(
                codec.validate_json(codec.dump_json(value)) == value, f"Storing changes what {extractor.name} gives."
            )
        return value

    declared = {needed for extractor in analyzer.requires for needed in extractor.with_requirements()}
    for description, page in _ordinary_pages(analyzer):
        page._extracted = declared_only
        _analyze(analyzer.using(), page, description)


def check_fingerprints(analyzer: Analyzer) -> None:
    """Any fingerprint can be indexed, and is the same each time"""
    if not isinstance(analyzer, ComparingAnalyzer):
        return
    for description, page in _ordinary_pages(analyzer):
        one, other = (analyzer.using().fingerprint(replace(page)) for _ in range(2))
        require(one is None or isinstance(one, Fingerprint), "fingerprint must return a Fingerprint or None.")
        require(pickle.dumps(one) == pickle.dumps(other), f"Two fingerprints differ on {description}.")


def check_models(analyzer: Analyzer) -> None:
    """Any model that it makes saves, loads and gives the same results"""
    kind = _kinds(analyzer)[0]
    page = sample_page(kind, _EXAMPLES)
    for method, model in _models(analyzer, kind):
        require(isinstance(model, Model), f"{method} must return a Model.")
        page.family = "sample" if method == "enrol" else None
        exported = Model.from_bytes(model.to_bytes())
        stored = replace(exported, personal=Model.from_bytes(Model(model.personal).to_bytes()).arrays)
        before, after = (_analyze(analyzer.using(m), replace(page), f"a page, after {method}") for m in (model, stored))
        require(_same(before, after), f"The model from {method} gives another result once it is saved and loaded.")
        _analyze(analyzer.using(exported), replace(page), f"a page, with the exported model from {method}")
        if method == "enrol" and isinstance(analyzer, Matching):
            require(0 <= analyzer.using(stored).match(page) <= 1, "match must give a number from 0 to 1.")


CHECKS: tuple[Callable[[Analyzer], None], ...] = (
    check_declaration,
    check_results,
    check_determinism,
    check_odd_pages,
    check_page_unchanged,
    check_extractors,
    check_fingerprints,
    check_models,
)


def require(holds: bool, complaint: str) -> None:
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

    if isinstance(analyzer, Trainable):
        yield "train", analyzer.using().train(pages(), pages(edited=True))
    if isinstance(analyzer, Calibratable):
        yield "calibrate", analyzer.using().calibrate(pages(), _CALIBRATION_RATE)
    if isinstance(analyzer, Enrollable):
        yield "enrol", analyzer.using().enrol(pages())


def _analyze(ready: Analyzer, page: Page, description: str) -> Result:
    try:
        if ready.can("analyze_exhibit"):
            with in_a_file(page) as stored:
                (result,) = analyze_pages(ready, [stored])
        else:
            (result,) = analyze_pages(ready, [page])
        validate(result)
        require(ready.can("compare") or not any(f.link for f in result.findings), "Only `compare` can give a link.")
        for x, y, width, height in (box for f in result.findings for box in (f.box, f.other_box) if box is not None):
            inside = 0 <= x < x + width <= page.width and 0 <= y < y + height <= page.height
            require(inside, f"The box {(x, y, width, height)} is empty or leaves the page.")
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
