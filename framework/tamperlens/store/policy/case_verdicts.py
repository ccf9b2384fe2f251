"""Gives cases their verdicts, from their files' and from what the case analyzers have stored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, bindparam, select, text

from tamperlens.screening.judging.cases import CaseJudgement, Found, judge_case
from tamperlens.screening.judging.gaps import failure_sentence
from tamperlens.screening.judging.policy import Policy
from tamperlens.screening.judging.verdicts import Outcome
from tamperlens.store.db.database import chunks
from tamperlens.store.results import facts
from tamperlens.store.results.case_findings import OF_RESULT
from tamperlens.store.results.reading import CURRENT
from tamperlens.store.schema.case_results import case_findings, case_places, case_results
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.common import Id
from tamperlens.store.schema.jobs import jobs, steps

_NOT_JUDGED = (
    "The files were not held against each other, since the screening was cancelled. "
    "There is nothing to ask the sender for: resume the case."
)
_IDS = bindparam("ids", type_=Id, expanding=True)
_FILES = select(*jobs.c["case_id", "exhibit_id", "verdict", "score", "rarity"]).where(jobs.c.case_id.in_(_IDS), CURRENT)
_GAPS = select(*case_results.c["case_id", "unchecked"]).where(case_results.c.case_id.in_(_IDS), case_results.c.deciding)
_FINDINGS = (
    select(*case_findings.c["case_id", "id", "analyzer", "cue", "score"])
    .join_from(case_findings, case_results, OF_RESULT)
    .where(case_findings.c.case_id.in_(_IDS), case_results.c.deciding, ~case_findings.c.agrees)
)
_UNFINISHED = (
    select(jobs.c.case_id, *steps.c["name", "state"])
    .join_from(jobs, steps)
    .where(jobs.c.case_id.in_(_IDS), text("jobs.exhibit_id IS NULL"), steps.c.deciding)
    .order_by(steps.c.name)
)
_STALE = select(cases.c.id).where(cases.c.id.in_(_IDS), cases.c.stale)


def judge(
    connection: Connection, case_ids: Sequence[int], policy: Policy, instead: Mapping[int, Outcome] | None = None
) -> dict[int, CaseJudgement]:
    """The judgement of each of a few hundred cases that have no open job.

    Args:
        instead: Outcomes to take in place of the stored ones, by exhibit.
    """
    ids, instead = {"ids": case_ids}, instead or {}
    files: dict[int, list[Outcome]] = defaultdict(list)
    for case, exhibit, *outcome in connection.execute(_FILES, ids):
        files[case].append(instead.get(exhibit) or Outcome("", *outcome))
    gaps: dict[int, list[str]] = defaultdict(list)
    for case, sentences in connection.execute(_GAPS.order_by(case_results.c.analyzer), ids):
        gaps[case] += sentences
    for case, name, state in connection.execute(_UNFINISHED, ids):
        gaps[case].append(failure_sentence(name) if state == "failed" else _NOT_JUDGED)
    for case in connection.scalars(_STALE, ids):
        gaps[case].append(_NOT_JUDGED)
    rows = connection.execute(_FINDINGS, ids).all()
    cited = _cited_facts(connection, [row.id for row in rows], policy) if policy.rules else {}
    findings: dict[int, list[Found]] = defaultdict(list)
    for case, id, analyzer, cue, score in rows:
        findings[case].append(Found(id, analyzer, cue, score, cited.get(id, ())))
    return {id: judge_case(files[id], findings[id], [*dict.fromkeys(gaps[id])], policy.rules) for id in case_ids}


def mark_findings(connection: Connection, judged: Mapping[int, CaseJudgement]) -> None:
    """Notes on each finding of these cases which rule changed it, if any."""
    marked = case_findings.c.case_id.in_(judged), case_findings.c.rule.is_not(None)
    connection.execute(case_findings.update().where(*marked).values(rule=None, then=None))
    ruled = [(id, rule) for judgement in judged.values() for id, rule in judgement.ruled.items()]
    if rows := [{"finding": id, "rule": rule.name, "then": rule.then} for id, rule in ruled]:
        connection.execute(case_findings.update().where(case_findings.c.id == bindparam("finding")), rows)


def _cited_facts(
    connection: Connection, finding_ids: Sequence[int], policy: Policy
) -> dict[int, list[dict[str, list[str]]]]:
    query = select(case_places.c.finding_id, *jobs.c["id", "kind", "family"]).select_from(
        case_places.join(case_findings)
    )
    own_file = (jobs.c.exhibit_id == case_places.c.exhibit_id) & (jobs.c.case_id == case_findings.c.case_id)
    query = query.join(jobs, own_file).where(CURRENT)
    rows = [
        row for some in chunks(finding_ids) for row in connection.execute(query.where(case_findings.c.id.in_(some)))
    ]
    said = facts.texts(connection, list({row.id for row in rows}), "transaction" in policy.conditions)
    found = defaultdict(list)
    for finding, job, kind, family in rows:
        found[finding].append(said.get(job, {}) | {"kind": [kind] * bool(kind), "family": [family] * bool(family)})
    return found
