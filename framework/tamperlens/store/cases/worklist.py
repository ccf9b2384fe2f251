"""Finds and ranks exhibits, for the accounts that may see them. Paging is by position, so late pages are as quick."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, Select, func, select, text, tuple_

from tamperlens.api.errors import Missing
from tamperlens.api.records import ExhibitRecord, State
from tamperlens.api.result import Verdict
from tamperlens.store.cases import case_list, search
from tamperlens.store.cases.case_list import PUBLIC_ID, Text, owned_by
from tamperlens.store.links import scope
from tamperlens.store.results import reading
from tamperlens.store.results.reading import CURRENT, JOBS, Condition
from tamperlens.store.reviews import decisions
from tamperlens.store.reviews.decisions import Decision, Review
from tamperlens.store.schema.cases import attachments, cases, exhibits
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.policy import alarms
from tamperlens.store.schema.results import maps
from tamperlens.store.schema.reviews import reviews as reviews_table

CURSOR = rf"^-?\d(\.\d+)?(e-\d+)?_{PUBLIC_ID}(_\d{{1,6}})?$"
_PAST_EVERY_JOB = 2**62
_NO_EXHIBIT = "0" * 32  # In a cursor, it stands before all files of the cursor's score.

_other = jobs.alias("other")
_FACTS = (
    select(
        jobs.c.id,
        *cases.c["public_id", "owner", "party"],
        *exhibits.c["size", "created_at"],
        select(func.count()).where(_other.c.exhibit_id == jobs.c.exhibit_id, _other.c.id < jobs.c.id).scalar_subquery(),
        reading.ENDED & reading.QUEUED_AGAIN,
    )
    .join_from(jobs, exhibits)
    .join(cases, cases.c.id == jobs.c.case_id)
)


class Filters(BaseModel):
    """Which exhibits to list."""

    model_config = ConfigDict(extra="forbid")

    q: Text = Field(None, description="Words from the file's name and its case's reference or party; a SHA-256; an id.")
    case: str | None = Field(None, pattern=f"^{PUBLIC_ID}$", description="A case's id.")
    verdict: Verdict | None = None
    state: State | None = None
    review: Literal["none"] | Decision | None = Field(None, description="The standing decision, or `none`.")
    kind: Text = None
    family: Text = None
    cue: Text = Field(None, description="A check whose finding counts against the file, such as `hidden-text`.")
    related: bool | None = Field(None, description="Whether another exhibit shows the same picture.")
    since: AwareDatetime | None = Field(None, description="Screened, or if not yet then queued, at or after this time.")


@dataclass(frozen=True)
class Listed:
    """An exhibit's current screening, with the facts that lists and pages show beside it.

    Attributes:
        case_id: The case's public id.
        earlier_jobs: How many jobs the exhibit had before this one.
        rescreening: A newer screening is under way, and will take this one's place when it finishes.
        reviews: The newest first.
    """

    record: ExhibitRecord
    case_id: str
    owner: str
    party: str | None
    size: int | None
    received_at: float
    earlier_jobs: int
    rescreening: bool
    reviews: list[Review]

    @property
    def review(self) -> Review | None:
        return next((review for review in self.reviews if review.standing), None)

    @property
    def cursor(self) -> str:
        """Its present place in the ranking, which keeps its meaning when the file is screened again.

        The job's own number is left out, because it would tell a submitter how many files others have sent.
        """
        return f"{-1 if self.record.score is None else self.record.score!r}_{self.record.id}_{self.earlier_jobs}"


def find_exhibit(connection: Connection, id: str, owner: str | None) -> Listed:
    query = JOBS.where(exhibits.c.public_id == id, CURRENT, *owned_by(owner))
    if not re.fullmatch(PUBLIC_ID, id) or not (found := listed(connection, query, owner)):
        raise Missing("There is no such exhibit.")
    return found[0]


def find_exhibits(connection: Connection, ids: Sequence[str], owner: str | None) -> dict[str, Listed]:
    """Those of these exhibits that exist, by their public ids."""
    query = JOBS.where(exhibits.c.public_id.in_(ids), CURRENT, *owned_by(owner))
    return {found.record.id: found for found in listed(connection, query, owner)}


def of_case(connection: Connection, case_id: int, reader: str | None = None) -> list[Listed]:
    """All of a case's exhibits, in the order in which they came."""
    return listed(connection, JOBS.where(jobs.c.case_id == case_id, CURRENT).order_by(jobs.c.exhibit_id), reader)


def not_fully_checked(connection: Connection, case_id: int, limit: int) -> list[ExhibitRecord]:
    """Those of a case's exhibits that are inconclusive, or that could not be screened."""
    unjudged = (jobs.c.verdict == "inconclusive") | (jobs.c.verdict.is_(None) & (jobs.c.state == "failed"))
    return reading.records(connection, JOBS.where(jobs.c.case_id == case_id, CURRENT, unjudged).limit(limit))


def attached_to(connection: Connection, id: str) -> list[Listed]:
    """The exhibits that were unpacked from an e-mail or a portfolio."""
    container = select(exhibits.c.id).where(exhibits.c.public_id == id).correlate(None).scalar_subquery()
    inside = jobs.c.exhibit_id.in_(select(attachments.c.exhibit_id).where(attachments.c.container_id == container))
    return listed(connection, JOBS.where(inside, CURRENT).order_by(jobs.c.exhibit_id))


def history(connection: Connection, id: str, reader: str | None = None) -> list[ExhibitRecord]:
    """Every screening of an exhibit, the newest first."""
    found = reading.records(connection, JOBS.where(exhibits.c.public_id == id).order_by(jobs.c.id.desc()))
    return scope.as_seen_by(connection, found, reader)


def layers(connection: Connection, record: ExhibitRecord, page: int) -> list[tuple[str, str]]:
    """The analyzer and name of each map that a page has. An analyzer's own map has the empty name."""
    query = select(maps.c.result_key, maps.c.name).where(maps.c.page == page).distinct()
    found = connection.execute(query.where(maps.c.result_key.in_([r.key for r in record.results if r.key]))).all()
    return [(result.analyzer, name) for result in record.results for key, name in sorted(found) if key == result.key]


def listed(connection: Connection, query: Select[Any], reader: str | None = None) -> list[Listed]:
    """The exhibits that a narrowing of `reading.JOBS` selects. They link only to what `reader` may read."""
    return with_facts(connection, scope.as_seen_by(connection, reading.records(connection, query), reader))


def with_facts(connection: Connection, records: Sequence[ExhibitRecord]) -> list[Listed]:
    """Adds each record's case, times and reviews. An exhibit that was erased meanwhile is left out."""
    found = []
    for start in range(0, len(records), reading.PAGE):
        batch = records[start : start + reading.PAGE]
        rows = connection.execute(_FACTS.where(jobs.c.id.in_([record.job for record in batch])))
        facts = {job: rest for job, *rest in rows}
        decided = decisions.by_exhibit(connection, exhibits.c.public_id.in_([record.id for record in batch]))
        found += [Listed(r, *facts[r.job], decided[r.id]) for r in batch if r.job in facts]  # type: ignore[call-arg]
    return found


def ranked(
    connection: Connection,
    where: Sequence[Condition],
    cursor: str | None,
    limit: int,
    backwards: bool = False,
    reader: str | None = None,
) -> list[Listed]:
    """The most suspicious exhibits after a cursor or, going `backwards`, the nearest ones before it."""
    query = select(jobs.c.id).where(CURRENT, *where)
    if cursor:
        place, position = tuple_(jobs.c.rank, jobs.c.id), _position(connection, cursor)
        query = query.where(place > position if backwards else place < position)
    order = [jobs.c.rank, jobs.c.id] if backwards else [jobs.c.rank.desc(), jobs.c.id.desc()]
    ids = connection.scalars(query.order_by(*order).limit(limit)).all()
    return listed(connection, JOBS.where(jobs.c.id.in_(ids)).order_by(*order), reader)


def page(
    connection: Connection, filters: Filters, owner: str | None, cursor: str | None, limit: int
) -> tuple[list[Listed], str | None]:
    """A page of the ranking, and the cursor for the next page if there is one."""
    found = ranked(connection, conditions(connection, filters, owner), cursor, limit + 1, reader=owner)
    return found[:limit], found[limit - 1].cursor if len(found) > limit else None


def resumed(cursor: str, listed: Listed) -> str | None:
    """The cursor from which to look for undecided files, after one that was opened at `cursor`. None is the top.

    A file that was opened before it had a result lay at the end of the list. One that was screened again may have
    moved, and so may its equals, which are ranked by their jobs. The earlier place is taken, so none is passed over.
    """
    if cursor == listed.cursor:
        return cursor
    rank = float(cursor.partition("_")[0])
    return None if rank < 0 else f"{max(rank, listed.record.score or 0)!r}_{_NO_EXHIBIT}"


def conditions(connection: Connection, filters: Filters, owner: str | None) -> list[Condition]:
    """The conditions on jobs that these filters stand for, among one owner's cases or, with None, among all."""
    where = [
        jobs.c[name] == value for name in ("verdict", "state", "kind", "family") if (value := getattr(filters, name))
    ]
    if filters.case:
        where.append(jobs.c.case_id == case_list.find(connection, filters.case, owner).id)
    elif owner is not None:
        where.append(jobs.c.case_id.in_(select(cases.c.id).where(cases.c.owner == owner)))
    if filters.review:
        where.append(_reviewed(connection, filters.review))
    if filters.cue:
        raised = select(alarms.c.job_id).where(alarms.c.cue == filters.cue)
        few = search.if_few(connection, raised)
        where.append(raised.where(alarms.c.job_id == jobs.c.id).exists() if few is None else jobs.c.id.in_(few))
    if filters.related:
        few = search.if_few(connection, select(jobs.c.id).where(reading.RELATED))
        where.append(reading.RELATED if few is None else jobs.c.id.in_(few))
    elif filters.related is not None:
        where.append(~reading.RELATED)
    if filters.since:
        where.append(func.coalesce(jobs.c.finished_at, jobs.c.created_at) >= filters.since.timestamp())
    return where + search.conditions(connection, filters.q or "")


def cues(connection: Connection) -> list[str]:
    """The names of the cues that have raised an alarm."""
    return sorted(connection.scalars(select(alarms.c.cue).where(alarms.c.cue != "").distinct()))


def _position(connection: Connection, cursor: str) -> tuple[float, int]:
    """The rank and job id that a cursor stands for."""
    rank, id, *earlier_jobs = cursor.split("_")
    query = select(jobs.c.id).join(exhibits).where(exhibits.c.public_id == id)
    query = query.order_by(jobs.c.id).offset(int(earlier_jobs[0])) if earlier_jobs else query.where(CURRENT)
    return float(rank), connection.scalar(query.limit(1)) or _PAST_EVERY_JOB


def _reviewed(connection: Connection, decision: str) -> ColumnElement[bool]:
    standing = select(reviews_table.c.job_id).where(text("standing"))
    its_own = reviews_table.c.job_id == jobs.c.id
    if decision == decisions.NO_DECISION:
        return ~standing.where(its_own).exists()
    standing = standing.where(reviews_table.c.decision == decision)
    few = search.if_few(connection, standing)
    return standing.where(its_own).exists() if few is None else jobs.c.id.in_(few)
