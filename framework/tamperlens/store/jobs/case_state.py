"""Keeps count of each case's open jobs, and gives the case its verdict when the last one ends."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, exists, select

from tamperlens.api.result import Verdict
from tamperlens.store.jobs import deliveries
from tamperlens.store.results.reading import CURRENT, NEWEST
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import jobs

_CASE = cases.update().where(cases.c.id == bindparam("case"))
_COUNT = _CASE.values(
    open_jobs=cases.c.open_jobs + bindparam("change"), verdict=None, finished_at=None, cancelled=False
).returning(cases.c.open_jobs)
_VERDICTS = select(jobs.c.verdict).where(jobs.c.case_id == bindparam("case"), CURRENT).distinct()
_CANCELLED = exists().where(jobs.c.case_id == bindparam("case"), jobs.c.state == "cancelled", NEWEST)
_FINISH = _CASE.values(finished_at=now(), cancelled=_CANCELLED)


def case_verdict(verdicts: Iterable[Verdict | None]) -> Verdict:
    """A file that could not be screened has no verdict, and keeps its case from being `no_traces`."""
    found = set(verdicts)
    if "suspicious" in found:
        return "suspicious"
    return "no_traces" if found == {"no_traces"} else "inconclusive"


def case_changed(connection: Connection, case_id: int) -> None:
    """Notes that a case's party or declared facts changed. Call it last: it locks the case's row."""
    count_jobs(connection, [case_id], [case_id])


def count_jobs(connection: Connection, opened: Iterable[int] = (), ended: Iterable[int] = ()) -> None:
    """Notes jobs that were opened or ended, by their case's id. Call it last: it locks the cases' rows."""
    changes = Counter(opened)
    changes.subtract(ended)
    finished = [
        case
        for case, change in sorted(changes.items())
        if not connection.scalar(_COUNT, {"case": case, "change": change})
    ]
    for case in finished:
        verdict = case_verdict(connection.scalars(_VERDICTS, {"case": case}))
        connection.execute(_FINISH, {"case": case, "verdict": verdict})
    if finished:
        deliveries.announce(connection, finished)
