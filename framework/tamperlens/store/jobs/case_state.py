"""Keeps count of each case's open jobs, queues its step when the files' have ended, and gives it its verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import Boolean, Connection, bindparam, exists

from tamperlens.screening.judging.cases import CaseJudgement
from tamperlens.store.db.database import chunks
from tamperlens.store.jobs import case_jobs, deliveries
from tamperlens.store.jobs.job_state import CaseJob
from tamperlens.store.policy import case_verdicts, versions
from tamperlens.store.results import case_findings
from tamperlens.store.results.reading import NEWEST
from tamperlens.store.reviews import case_decisions
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import jobs

_CASE = cases.update().where(cases.c.id == bindparam("case"))
_COUNT = _CASE.values(
    open_jobs=cases.c.open_jobs + bindparam("change"),
    stale=cases.c.stale | bindparam("changed", type_=Boolean),
    verdict=None,
    score=None,
    finished_at=None,
    cancelled=False,
).returning(*cases.c["open_jobs", "stale"])
_CANCELLED = exists().where(jobs.c.case_id == bindparam("case"), jobs.c.state == "cancelled", NEWEST)
_FINISH = _CASE.values(finished_at=now(), cancelled=_CANCELLED)


def case_changed(connection: Connection, case_id: int) -> None:
    """Has a case judged again, after its party or declared facts changed. Call it last: it locks the case's row."""
    count_jobs(connection, changed=[case_id])


def count_jobs(
    connection: Connection,
    opened: Iterable[int] = (),
    ended: Iterable[int] = (),
    changed: Collection[int] = (),
    *,
    go_on: bool = True,
) -> list[CaseJob]:
    """Notes jobs that were opened or ended, by their case's id. Call it last: it locks the cases' rows.

    A case with no job left gets its step if it has changed since the last one, and otherwise its verdict.

    Args:
        changed: Cases that now have other files, results or declared facts.
        go_on: False opens no step, as after cancelling.

    Returns:
        The jobs that were opened for cases' steps.
    """
    changes = Counter(dict.fromkeys(changed, 0))
    changes.update(opened)
    changes.subtract(ended)
    queued, finished, changed = [], [], set(changed)
    for case, change in sorted(changes.items()):
        row = connection.execute(_COUNT, {"case": case, "change": change, "changed": case in changed}).first()
        if row is None or row.open_jobs:  # It was erased, or it goes on.
            continue
        plan_id, specs = case_jobs.planned(connection, case) if row.stale else ("", [])
        if row.stale and go_on:
            case_findings.keep_only(connection, case, [spec.name for spec in specs])
        if specs and go_on:
            queued.append(case_jobs.open_job(connection, case, plan_id, specs))
            continue
        if row.stale and not specs:
            case_jobs.forget(connection, case)
            connection.execute(_CASE, {"case": case, "stale": False})
        finished.append(case)
    for some in chunks(finished):
        conclude(connection, case_verdicts.judge(connection, some, versions.in_force(connection)))
    return queued


def conclude(connection: Connection, judged: Mapping[int, CaseJudgement]) -> None:
    """Gives cases, which are locked and have no open job, their verdicts, and has them announced."""
    if judged:
        connection.execute(_FINISH, [{"case": case, **columns(each)} for case, each in judged.items()])
        case_verdicts.mark_findings(connection, judged)
        case_decisions.withdraw_outdated(connection, list(judged))
        deliveries.announce(connection, list(judged))


def columns(judgement: CaseJudgement) -> dict[str, Any]:
    return {"verdict": judgement.verdict, "score": judgement.score, "unchecked": judgement.unchecked}
