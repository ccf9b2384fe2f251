"""Stored outcomes as typed objects. The table, JSON, CSV, pages and reports are all made from these."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from tamperlens.api.comparison import Relation
from tamperlens.api.result import Box, Verdict

State = Literal["queued", "running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class RelatedRecord:
    """Another exhibit that shows the same picture. `case` is its case's reference."""

    id: str
    case: str
    file: str
    relation: Relation


@dataclass(frozen=True)
class LinkRecord(RelatedRecord):
    """The exhibit that a finding is about. `transform`, 3×3, carries the finding's page onto its `page`."""

    page: int
    transform: list[list[float]] | None


@dataclass(frozen=True)
class FindingRecord:
    """A finding, with its boxes on the page as a person sees it. With a `link`, `other_box` is on the linked page.

    `rule` names the institution's rule that made it a note or an alarm.
    """

    summary: str
    page: int
    box: Box | None = None
    cue: str | None = None
    note: bool = False
    values: dict[str, str] = field(default_factory=dict)
    other_box: Box | None = None
    link: LinkRecord | None = None
    rule: str | None = None


@dataclass(frozen=True)
class ResultRecord:
    """One analyzer's result for a file, or the `error` that it failed with. `model` made its highest score.

    `score` is the analyzer's own. For a deciding analyzer, `verdict` is what remains under the scale and the rules.
    """

    analyzer: str
    deciding: bool
    version: str | None = None
    model: str | None = None
    verdict: Verdict | None = None
    score: float | None = None
    findings: list[FindingRecord] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    key: str | None = None


@dataclass(frozen=True)
class PageRecord:
    """A page's size in pixels, and where routing sent its main picture."""

    page: int
    width: int
    height: int
    kind: str
    family: str | None


@dataclass(frozen=True)
class ExhibitRecord:
    """A file, and the outcome of one job on it.

    Attributes:
        error: Set when there is no verdict and none will come.
        unchecked: A sentence for each thing that could not be checked.
        unchecked_pages: The pages that those sentences are about.
        rarity: About one honest file of its kind in this many scores as high. None if that is not known.
        rules: The names of the rules that had a say in the verdict.
        related: The submitter's other exhibits that show the same picture.
        container: The id of the e-mail or portfolio that this file was attached to.
    """

    file: str
    sha256: str | None
    kind: str | None
    family: str | None
    verdict: Verdict | None
    score: float | None
    error: str | None
    maps: list[str]
    results: list[ResultRecord]
    pages: list[PageRecord]
    state: State
    case: str
    id: str
    job: int
    unchecked: list[str] = field(default_factory=list)
    related: list[RelatedRecord] = field(default_factory=list)
    container: str | None = None
    unchecked_pages: list[int] = field(default_factory=list)
    rarity: int | None = None
    rules: list[str] = field(default_factory=list)

    @property
    def evidence(self) -> list[FindingRecord]:
        """The findings that made the file suspicious."""
        flagged = [result for result in self.results if result.deciding and result.verdict == "suspicious"]
        return [finding for result in flagged for finding in result.findings if not finding.note]

    @property
    def cues(self) -> list[str]:
        """The cues of `evidence`."""
        return list(dict.fromkeys(finding.cue for finding in self.evidence if finding.cue))

    @property
    def failures(self) -> list[str]:
        """Why the file, or any of its analyzers, failed."""
        return [self.error] if self.error else [result.error for result in self.results if result.error]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class FactRecord:
    """A fact of the exhibit with the id `exhibit`, with its box on the page as a person sees it."""

    exhibit: str
    file: str
    case: str
    name: str
    value: Any
    page: int | None
    box: Box | None


@dataclass(frozen=True)
class PlaceRecord:
    """A place that a case's finding cites. `case` is the reference of the exhibit's case, which may be another."""

    exhibit: str
    file: str
    page: int
    box: Box | None
    case: str


@dataclass(frozen=True)
class CaseFindingRecord:
    """What a case analyzer found. Those of an advisory analyzer are notes. `ask` is what to ask the applicant for.

    `rule` names the institution's rule that made it a note or an alarm.
    """

    analyzer: str
    cue: str | None
    summary: str
    note: bool
    values: dict[str, str]
    places: list[PlaceRecord]
    ask: str | None = None
    rule: str | None = None


@dataclass(frozen=True)
class CaseRecord:
    """A case. Its `state` is queued, running, done or cancelled, and it has a verdict once it has ended.

    Attributes:
        score: From its own findings, and from its files' scores, which count for less the more files there are.
        findings: Its own, the strongest first. Those of its files are in `exhibits`.
        agreements: What the case analyzers compared and found to agree.
        unchecked: A sentence for each thing that the case analyzers could not check.
        decision: The reviewer's decision that stands on the case.
    """

    id: str
    reference: str
    state: State
    verdict: Verdict | None
    metadata: dict[str, Any]
    exhibits: list[ExhibitRecord]
    party: str | None = None
    score: float | None = None
    declared: dict[str, str] = field(default_factory=dict)
    findings: list[CaseFindingRecord] = field(default_factory=list)
    agreements: list[CaseFindingRecord] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    decision: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
