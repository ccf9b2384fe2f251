"""How a step ended, as the sandbox reports it. Nothing here needs a database."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass
class Done:
    """A step's result. `row`, `maps` and `features` are the rows to store; `row` is None for a reused result."""

    key: str
    pages: Sequence[Any]
    row: dict[str, Any] | None = None
    maps: list[dict[str, Any]] = field(default_factory=list)
    features: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Failed:
    """A step's failure, and when it is worth trying again."""

    cause: str
    retry: Literal["never", "now", "later"] = "now"
    trace: str | None = None


Outcomes = dict[str, Done | Failed]
"""By step. A step that is not named was not tried."""
