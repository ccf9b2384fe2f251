"""The JSON that the API gives."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from fastapi.responses import JSONResponse

from tamperlens.api.records import (
    CaseFindingRecord,
    CaseRecord,
    ExhibitRecord,
    FindingRecord,
    PageRecord,
    RelatedRecord,
    State,
)
from tamperlens.api.result import Verdict
from tamperlens.store.cases import case_list
from tamperlens.store.cases.worklist import Listed
from tamperlens.store.reviews import decisions
from tamperlens.store.reviews.decisions import Decision, Review


class Json(JSONResponse):
    """Writes dataclasses as they are, and in ASCII: text from a file may hold what UTF-8 cannot."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, default=vars, separators=(",", ":")).encode()


def instant(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


@dataclass
class Result:
    """One analyzer's result, or the `error` that it failed with."""

    analyzer: str
    deciding: bool
    version: str | None
    model: str | None
    verdict: Verdict | None
    score: float | None
    findings: list[FindingRecord]
    settings: dict[str, Any]
    error: str | None


@dataclass
class Decided:
    """A reviewer's decision. It stops `standing` when it is replaced, or a new screening has a different outcome."""

    decision: Decision
    note: str
    reviewer: str
    at: str
    standing: bool
    id: str

    @classmethod
    def of(cls, review: Review) -> Decided:
        return cls(review.decision, review.note, review.reviewer, instant(review.at), review.standing, review.id)


@dataclass
class Screening:
    """One screening of a file. `error` is set when there is no verdict and none will come.

    `unchecked` has a sentence for each thing that could not be checked, and `related` lists the submitter's other
    exhibits that show the same picture. About one honest file of its kind in `rarity` scores as high, and `rules` names
    the rules that had a say.
    """

    state: State
    kind: str | None
    family: str | None
    verdict: Verdict | None
    score: float | None
    rarity: int | None
    rules: list[str]
    error: str | None
    results: list[Result]
    pages: list[PageRecord]
    unchecked: list[str]
    unchecked_pages: list[int]
    related: list[RelatedRecord]

    @classmethod
    def of(cls, record: ExhibitRecord) -> Screening:
        results = [Result(**_fields(Result, result)) for result in record.results]
        return cls(**_fields(Screening, record, results=results))


@dataclass
class Exhibit(Screening):
    """A file and its current screening. `maps` has the path of each page's map, and `case` is the reference.

    `container` is the id of the e-mail or portfolio that the file was attached to. `rescreening` is true while a
    newer screening is under way. `screening` changes whenever the outcome does: send it back with a decision.
    """

    id: str
    file: str
    sha256: str | None
    size: int | None
    case: str
    case_id: str
    maps: list[str]
    reviews: list[Decided]
    container: str | None
    rescreening: bool
    screening: str

    @classmethod
    def listed(cls, listed: Listed) -> Exhibit:
        record = listed.record
        return cls(
            **vars(Screening.of(record)),
            id=record.id,
            file=record.file,
            sha256=record.sha256,
            size=listed.size,
            case=record.case,
            case_id=listed.case_id,
            maps=[f"/api/v1/exhibits/{record.id}/pages/{page.page}/map.png" for page in record.pages],
            reviews=[Decided.of(review) for review in listed.reviews],
            container=record.container,
            rescreening=listed.rescreening,
            screening=decisions.screening_tag(record),
        )


@dataclass
class CaseSummary:
    """`state` is queued, running, done or cancelled. There is a `verdict` once it is done or cancelled."""

    id: str
    reference: str
    state: State
    verdict: Verdict | None
    submitter: str
    party: str | None
    metadata: dict[str, Any]
    open_files: int
    created_at: str
    finished_at: str | None
    score: float | None

    @classmethod
    def of(cls, case: case_list.Case) -> CaseSummary:
        return cls(
            case.public_id,
            case.reference,
            case.state,
            case.verdict,
            case.owner,
            case.party,
            case.metadata,
            case.open_jobs,
            instant(case.created_at),
            instant(case.finished_at) if case.finished_at else None,
            case.score,
        )


@dataclass
class Case(CaseSummary):
    """`findings`, `agreements` and `unchecked` come from holding the files against each other and against `declared`.

    `decision` is the one that stands. `screening` changes whenever the outcome does: send it back with a decision.
    """

    declared: dict[str, str]
    findings: list[CaseFindingRecord]
    agreements: list[CaseFindingRecord]
    unchecked: list[str]
    decision: Decided | None
    reviews: list[Decided]
    screening: str
    exhibits: list[Exhibit]

    @classmethod
    def whole(
        cls, case: case_list.Case, own: CaseRecord, files: list[Listed], reviews: list[Review], screening: str
    ) -> Case:
        decided = list(map(Decided.of, reviews))
        return cls(
            **vars(CaseSummary.of(case)),
            **{name: getattr(own, name) for name in ("declared", "findings", "agreements", "unchecked")},
            decision=next((review for review in decided if review.standing), None),
            reviews=decided,
            screening=screening,
            exhibits=list(map(Exhibit.listed, files)),
        )


@dataclass
class Cases:
    """Send `next` as `cursor` for the following page. It is null on the last."""

    cases: list[CaseSummary]
    next: str | None


@dataclass
class Exhibits:
    """Send `next` as `cursor` for the following page. It is null on the last."""

    exhibits: list[Exhibit]
    next: str | None


@dataclass
class Accepted:
    id: str


@dataclass
class Counted:
    """How many files, cases or messages the request acted on."""

    count: int


def _fields(model: type, source: object, **instead: Any) -> dict[str, Any]:
    return {name: getattr(source, name) for name in model.__annotations__} | instead
