"""The worklist of cases: the suspicious first and the cleared last, and within each verdict the newest first."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict
from sqlalchemy import ColumnElement, Connection, select

from tamperlens.api.result import Verdict
from tamperlens.store.cases import case_list, overview, search
from tamperlens.store.cases.case_list import PUBLIC_ID, Case, Text
from tamperlens.store.reviews import case_decisions, decisions
from tamperlens.store.reviews.decisions import Decision, Review
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.reviews import case_reviews

_ORDER = ("suspicious", "inconclusive", None, "no_traces")
CURSOR = rf"^[0-3]_{PUBLIC_ID}$"


class Filters(BaseModel):
    """Which cases to list. `q` holds words from the reference or the party, or an id."""

    model_config = ConfigDict(extra="forbid")

    q: Text = None
    verdict: Verdict | None = None
    review: Literal["none"] | Decision | None = None


@dataclass(frozen=True)
class ListedCase:
    """A case, with the count of its files by outcome, the decision that stands on it, and its first own finding."""

    case: Case
    tally: dict[str, int]
    review: Review | None
    finding: str | None


def cursor_of(case: Case) -> str:
    return f"{_ORDER.index(case.verdict)}_{case.public_id}"


def page(
    connection: Connection, filters: Filters, owner: str | None, cursor: str | None, limit: int
) -> tuple[list[ListedCase], str | None]:
    """The cases after a cursor, and the cursor for the next page if there is one."""
    found = _after(connection, filters, owner, cursor, limit + 1)
    ids = [case.id for case in found[:limit]]
    tallies, standing = case_list.tallies(connection, ids), case_decisions.standing(connection, ids)
    findings = overview.first_findings(connection, ids)
    rows = [ListedCase(case, tallies[case.id], standing.get(case.id), findings.get(case.id)) for case in found[:limit]]
    return rows, cursor_of(found[limit - 1]) if len(found) > limit else None


def following(connection: Connection, filters: Filters, owner: str | None, cursor: str) -> Case | None:
    """The next case that has a verdict. A list of undecided cases goes on from its top, so that none is left out."""
    starts = [cursor, None] if filters.review == decisions.NO_DECISION else [cursor]
    ended = cases.c.verdict.is_not(None)
    return next((case for start in starts for case in _after(connection, filters, owner, start, 1, ended)), None)


def _after(
    connection: Connection,
    filters: Filters,
    owner: str | None,
    cursor: str | None,
    limit: int,
    *also: ColumnElement[bool],
) -> list[Case]:
    first, _, public_id = (cursor or "0_").partition("_")
    where = [*case_list.owned_by(owner), *_conditions(connection, filters), *also]
    # If the cursor's case has been erased, the cases of its verdict are listed from their top.
    last = connection.scalar(select(cases.c.id).where(cases.c.public_id == public_id, *case_list.owned_by(owner)))
    later = [cases.c.id < last] if last else []
    found: list[Case] = []
    for verdict in _ORDER[int(first) :]:
        if len(found) < limit and filters.verdict in (None, verdict):
            found += case_list.newest_where(
                connection, [cases.c.verdict == verdict, *where, *later], limit - len(found)
            )
        later = []
    return found


def _conditions(connection: Connection, filters: Filters) -> list[ColumnElement[bool]]:
    where = [search.fits_case(connection, word) for word in (filters.q or "").split()]
    decided = select(case_reviews.c.id).where(case_reviews.c.case_id == cases.c.id, case_decisions.STANDING)
    if filters.review == decisions.NO_DECISION:
        where.append(~decided.exists())
    elif filters.review:
        where.append(decided.where(case_reviews.c.decision == filters.review).exists())
    return where
