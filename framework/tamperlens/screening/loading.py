"""In the sandbox: analyzers with their settings and models, kept from one file to the next."""

from __future__ import annotations

import json
from functools import lru_cache

from tamperlens.api.analyzer import Analyzer
from tamperlens.api.model import Model
from tamperlens.config.plans import ModelFiles
from tamperlens.config.registry import installed
from tamperlens.filestore.files import Files
from tamperlens.routing.families import Families
from tamperlens.screening.work_orders import StepContext

_ANALYZERS_KEPT = 48  # those with no family, and the models of about a dozen families


def load_model(files: Files, model: ModelFiles) -> Model:
    stored = Model.from_bytes(files.read(model.hash))
    personal = Model.from_bytes(files.read(model.personal)).arrays if model.personal else {}
    return Model(stored.arrays, stored.card, personal)


def model_for(context: StepContext, name: str, family: str | None) -> ModelFiles | None:
    """An analyzer's active model for this family, or else the one that belongs to no family."""
    return context.models.get((name, family or "")) or context.models.get((name, ""))


def analyzer_for(context: StepContext, name: str, family: str | None) -> Analyzer:
    return _ready(name, json.dumps(context.settings[name]), context.model_files, model_for(context, name, family))


def families_of(context: StepContext) -> Families:
    """The active families of the enabled analyzers."""
    models = tuple(item for item in sorted(context.models.items()) if item[0][1] and item[0][0] in context.settings)
    return _families(models, json.dumps(context.settings), context.model_files)


@lru_cache(maxsize=1)
def _families(models: tuple[tuple[tuple[str, str], ModelFiles], ...], settings: str, files: Files) -> Families:
    own = {name: json.dumps(values) for name, values in json.loads(settings).items()}
    analyzers = {name: _ready(name, own[name], files, None) for name in sorted({name for (name, _), _ in models})}
    return Families(analyzers, dict(models), lambda name, model: _ready(name, own[name], files, model), files.read)


@lru_cache(maxsize=_ANALYZERS_KEPT)
def _ready(name: str, settings: str, files: Files, model: ModelFiles | None) -> Analyzer:
    return installed().analyzer(name).using(model and load_model(files, model), **json.loads(settings))
