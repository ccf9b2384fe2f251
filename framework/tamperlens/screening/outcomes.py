"""How a step ended, as the sandbox reports it. Nothing here needs a database."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tamperlens.api.comparison import Fingerprint
from tamperlens.api.hooks import Attachment

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class IndexedPicture:
    """The fingerprint of one picture of an exhibit."""

    page: int
    part: int
    fingerprint: Fingerprint


@dataclass
class Done:
    """A step's result.

    Attributes:
        pages: Each picture's score, or for routing its route.
        row: The row for `results`; None for a result that is stored already. The next four are rows too.
        attachments: The files that routing found inside this one.
        fingerprints: Those that a comparing step has just computed, which are yet to be indexed.
        later_matches: The ids of later exhibits that a comparing step matched. They were screened before this one.
        facts: The row for `facts`, from the step that reads them.
    """

    key: str
    pages: Sequence[Any]
    row: dict[str, Any] | None = None
    maps: Rows = field(default_factory=list)
    features: Rows = field(default_factory=list)
    links: Rows = field(default_factory=list)
    extracts: Rows = field(default_factory=list)
    attachments: Sequence[Attachment] = ()
    fingerprints: Sequence[IndexedPicture] = ()
    later_matches: Sequence[int] = ()
    facts: dict[str, Any] | None = None


@dataclass
class CaseDone:
    """A case analyzer's result.

    Attributes:
        findings: Rows for `case_findings`, each with its `places`. Agreements are among them.
        later_cases: The ids of cases whose own step may have run before this one's keys were indexed.
    """

    version: str
    findings: Rows
    unchecked: list[str]
    later_cases: Sequence[int] = ()


@dataclass(frozen=True)
class Failed:
    """A step's failure, and when it is worth trying again. An `unreadable` file fails however often it is tried."""

    cause: str
    retry: Literal["never", "now", "later"] = "now"
    trace: str | None = None
    unreadable: bool = False


Outcomes = dict[str, Done | CaseDone | Failed]
"""By step. A step that is not named was not tried."""
