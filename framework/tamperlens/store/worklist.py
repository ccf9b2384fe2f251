"""Finds cases and exhibits for those who may see them. Paging is by position, so a late page costs no more."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from sqlalchemy import (
    ColumnElement,
    CompoundSelect,
    Connection,
    Row,
    Select,
    case,
    exists,
    func,
    or_,
    select,
    text,
    tuple_,
    union_all,
)

from tamperlens.api.records import ExhibitRecord, State
from tamperlens.api.result import Verdict
from tamperlens.store import reading, reviews
from tamperlens.store.reading import CURRENT, JOBS
from tamperlens.store.review_schema import Missing
from tamperlens.store.review_schema import reviews as reviews_table
from tamperlens.store.reviews import Decision, Review
from tamperlens.store.schema import cases, exhibits, jobs, maps

PUBLIC_ID = "[0-9a-f]{32}"
# Up to this many matches are sorted by rank. With more, walking down the ranks meets a page of them sooner.
_FEW = 2000

_BEGUN = exists().where(jobs.c.case_id == cases.c.id, CURRENT, jobs.c.state != "queued")
_STATE = case((cases.c.open_jobs == 0, "done"), (_BEGUN, "running"), else_="queued")
_CASES = select(cases, _STATE.label("state"))

Text = Annotated[str | None, Field(max_length=500)]


class Filters(BaseModel):
    """Which exhibits to list."""

    model_config = ConfigDict(extra="forbid")

    q: Text = Field(None, description="Part of a file's name or of a case's reference, or a whole SHA-256 or id.")
    case: str | None = Field(None, pattern=f"^{PUBLIC_ID}$", description="A case's id.")
    verdict: Verdict | None = None
    state: State | None = None
    review: Literal["none"] | Decision | None = Field(None, description="The standing decision, or `none`.")
    kind: Text = None
    family: Text = None


class CaseFilters(BaseModel):
    """Which cases to list."""

    model_config = ConfigDict(extra="forbid")

    reference: Text = Field(None, description="The whole reference.")
    submitter: Text = None
    state: Literal["queued", "running", "done"] | None = None
    verdict: Verdict | None = None
    since: AwareDatetime | None = Field(None, description="Created at or after this time.")
    until: AwareDatetime | None = Field(None, description="Created before this time.")


@dataclass(frozen=True)
class Listed:
    """An exhibit's latest outcome, with its case's public id and owner, and its reviews, the newest first."""

    record: ExhibitRecord
    case_id: str
    owner: str
    size: int | None
    received_at: float
    reviews: list[Review]

    @property
    def review(self) -> Review | None:
        return next((review for review in self.reviews if review.standing), None)

    @property
    def cursor(self) -> str:
        """Its place in the ranking as it is now. Job numbers are left out: they would count others' files."""
        return f"{-1 if self.record.score is None else self.record.score!r}_{self.record.id}"


CURSOR = rf"^-?\d(\.\d+)?(e-\d+)?_{PUBLIC_ID}$"


def owned_by(owner: str | None) -> list[ColumnElement[bool]]:
    return [] if owner is None else [cases.c.owner == owner]


def find_case(connection: Connection, id: str, owner: str | None) -> Row[Any]:
    """A case's row. Another owner's case is missing in the same words as one that never was."""
    query = _CASES.where(cases.c.public_id == id, *owned_by(owner))
    if not re.fullmatch(PUBLIC_ID, id) or (found := connection.execute(query).first()) is None:
        raise Missing("There is no such case.")
    return found


def newest_cases(
    connection: Connection, filters: CaseFilters, owner: str | None, after: str | None, limit: int
) -> Sequence[Row[Any]]:
    """Cases' rows, beginning after the one with this id."""
    equal = {"reference": cases.c.reference, "submitter": cases.c.owner, "state": _STATE, "verdict": cases.c.verdict}
    where = [column == value for name, column in equal.items() if (value := getattr(filters, name))]
    if filters.since:
        where.append(cases.c.created_at >= filters.since.timestamp())
    if filters.until:
        where.append(cases.c.created_at < filters.until.timestamp())
    if after:
        where.append(cases.c.id < find_case(connection, after, owner).id)
    return connection.execute(_CASES.where(*where, *owned_by(owner)).order_by(cases.c.id.desc()).limit(limit)).all()


def find_exhibit(connection: Connection, id: str, owner: str | None) -> Listed:
    query = JOBS.where(exhibits.c.public_id == id, CURRENT, *owned_by(owner))
    if not re.fullmatch(PUBLIC_ID, id) or not (found := listed(connection, query)):
        raise Missing("There is no such exhibit.")
    return found[0]


def of_case(connection: Connection, case_id: int) -> list[Listed]:
    """All of a case's exhibits, in the order in which they came."""
    return listed(connection, JOBS.where(jobs.c.case_id == case_id, CURRENT).order_by(jobs.c.exhibit_id))


def history(connection: Connection, id: str) -> list[ExhibitRecord]:
    """Every screening of an exhibit, the newest first."""
    return reading.records(connection, JOBS.where(exhibits.c.public_id == id).order_by(jobs.c.id.desc()))


def layers(connection: Connection, record: ExhibitRecord, page: int) -> list[tuple[str, str]]:
    """The analyzer and name of each map that a page has. An analyzer's own map has the empty name."""
    query = select(maps.c.result_key, maps.c.name).where(maps.c.page == page).distinct()
    found = connection.execute(query.where(maps.c.result_key.in_([r.key for r in record.results if r.key]))).all()
    return [(result.analyzer, name) for result in record.results for key, name in sorted(found) if key == result.key]


def listed(connection: Connection, query: Select[Any]) -> list[Listed]:
    """What a narrowing of `reading.JOBS` selects."""
    records, found = reading.records(connection, query), []
    about = select(exhibits.c.public_id, *cases.c["public_id", "owner"], *exhibits.c["size", "created_at"]).join(cases)
    for start in range(0, len(records), reading.PAGE):
        batch = records[start : start + reading.PAGE]
        chosen = exhibits.c.public_id.in_([record.id for record in batch])
        facts = {id: rest for id, *rest in connection.execute(about.where(chosen))}
        decided = reviews.by_exhibit(connection, chosen)
        found += [Listed(r, *facts[r.id], decided[r.id]) for r in batch if r.id in facts]  # type: ignore[call-arg]
    return found


def ranked(
    connection: Connection, filters: Filters, owner: str | None, cursor: str | None, limit: int, backwards: bool = False
) -> list[Listed]:
    """The most suspicious exhibits after a cursor or, `backwards`, the nearest before it."""
    query = select(jobs.c.id).where(CURRENT, *_conditions(connection, filters, owner))
    if cursor:
        rank, _, id = cursor.partition("_")
        job = connection.scalar(select(func.max(jobs.c.id)).join(exhibits).where(exhibits.c.public_id == id))
        place, position = tuple_(jobs.c.rank, jobs.c.id), (float(rank), job or 2**62)
        query = query.where(place > position if backwards else place < position)
    order = [jobs.c.rank, jobs.c.id] if backwards else [jobs.c.rank.desc(), jobs.c.id.desc()]
    ids = connection.scalars(query.order_by(*order).limit(limit)).all()
    return listed(connection, JOBS.where(jobs.c.id.in_(ids)).order_by(*order))


def page(
    connection: Connection, filters: Filters, owner: str | None, cursor: str | None, limit: int
) -> tuple[list[Listed], str | None]:
    """A page of the ranking, and the cursor for the next if there is one."""
    found = ranked(connection, filters, owner, cursor, limit + 1)
    return found[:limit], found[limit - 1].cursor if len(found) > limit else None


def open_jobs(connection: Connection, owner: str | None) -> int:
    """How many files are waiting or being screened."""
    query = select(func.sum(cases.c.open_jobs)).where(text("open_jobs > 0"), *owned_by(owner))
    return connection.scalar(query) or 0


def tally(connection: Connection, case_id: int) -> dict[str, int]:
    """Counts a case's exhibits by verdict, or by state where there is none."""
    outcome = func.coalesce(jobs.c.verdict, jobs.c.state)
    query = select(outcome, func.count()).where(jobs.c.case_id == case_id, CURRENT).group_by(outcome)
    return dict(connection.execute(query).all())


def _conditions(connection: Connection, filters: Filters, owner: str | None) -> list[ColumnElement[bool]]:
    where = [
        jobs.c[name] == value for name in ("verdict", "state", "kind", "family") if (value := getattr(filters, name))
    ]
    if filters.case:
        where.append(jobs.c.case_id == find_case(connection, filters.case, owner).id)
    elif owner is not None:
        where.append(jobs.c.case_id.in_(select(cases.c.id).where(cases.c.owner == owner)))
    if filters.review:
        where.append(_reviewed(connection, filters.review))
    if filters.q and filters.q.strip():
        where.append(_search(connection, filters.q.strip()))
    return where


def _few(connection: Connection, ids: Select[Any] | CompoundSelect[Any]) -> Sequence[int] | None:
    found = connection.scalars(ids.limit(_FEW)).all()
    return found if len(found) < _FEW else None


def _reviewed(connection: Connection, decision: str) -> ColumnElement[bool]:
    standing = select(reviews_table.c.job_id).where(text("standing"))
    its_own = reviews_table.c.job_id == jobs.c.id
    if decision == "none":
        return ~standing.where(its_own).exists()
    standing = standing.where(reviews_table.c.decision == decision)
    few = _few(connection, standing)
    return standing.where(its_own).exists() if few is None else jobs.c.id.in_(few)


def _search(connection: Connection, words: str) -> ColumnElement[bool]:
    if re.fullmatch(PUBLIC_ID * 2, words.lower()):
        return jobs.c.exhibit_id.in_(select(exhibits.c.id).where(exhibits.c.sha256 == words.lower()))
    by_name, by_case = _holds(connection, exhibits.c.name, words), _holds(connection, cases.c.reference, words)
    if re.fullmatch(PUBLIC_ID, words):
        by_name, by_case = by_name | (exhibits.c.public_id == words), by_case | (cases.c.public_id == words)
    # Cases are fewer, so they are searched first, and may spare the search of every name.
    if (case_ids := _few(connection, select(cases.c.id).where(by_case))) is not None:
        named = select(exhibits.c.id)
        matches = union_all(named.where(exhibits.c.case_id.in_(case_ids)), named.where(by_name))
        if (few := _few(connection, matches)) is not None:
            return jobs.c.exhibit_id.in_(few)
    its_own = (exhibits.c.id == jobs.c.exhibit_id, cases.c.id == exhibits.c.case_id)
    # A scalar subquery is asked of each job in turn. PostgreSQL would turn EXISTS into a join of every row.
    return select(by_name | by_case).where(*its_own).scalar_subquery()


def _holds(connection: Connection, column: ColumnElement[str], words: str) -> ColumnElement[bool]:
    # SQLite's LIKE folds case by itself, at half the cost.
    holds = column.icontains if connection.dialect.name == "postgresql" else column.contains
    # A database may fold ASCII only, so other alphabets are looked for as they are usually written.
    spellings = {words} if words.isascii() else {words, words.lower(), words.upper(), words.title()}
    return or_(*(holds(spelling, autoescape=True) for spelling in spellings))
