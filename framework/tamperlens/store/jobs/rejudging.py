"""Judges the stored files and cases again under another policy, with no file screened again."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import Connection, Row, bindparam, select

from tamperlens.api.result import Verdict
from tamperlens.screening.judging import verdicts
from tamperlens.screening.judging.policy import Policy
from tamperlens.screening.judging.verdicts import Judgement, Outcome
from tamperlens.store.db.database import Store, chunks, serialise
from tamperlens.store.jobs import case_state
from tamperlens.store.links import containers
from tamperlens.store.policy import case_verdicts, file_verdicts, versions
from tamperlens.store.results.reading import CURRENT
from tamperlens.store.reviews import case_decisions, decisions
from tamperlens.store.schema.case_results import case_findings
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.reviews import reviews

_AT_ONCE = 500
_FILES = (
    select(*jobs.c["id", "exhibit_id", "case_id", "verdict", "score", "ruling"], *exhibits.c["public_id", "name"])
    .add_columns(cases.c.reference, reviews.c.decision)
    .join_from(jobs, exhibits)
    .join(cases, cases.c.id == jobs.c.case_id)
    .outerjoin(reviews, (reviews.c.job_id == jobs.c.id) & reviews.c.standing)
    .where(CURRENT, jobs.c.verdict.is_not(None))
    # An attachment is newer than its container, and must be judged before it.
    .order_by(jobs.c.exhibit_id.desc())
    .limit(_AT_ONCE)
)
_CASES = select(*cases.c["id", "public_id", "reference", "verdict", "score", "unchecked"]).where(cases.c.open_jobs == 0)


@dataclass(frozen=True)
class Change:
    """A verdict that another policy changes. `file` is None for a case, and `decision` is the reviewer's."""

    subject: Literal["file", "case"]
    id: str
    file: str | None
    case: str
    was: Verdict | None
    verdict: Verdict
    rules: list[str]
    decision: str | None


@dataclass
class _Progress:
    """The outcomes that differ from the stored ones, by exhibit, and the rules behind those, by case."""

    outcomes: dict[int, Outcome] = field(default_factory=dict)
    rules: dict[int, set[str]] = field(default_factory=dict)


def would_change(store: Store, policy: Policy) -> Iterator[Change]:
    """What this policy would change: the files, the newest first, and then the cases. It writes nothing."""
    return _changes(store, policy, writing=False)


def apply(store: Store) -> Iterator[Change]:
    """Brings the stored verdicts in line with the policy in force. If that is cut short, it can be repeated."""
    with store.read() as connection:
        policy = versions.in_force(connection)
    return _changes(store, policy, writing=True)


def _changes(store: Store, policy: Policy, writing: bool) -> Iterator[Change]:
    progress, query = _Progress(), _FILES
    while True:
        with store.read() as connection:
            rows = connection.execute(query).all()
            differing = _judge_files(connection, rows, policy, progress)
        if not rows:
            break
        if differing and writing:
            _write_files(store, [row for row, _ in differing])
        for row, new in differing:
            if new.verdict != row.verdict:
                named = row.public_id, row.name, row.reference, row.verdict, new.verdict
                yield Change("file", *named, _names(row.ruling, new), row.decision)
        query = _FILES.where(jobs.c.exhibit_id < rows[-1].exhibit_id)
    with store.read() as connection:
        with_findings = connection.scalars(select(case_findings.c.case_id).where(~case_findings.c.agrees).distinct())
        # An earlier run may have been cut short between a case's files and the case.
        ruled = connection.scalars(select(jobs.c.case_id).where(CURRENT, jobs.c.ruling.is_not(None)).distinct())
        case_ids = sorted({*progress.rules, *with_findings, *ruled})
    for some in chunks(case_ids, 100):
        with store.write() if writing else store.read() as connection:
            changes = _judge_cases(connection, some, policy, progress, writing)
        yield from changes


def _judge_files(
    connection: Connection, rows: Sequence[Row[Any]], policy: Policy, progress: _Progress
) -> list[tuple[Row[Any], Judgement]]:
    """Those whose judgement is not the stored one. A verdict in which no policy has a say stands, whoever made it."""
    screenings = file_verdicts.screenings(connection, [row.id for row in rows], policy.conditions)
    attached = containers.outcomes(connection, [row.exhibit_id for row in rows])
    differing = []
    for row in (row for row in rows if row.id in screenings):
        inside = [progress.outcomes.get(id, stored) for id, stored in attached[row.exhibit_id].items()]
        new = verdicts.with_attachments(verdicts.judge(screenings[row.id], policy), inside)
        is_affected = new.ruling or row.ruling or inside
        if is_affected and (new.verdict, new.score, new.ruling) != (row.verdict, row.score, row.ruling):
            differing.append((row, new))
            progress.outcomes[row.exhibit_id] = Outcome(row.name, new.verdict, new.score, new.rarity)
            progress.rules.setdefault(row.case_id, set()).update(_names(row.ruling, new))
    return differing


def _write_files(store: Store, rows: Sequence[Row[Any]]) -> None:
    """Judges again under the lock. A decision stands unless its file has now become suspicious."""
    with store.write() as connection:
        serialise(connection)
        query = select(*jobs.c["id", "exhibit_id", "verdict"]).where(jobs.c.id.in_([row.id for row in rows]), CURRENT)
        held = connection.execute(query.order_by(jobs.c.id).with_for_update(key_share=True)).all()
        policy, was = versions.in_force(connection), {job.id: job.verdict for job in held}
        inside = containers.outcomes(connection, [job.exhibit_id for job in held])
        plain = {job.id: job.exhibit_id for job in held if not inside[job.exhibit_id]}
        holding = sorted((job for job in held if job.id not in plain), key=lambda job: -job.exhibit_id)
        for group in (plain, *({job.id: job.exhibit_id} for job in holding)):
            judged = file_verdicts.judge(connection, group, policy)
            file_verdicts.replace(connection, judged)
            worse = [id for id, new in judged.items() if new.verdict == "suspicious" != was[id]]
            decisions.withdraw_outdated(connection, worse)
            if kept := [{"job": id, "verdict": new.verdict} for id, new in judged.items() if id not in worse]:
                standing = reviews.c.job_id == bindparam("job"), reviews.c.standing
                connection.execute(reviews.update().where(*standing).values(evidence=None), kept)


def _judge_cases(
    connection: Connection, case_ids: Sequence[int], policy: Policy, progress: _Progress, writing: bool
) -> list[Change]:
    query = _CASES.where(cases.c.id.in_(case_ids)).order_by(cases.c.id)
    rows = connection.execute(query.with_for_update(key_share=True) if writing else query).all()
    ids = [row.id for row in rows]
    judged = case_verdicts.judge(connection, ids, policy, None if writing else progress.outcomes)
    decided = case_decisions.standing(connection, ids)
    changed = [row for row in rows if judged[row.id].verdict != row.verdict]
    if writing and judged:
        same = [{"case": id, **case_state.columns(each)} for id, each in judged.items()]
        connection.execute(cases.update().where(cases.c.id == bindparam("case")), same)
        case_verdicts.mark_findings(connection, judged)
        case_state.conclude(connection, {row.id: judged[row.id] for row in changed})
    changes = []
    for row in changed:
        new, review = judged[row.id], decided.get(row.id)
        names = sorted({*progress.rules.get(row.id, ()), *(rule.name for rule in new.ruled.values())})
        decision = review.decision if review else None
        changes.append(Change("case", row.public_id, None, row.reference, row.verdict, new.verdict, names, decision))
    return changes


def _names(stored: Mapping[str, Any] | None, new: Judgement) -> list[str]:
    """The rules that now have a say, or else those that no longer do."""
    return list(new.rules or (stored or {}).get("rules", ()))
