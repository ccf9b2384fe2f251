"""Runs in the sandbox: hands examples to an analyzer's `enrol`, `train` or `calibrate`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from tamperlens.api.analyzer import Analyzer
from tamperlens.api.errors import WrongCall
from tamperlens.api.limits import Limits
from tamperlens.api.model import Model
from tamperlens.api.roles import Calibratable, Enrollable, Trainable
from tamperlens.config.hashing import digest
from tamperlens.config.registry import installed
from tamperlens.filestore.files import Files
from tamperlens.services.examples import Examples

Chosen = tuple[str, Mapping[str, Any]]
"""An analyzer's name and settings."""


@dataclass
class Learnt:
    """New models. `refused` gives the files left out, with the cause, and `unusual` the pages unlike the rest."""

    models: list[Model] = field(default_factory=list)
    pages: int = 0
    refused: dict[str, str] = field(default_factory=dict)
    unusual: list[tuple[str, int]] = field(default_factory=list)


def enrol(chosen: list[Chosen], family: str, files: Files, hashes: list[str], limits: Limits) -> Learnt:
    """Files are named by their hash in what this returns."""
    learnt = Learnt()
    with ExitStack() as stack:
        paths = {sha256: stack.enter_context(files.local(sha256)) for sha256 in hashes}
        pages = Examples.of(paths, limits, learnt.refused)
        # An analyzer may learn the same from other pages. With this in its card, a model's hash names one version.
        enrolment = digest([sha256 for sha256 in hashes if sha256 not in learnt.refused])
        for analyzer in map(_ready, chosen):
            model = cast(Enrollable, analyzer).enrol(pages)
            learnt.models.append(_signed(model, analyzer, family=family, pages=len(pages), enrolment=enrolment))
            learnt.unusual += [pages.places[index] for index in model.card.get("unusual_pages", ())]
    learnt.pages, learnt.unusual = len(pages), sorted(set(learnt.unusual))
    return learnt


def train(chosen: Chosen, authentic: Mapping[str, Path], forged: Mapping[str, Path], limits: Limits) -> Learnt:
    """Measures a model trained on part of the files, and then trains on all of them."""
    from tamperlens.services.holdout import hold_out

    learnt, analyzer = Learnt(), cast(Trainable, _ready(chosen))
    if both := authentic.keys() & forged.keys():
        raise WrongCall(f"{min(both)} is given as both authentic and forged.")
    examples = Examples.of({**authentic, **forged}, limits, learnt.refused)
    honest, edited = examples.only(authentic.__contains__), examples.only(forged.__contains__)
    figures = hold_out(analyzer, chosen[1], honest, edited)
    model = analyzer.train(honest, edited)
    learnt.models = [_signed(model, analyzer, authentic_pages=len(honest), forged_pages=len(edited), held_out=figures)]
    learnt.pages = len(examples)
    return learnt


def calibrate(chosen: Chosen, honest: Mapping[str, Path], false_alarms: float, limits: Limits) -> Learnt:
    learnt, analyzer = Learnt(), cast(Calibratable, _ready(chosen))
    pages = Examples.of(honest, limits, learnt.refused)
    learnt.models = [_signed(analyzer.calibrate(pages, false_alarms), analyzer, pages=len(pages))]
    learnt.pages = len(pages)
    return learnt


def _ready(chosen: Chosen) -> Analyzer:
    return installed().analyzer(chosen[0]).using(None, **chosen[1])


def _signed(model: Model, analyzer: Analyzer, **facts: Any) -> Model:
    """Writes into the card whose model this is, so that its file says all that an import needs."""
    card = {**facts, **model.card, "analyzer": analyzer.name, "analyzer_version": analyzer.version}
    return Model(model.arrays, card | {"family": facts.get("family")}, model.personal)
