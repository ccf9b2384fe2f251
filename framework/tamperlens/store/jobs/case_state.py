"""Keeps count of each case's open jobs, queues its step when the files' have ended, and gives it its verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

from sqlalchemy import Boolean, Connection, bindparam, exists, func, select

from tamperlens.api.result import Verdict
from tamperlens.screening.verdicts import failure_sentence
from tamperlens.store.jobs import case_jobs, deliveries
from tamperlens.store.jobs.job_state import CaseJob
from tamperlens.store.results import case_findings
from tamperlens.store.results.reading import CURRENT, NEWEST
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
_VERDICTS = select(jobs.c.verdict, func.max(jobs.c.score)).where(jobs.c.case_id == bindparam("case"), CURRENT)
_CANCELLED = exists().where(jobs.c.case_id == bindparam("case"), jobs.c.state == "cancelled", NEWEST)
_FINISH = _CASE.values(finished_at=now(), cancelled=_CANCELLED)
_NOT_JUDGED = (
    "The files were not held against each other, since the screening was cancelled. "
    "There is nothing to ask the sender for: resume the case."
)


def case_verdict(verdicts: Iterable[Verdict | None]) -> Verdict:
    """A file that could not be screened has no verdict, and keeps its case from being `no_traces`."""
    found = set(verdicts)
    if "suspicious" in found:
        return "suspicious"
    return "no_traces" if found == {"no_traces"} else "inconclusive"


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
        _conclude(connection, case, bool(specs))
        finished.append(case)
    if finished:
        case_decisions.withdraw_outdated(connection, finished)
        deliveries.announce(connection, finished)
    return queued


def _conclude(connection: Connection, case: int, unjudged: bool) -> None:
    score, unchecked = case_findings.outcome(connection, case)
    left = [step for step in case_jobs.unfinished_steps(connection, case) if step.deciding]
    unchecked += [failure_sentence(step.name) for step in left if step.state == "failed"]
    if unjudged or any(step.state == "queued" for step in left):
        unchecked.append(_NOT_JUDGED)
    of_files = dict(connection.execute(_VERDICTS.group_by(jobs.c.verdict), {"case": case}).all())
    own: list[Verdict] = ["suspicious"] if score else ["inconclusive"] if unchecked else []
    highest = max((each for each in (score, *of_files.values()) if each is not None), default=None)
    outcome = {"verdict": case_verdict([*of_files, *own]), "score": highest, "unchecked": unchecked}
    connection.execute(_FINISH, {"case": case, "stale": unjudged, **outcome})
