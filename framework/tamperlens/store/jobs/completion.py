"""Writes what came of leased jobs: results, steps, verdicts, and all that follows from them, in one transaction."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from tamperlens.screening.judging.policy import Policy
from tamperlens.screening.outcomes import CaseDone, Done, Outcomes
from tamperlens.store.db.database import insert
from tamperlens.store.jobs import case_jobs, case_state, current_job, job_control, leases
from tamperlens.store.jobs.job_state import CaseJob, Job, Step
from tamperlens.store.links import case_keys, comparisons
from tamperlens.store.policy import file_verdicts, versions
from tamperlens.store.results import case_findings
from tamperlens.store.reviews import decisions
from tamperlens.store.schema.cases import attachments
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import jobs, steps
from tamperlens.store.schema.results import extracts, facts, features, maps, results

_JOB = jobs.update().where(jobs.c.id == bindparam("job"))
_RELEASE = _JOB.values(lease=None, lease_until=None)
_REQUEUE = _RELEASE.values(ready_at=now() + bindparam("pause"))
_FINISH = _RELEASE.values(finished_at=now())


def settle(connection: Connection, advanced: Sequence[Job], outcomes: Mapping[int, Outcomes]) -> list[Job]:
    """Writes jobs as they now stand, with their new results, and gives up their leases.

    Returns those that were written, and the jobs that this opened for cases' steps. A job whose lease has passed to
    another, or was cancelled, is left alone.
    """
    everything = leases.still_held(connection, advanced)
    held = [job for job in everything if not isinstance(job, CaseJob)]
    changed = _settle_cases(connection, [job for job in everything if isinstance(job, CaseJob)], outcomes)
    done = [(job, step) for job in held for step in outcomes.get(job.id, {}).values() if isinstance(step, Done)]
    _store_results(connection, [step for _, step in done])
    if rows := [row | {"result_key": job.routing_key} for job, step in done for row in step.extracts]:
        connection.execute(insert(connection, extracts).on_conflict_do_nothing(), rows)
    _store_steps(connection, [_step_row(job, step) for job in held for step in job.steps.values()])
    if going_on := [_job_row(job) | {"pause": job.pause} for job in everything if job.next_step is not None]:
        connection.execute(_REQUEUE, going_on)
    ended = [job for job in held if job.next_step is None]
    if ended:
        _finish(connection, ended)
    for job, step in done:
        if step.later_matches:
            job_control.compare_again(
                connection, comparisons.not_linked_to(connection, job.exhibit_id, step.later_matches)
            )
    changed.update(job.case_id for job in ended)
    closed = [job.case_id for job in everything if job.next_step is None]
    return [*everything, *case_state.count_jobs(connection, ended=closed, changed=changed)]


def _settle_cases(connection: Connection, held: Sequence[CaseJob], outcomes: Mapping[int, Outcomes]) -> set[int]:
    """Writes what case analyzers found, and gives the cases that need their step again."""
    done = [
        (job, name, step)
        for job in held
        for name, step in outcomes.get(job.id, {}).items()
        if isinstance(step, CaseDone)
    ]
    present = case_findings.lock_cited(connection, (step for _, _, step in done))
    for job, name, step in done:
        case_findings.store(connection, job.case_id, job.steps[name].spec, step, present)
        case_keys.mark_followed_up(connection, job.case_id, name)
        connection.execute(steps.delete().where(steps.c.job_id == job.id, steps.c.name == name))
    _store_steps(connection, [_step_row(j, step) for j in held for step in j.steps.values() if step.state != "done"])
    for job in held:
        if job.columns()["state"] == "done":
            case_jobs.forget(connection, job.case_id)
        elif job.next_step is None:
            connection.execute(_FINISH, _job_row(job))
    return {job.case_id for job in held if job.overtaken}.union(*(step.later_cases for _, _, step in done))


def _store_steps(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        upsert = insert(connection, steps)
        changing = {name: upsert.excluded[name] for name in ("state", "attempts", "error", "result_key")}
        connection.execute(upsert.on_conflict_do_update(index_elements=["job_id", "name"], set_=changing), rows)


def _finish(connection: Connection, ended: Sequence[Job]) -> None:
    policy = versions.in_force(connection)
    judged = file_verdicts.judge(connection, {job.id: job.exhibit_id for job in ended}, policy)
    connection.execute(_FINISH, [_job_row(job) | file_verdicts.columns(judged.get(job.id)) for job in ended])
    file_verdicts.add_alarms(connection, judged)
    for job in ended:
        job.verdict = judged[job.id].verdict if job.id in judged else None
        if not job.is_current:
            current_job.consider(connection, job.id)
    _update_containers(connection, {job.container_id for job in ended if job.container_id}, policy)


def _update_containers(connection: Connection, container_ids: Collection[int], policy: Policy) -> None:
    """Carries attachments' new verdicts to their containers, and on to the containers around those."""
    if not container_ids:
        return
    # The lock makes two attachments that end at the same moment take turns, so the second sees the first's verdict.
    query = select(*jobs.c["id", "exhibit_id", "is_current", "verdict"]).where(jobs.c.exhibit_id.in_(container_ids))
    rows = connection.execute(query.order_by(jobs.c.id).with_for_update(key_share=True)).all()
    standing = {row.id: row.exhibit_id for row in rows if row.is_current and row.verdict}
    file_verdicts.replace(connection, file_verdicts.judge(connection, standing, policy))
    decisions.withdraw_outdated(connection, list(standing))
    around = select(attachments.c.container_id).where(attachments.c.exhibit_id.in_(standing.values()))
    _update_containers(connection, set(connection.scalars(around)), policy)


def _store_results(connection: Connection, outcomes: Sequence[Done]) -> None:
    # In key order, so that two workers with the same files cannot deadlock.
    new = dict(sorted({done.key: done for done in outcomes if done.row}.items()))
    if not new:
        return
    statement = insert(connection, results).on_conflict_do_nothing().returning(results.c.key)
    added = [new[key] for key in connection.scalars(statement, [done.row for done in new.values() if done.row])]
    if rows := [row for done in added for row in done.maps]:
        connection.execute(maps.insert(), rows)
    if rows := [row for done in added for row in done.features]:
        connection.execute(features.insert(), rows)
    if rows := [done.facts for done in added if done.facts]:
        connection.execute(facts.insert(), rows)
    if rows := [row for done in added for row in done.links]:
        comparisons.add_links(connection, rows)


def _step_row(job: Job, step: Step) -> dict[str, Any]:
    changing = {"state": step.state, "attempts": step.attempts, "error": step.error, "result_key": step.result_key}
    return {"job_id": job.id, **step.spec._asdict(), **changing}


def _job_row(job: Job) -> dict[str, Any]:
    flags = {"isolated": job.isolated, "unreadable": job.unreadable}
    return {"job": job.id, "next_step": job.next_step, **flags, **job.columns()}
