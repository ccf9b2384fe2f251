"""What listings and spreadsheets show beside a verdict: each case's counts, and each screening's times and decision."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, Row, select

from tamperlens.api.records import CaseFindingRecord, State
from tamperlens.api.result import Verdict
from tamperlens.store.cases import case_list
from tamperlens.store.db.database import Store, chunks
from tamperlens.store.results import case_findings
from tamperlens.store.results.reading import CASE_STATE, PAGE
from tamperlens.store.reviews import case_decisions
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.reviews import reviews

OUTCOMES = ("suspicious", "inconclusive", "no_traces", "failed", "cancelled", "queued", "running")
"""What a case's files are counted by: their verdict, or their state where they have none."""
_WORST_FIRST = ("suspicious", "inconclusive", None, "no_traces")


@dataclass(frozen=True)
class CaseSummary:
    """Times are seconds since 1970."""

    id: str
    reference: str
    state: State
    verdict: Verdict | None
    files: int
    counts: dict[str, int]
    party: str | None
    submitter: str
    created_at: float
    finished_at: float | None
    score: float | None
    declared: dict[str, str]
    findings: list[CaseFindingRecord]
    unchecked: list[str]
    decision: str | None


class Handling(NamedTuple):
    """When a file came and was screened, and the decision that stands on that screening, if there is one."""

    received_at: float
    screened_at: float | None
    decision: str | None
    reviewer: str | None
    decided_at: float | None
    note: str | None


def case_summaries(store: Store, of_jobs: Collection[int] | None = None) -> Iterator[CaseSummary]:
    """Every case, or those of some jobs: the suspicious ones first and the cleared ones last, each oldest first."""
    query = select(cases.c.id, cases.c.verdict)
    narrowed = [query.join_from(cases, jobs).where(jobs.c.id.in_(some)) for some in chunks(of_jobs or ())]
    with store.read() as connection:
        every = (row for each in ([query] if of_jobs is None else narrowed) for row in connection.execute(each))
        verdicts = {row.id: row.verdict for row in every}
    ids = sorted(verdicts, key=lambda id: (_WORST_FIRST.index(verdicts[id]), id))
    for start in range(0, len(ids), PAGE):
        chosen = ids[start : start + PAGE]
        with store.read() as connection:
            whole = select(cases, CASE_STATE.label("state")).where(cases.c.id.in_(chosen))
            rows = {row.id: row for row in connection.execute(whole)}
            counts, findings = case_list.tallies(connection, chosen), case_findings.read(connection, chosen)
            decided = {id: review.decision for id, review in case_decisions.standing(connection, chosen).items()}
        for id in (id for id in chosen if id in rows):
            yield _summary(rows[id], dict.fromkeys(OUTCOMES, 0) | counts[id], findings[id], decided.get(id))


def handling(store: Store, job_ids: Sequence[int]) -> dict[int, Handling]:
    query = select(jobs.c.id, exhibits.c.created_at, jobs.c.finished_at).join_from(jobs, exhibits)
    query = query.add_columns(*reviews.c["decision", "reviewer", "created_at", "note"])
    query = query.outerjoin(reviews, (reviews.c.job_id == jobs.c.id) & reviews.c.standing)
    with store.read() as connection:
        return {id: Handling(*rest) for id, *rest in connection.execute(query.where(jobs.c.id.in_(job_ids)))}


def newest_files(connection: Connection, count: int) -> Sequence[str]:
    """The hashes of the files that came in last."""
    query = select(exhibits.c.sha256).where(exhibits.c.sha256.is_not(None)).order_by(exhibits.c.id.desc())
    return connection.scalars(query.limit(count)).all()


def _summary(case: Row, counts: dict[str, int], findings: list[CaseFindingRecord], decision: str | None) -> CaseSummary:
    named = case.public_id, case.reference, case.state, case.verdict
    sent = case.party, case.owner, case.created_at, case.finished_at
    own = case.score, case.declared, findings, case.unchecked, decision
    return CaseSummary(*(*named, sum(counts.values()), counts, *sent, *own))
