"""What passes between a worker and its sandbox. Nothing here needs a database."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tamperlens.api.limits import Limits
    from tamperlens.config.plans import AnalyzerSpec, ModelFiles, Request
    from tamperlens.routing import Route
    from tamperlens.store.files import Files


@dataclass(frozen=True)
class StepContext:
    """What the orders of one lease share. `settings` holds those of each enabled analyzer."""

    exhibits: Files
    model_files: Files
    models: Mapping[tuple[str, str], ModelFiles]
    settings: Mapping[str, Mapping[str, Any]]
    limits: Limits


@dataclass(frozen=True)
class Order:
    """Route this file unless `routes` are given, and run those of `offers` that suit it.

    `known` holds the `pages` of the owner's stored results for this content, by key.
    """

    job: int
    owner: str
    sha256: str
    request: Request
    routes: Sequence[Route] | None
    offers: Sequence[AnalyzerSpec]
    known: Mapping[str, Sequence[Any]]
