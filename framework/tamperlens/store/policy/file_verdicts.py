"""Gives jobs their verdicts, from what their steps have stored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from tamperlens.config.registry import ROUTING
from tamperlens.screening.judging import verdicts
from tamperlens.screening.judging.evidence import Screening, StepOutcome
from tamperlens.screening.judging.policy import Policy
from tamperlens.screening.judging.verdicts import Judgement
from tamperlens.store.db.database import Store, pages
from tamperlens.store.links import containers
from tamperlens.store.results import facts
from tamperlens.store.results.reading import CURRENT
from tamperlens.store.schema.jobs import jobs, steps
from tamperlens.store.schema.policy import alarms
from tamperlens.store.schema.results import results
from tamperlens.store.schema.reviews import reviews

_STEPS = (
    select(*steps.c["job_id", "name", "clears_pages"], *results.c["pages", "findings", "version"])
    .outerjoin_from(steps, results)
    .where(steps.c.job_id.in_(bindparam("ids", expanding=True)), steps.c.deciding | (steps.c.name == ROUTING))
    .order_by(steps.c.job_id, steps.c.name)
)
_JOB = jobs.update().where(jobs.c.id == bindparam("job"))


def screenings(
    connection: Connection, job_ids: Sequence[int], conditions: Collection[str] = ()
) -> dict[int, Screening]:
    """Those of a few hundred ended jobs whose file was routed, with the facts that these conditions need."""
    routes, found = {}, defaultdict(list)
    for job, name, *outcome in connection.execute(_STEPS, {"ids": job_ids}):
        if name != ROUTING:
            found[job].append(StepOutcome(name, outcome[0], outcome[1], outcome[2] or (), outcome[3]))
        elif outcome[1] is not None:
            routes[job] = outcome[1]
    said = facts.texts(connection, job_ids, transactions="transaction" in conditions) if conditions else {}
    return {job: Screening(routes[job], found[job], said.get(job, {})) for job in routes}


def judge(connection: Connection, exhibits: Mapping[int, int], policy: Policy) -> dict[int, Judgement]:
    """The judgement of each of a few hundred ended jobs that has one. `exhibits` gives each job's exhibit."""
    found = screenings(connection, list(exhibits), policy.conditions)
    attached = containers.outcomes(connection, list(exhibits.values()))
    return {
        job: verdicts.with_attachments(verdicts.judge(screening, policy), list(attached[exhibits[job]].values()))
        for job, screening in found.items()
    }


def columns(judgement: Judgement | None) -> dict[str, Any]:
    """The columns of `jobs` that hold a judgement."""
    if judgement is None:
        return {"verdict": None, "score": None, "rank": -1.0, "rarity": None, "ruling": None}
    rank = -1.0 if judgement.score is None else judgement.score
    return {"verdict": judgement.verdict, "score": judgement.score, "rank": rank} | {
        "rarity": judgement.rarity,
        "ruling": judgement.ruling,
    }


def add_alarms(connection: Connection, judged: Mapping[int, Judgement]) -> None:
    rows = {(job, analyzer, cue or "") for job, each in judged.items() for analyzer, cue in each.alarms}
    if rows:
        connection.execute(alarms.insert(), [dict(zip(alarms.c.keys(), row, strict=True)) for row in sorted(rows)])


def replace(connection: Connection, judged: Mapping[int, Judgement]) -> None:
    """Gives finished jobs, which the caller has locked, other judgements."""
    if judged:
        connection.execute(_JOB, [{"job": job, **columns(judgement)} for job, judgement in judged.items()])
        connection.execute(alarms.delete().where(alarms.c.job_id.in_(judged)))
        add_alarms(connection, judged)


def honest_screenings(store: Store, conditions: Collection[str]) -> Iterator[Screening]:
    """Those of the files that a reviewer dismissed, or that were cleared and have no other decision."""
    decided = (reviews.c.job_id == jobs.c.id) & reviews.c.standing
    cleared = reviews.c.decision.is_(None) & (jobs.c.verdict == "no_traces")
    query = select(jobs.c.id).outerjoin(reviews, decided).where(CURRENT, cleared | (reviews.c.decision == "dismissed"))
    for rows in pages(store, query, jobs.c.id):
        with store.read() as connection:
            found = screenings(connection, [row.id for row in rows], conditions)
        yield from found.values()
