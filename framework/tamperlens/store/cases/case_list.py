"""Finds and lists cases, for the accounts that may see them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, Select, func, select, text

from tamperlens.api.errors import Conflict, Missing
from tamperlens.api.records import State
from tamperlens.api.result import Verdict
from tamperlens.store.jobs.job_control import UNFINISHED
from tamperlens.store.results.reading import CASE_STATE, CURRENT, NEWEST
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.jobs import jobs

PUBLIC_ID = "[0-9a-f]{32}"

Text = Annotated[str | None, Field(max_length=500)]

_CASES = select(
    *cases.c["id", "public_id", "reference", "owner", "party", "metadata"],
    CASE_STATE,
    *cases.c["verdict", "open_jobs", "created_at", "finished_at", "declared", "score", "unchecked"],
)


@dataclass(frozen=True)
class Case:
    """A case, without its exhibits. `id` is the database's, and only `public_id` is ever shown."""

    id: int
    public_id: str
    reference: str
    owner: str
    party: str | None
    metadata: dict[str, Any]
    state: State
    verdict: Verdict | None
    open_jobs: int
    created_at: float
    finished_at: float | None
    declared: dict[str, str]
    score: float | None
    unchecked: list[str]


class CaseFilters(BaseModel):
    """Which cases to list."""

    model_config = ConfigDict(extra="forbid")

    reference: Text = Field(None, description="The whole reference.")
    submitter: Text = None
    party: Text = None
    state: Literal["queued", "running", "done", "cancelled"] | None = None
    verdict: Verdict | None = None
    since: AwareDatetime | None = Field(None, description="Created at or after this time.")
    until: AwareDatetime | None = Field(None, description="Created before this time.")


def owned_by(owner: str | None) -> list[ColumnElement[bool]]:
    """The conditions that narrow cases to one owner's, or none if `owner` is None."""
    return [] if owner is None else [cases.c.owner == owner]


def with_id(case_id: int) -> ColumnElement[bool]:
    return cases.c.id == case_id


def find(connection: Connection, public_id: str, owner: str | None) -> Case:
    """Another owner's case is reported as missing, in the same words as one that does not exist."""
    query = _CASES.where(cases.c.public_id == public_id, *owned_by(owner))
    if not re.fullmatch(PUBLIC_ID, public_id) or not (found := _read(connection, query)):
        raise Missing("There is no such case.")
    return found[0]


def get(connection: Connection, case_id: int) -> Case | None:
    return next(iter(_read(connection, _CASES.where(with_id(case_id)))), None)


def newest(
    connection: Connection, filters: CaseFilters, owner: str | None, after: str | None, limit: int
) -> list[Case]:
    """Cases, the newest first, beginning after the one whose public id is `after`."""
    columns = {"submitter": cases.c.owner, "state": CASE_STATE}
    columns |= {name: cases.c[name] for name in ("reference", "party", "verdict")}
    where = [column == value for name, column in columns.items() if (value := getattr(filters, name))]
    if filters.since:
        where.append(cases.c.created_at >= filters.since.timestamp())
    if filters.until:
        where.append(cases.c.created_at < filters.until.timestamp())
    if after:
        where.append(cases.c.id < find(connection, after, owner).id)
    return newest_where(connection, [*where, *owned_by(owner)], limit)


def newest_where(connection: Connection, where: Sequence[ColumnElement[bool]], limit: int) -> list[Case]:
    return _read(connection, _CASES.where(*where).order_by(cases.c.id.desc()).limit(limit))


def unfinished(connection: Connection, limit: int) -> list[Case]:
    """The largest cases that have files waiting, and then the newest cancelled ones; up to `limit` of each."""
    waiting = _CASES.where(text("open_jobs > 0")).order_by(cases.c.open_jobs.desc(), cases.c.id)
    cancelled = _CASES.where(cases.c.cancelled, cases.c.open_jobs == 0).order_by(cases.c.id.desc())
    return _read(connection, waiting.limit(limit)) + _read(connection, cancelled.limit(limit))


def can_resume(connection: Connection, case: Case) -> bool:
    """Whether the case has a file that was cancelled, or that failed in a way which another try might mend."""
    return connection.scalar(select(jobs.c.id).where(jobs.c.case_id == case.id, UNFINISHED).limit(1)) is not None


def made_under_key(connection: Connection, owner: str, idempotency_key: str | None, request_hash: str) -> str | None:
    """The public id of the case that an earlier request with this idempotency key made, if there is one."""
    if idempotency_key is None:
        return None
    query = select(cases.c.public_id, cases.c.request_hash).filter_by(owner=owner, idempotency_key=idempotency_key)
    case = connection.execute(query).first()
    if case and case.request_hash != request_hash:
        raise Conflict(f"This Idempotency-Key was used for a different request, case {case.public_id}.")
    return case.public_id if case else None


def open_jobs(connection: Connection, owner: str | None) -> int:
    """How many files are waiting or being screened."""
    query = select(func.sum(cases.c.open_jobs)).where(text("open_jobs > 0"), *owned_by(owner))
    return connection.scalar(query) or 0


def tallies(connection: Connection, case_ids: Collection[int]) -> dict[int, dict[str, int]]:
    """Counts each case's exhibits by verdict, or by state where there is no verdict."""
    outcome = func.coalesce(jobs.c.verdict, jobs.c.state)
    query = select(jobs.c.case_id, outcome, func.count()).where(jobs.c.case_id.in_(case_ids), CURRENT)
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for case_id, name, count in connection.execute(query.group_by(jobs.c.case_id, outcome)):
        found[case_id][name] = count
    return found


def cancelled_files(connection: Connection, case_ids: Collection[int]) -> dict[int, int]:
    """How many of each case's files had their newest screening cancelled."""
    query = select(jobs.c.case_id, func.count()).where(
        jobs.c.case_id.in_(case_ids), jobs.c.state == "cancelled", NEWEST, jobs.c.exhibit_id.is_not(None)
    )
    return dict(connection.execute(query.group_by(jobs.c.case_id)).all())


def _read(connection: Connection, query: Select[*tuple[Any, ...]]) -> list[Case]:
    return [Case(*row) for row in connection.execute(query)]
