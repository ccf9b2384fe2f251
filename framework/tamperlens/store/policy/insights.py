"""What reviewers made of each cue's alarms."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select

from tamperlens.api.result import SUSPICIOUS_FROM
from tamperlens.store.policy import versions
from tamperlens.store.results import facts
from tamperlens.store.results.case_findings import OF_RESULT
from tamperlens.store.results.reading import CURRENT
from tamperlens.store.reviews.case_decisions import STANDING
from tamperlens.store.schema.case_results import case_findings, case_places, case_results
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.policy import alarms
from tamperlens.store.schema.reviews import case_reviews, reviews

Unit = Literal["file", "case"]


@dataclass(frozen=True)
class Insight:
    """A cue's `alarms`, and how many of those stand `confirmed` or `dismissed`. They count files, or else cases.

    `silenced` counts those that a rule has made notes, which are no alarms any more. Reviewers had confirmed
    `silenced_confirmed` of them, so any of those speaks against the rule. `issuer` is null unless it was asked for
    and is known.
    """

    analyzer: str
    cue: str | None
    issuer: str | None
    unit: Unit
    alarms: int
    confirmed: int
    dismissed: int
    silenced: int
    silenced_confirmed: int


class _Alarm(NamedTuple):
    """`subject` is the id of the job or the case, and `job` and `family` are those of the file that it is about."""

    unit: Unit
    silenced: bool
    analyzer: str
    cue: str | None
    subject: int
    decision: str | None
    job: int | None
    family: str | None


def by_cue(connection: Connection, by_issuer: bool = False) -> list[Insight]:
    """A line for each cue that has an alarm or a silenced one, those with the most first."""
    found = [*_of_files(connection), *_of_cases(connection)]
    said = facts.texts(connection, sorted({alarm.job for alarm in found if alarm.job})) if by_issuer else {}
    spellings: dict[str, str] = {}
    subjects: dict[tuple[str, str | None, str | None, Unit], dict[int, _Alarm]] = defaultdict(dict)
    for alarm in found:
        issuer = next(iter(said.get(alarm.job or 0, {}).get("issuer", ())), alarm.family) if by_issuer else None
        issuer = issuer and spellings.setdefault(issuer.casefold(), issuer)
        known = subjects[alarm.analyzer, alarm.cue or None, issuer, alarm.unit]
        if not alarm.silenced or alarm.subject not in known:  # A case may have several findings of one cue.
            known[alarm.subject] = alarm
    lines = []
    for key, each in subjects.items():
        standing, silenced = (Counter(a.decision for a in each.values() if a.silenced == it) for it in (False, True))
        decided = standing["confirmed"], standing["dismissed"]
        lines.append(Insight(*key, standing.total(), *decided, silenced.total(), silenced["confirmed"]))
    return sorted(lines, key=lambda it: (-it.alarms, -it.silenced, it.analyzer, it.cue or "", it.issuer or ""))


def _of_files(connection: Connection) -> Iterator[_Alarm]:
    decided = jobs.outerjoin(reviews, (reviews.c.job_id == jobs.c.id) & reviews.c.standing)
    files = select(jobs.c.id, reviews.c.decision, jobs.c.family).select_from(decided).where(CURRENT)
    query = files.add_columns(*alarms.c["analyzer", "cue"]).join(alarms, alarms.c.job_id == jobs.c.id)
    for job, decision, family, analyzer, cue in connection.execute(query):
        yield _Alarm("file", False, analyzer, cue, job, decision, job, family)
    if silencing := {rule.name for rule in versions.in_force(connection).rules if rule.then == "note"}:
        query = files.add_columns(jobs.c.ruling).where(jobs.c.ruling.is_not(None))
        for job, decision, family, ruling in connection.execute(query):
            for analyzer, cue, rule in ruling.get("ruled", ()):
                if rule in silencing:
                    yield _Alarm("file", True, analyzer, cue, job, decision, job, family)


def _of_cases(connection: Connection) -> Iterator[_Alarm]:
    """A case's finding is about the first file that it cites."""
    finding, accuses = case_findings.c, case_findings.c.score >= SUSPICIOUS_FROM
    then = func.coalesce(finding.then, "")
    query = (
        select(then == "note", *finding["analyzer", "cue", "case_id"], case_reviews.c.decision, *jobs.c["id", "family"])
        .join_from(case_findings, case_results, OF_RESULT)
        .join(cases, cases.c.id == finding.case_id)
        .outerjoin(case_reviews, (case_reviews.c.case_id == cases.c.id) & STANDING)
        .outerjoin(case_places, (case_places.c.finding_id == finding.id) & (case_places.c.position == 0))
        .outerjoin(jobs, (jobs.c.exhibit_id == case_places.c.exhibit_id) & jobs.c.is_current)
        .where(case_results.c.deciding, (then == "alarm") | (accuses & (then != "ask")))
    )
    return (_Alarm._make(("case", *row)) for row in connection.execute(query))
