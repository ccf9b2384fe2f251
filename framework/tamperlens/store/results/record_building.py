"""Turns the rows of jobs into records."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from tamperlens.api.records import ExhibitRecord, FindingRecord, LinkRecord, PageRecord, RelatedRecord, ResultRecord
from tamperlens.api.result import Box, verdict_of
from tamperlens.config.facts_step import FACTS_STEP
from tamperlens.config.registry import ROUTING
from tamperlens.screening.judging import gaps, verdicts
from tamperlens.screening.judging.evidence import Screening, StepOutcome
from tamperlens.screening.judging.verdicts import Outcome
from tamperlens.store.links import comparisons, containers
from tamperlens.store.links.comparisons import StoredLink
from tamperlens.store.results import rulings
from tamperlens.store.schema.jobs import steps
from tamperlens.store.schema.policy import alarms
from tamperlens.store.schema.results import results

_HANDED_IN_LATER = {
    "identical": "The same file was handed in again later.",
    "copy": "A file that was handed in later shows the same picture.",
    "altered": "A file that was handed in later shows the same picture, but differs here.",
}


def build(connection: Connection, rows: Sequence[Row[Any]]) -> list[ExhibitRecord]:
    """The records of a few hundred rows of `reading.JOBS`."""
    steps_of: dict[int, list[Row[Any]]] = defaultdict(list)
    ended = select(steps, results).outerjoin(results).where(steps.c.state != "queued")
    for step in connection.execute(ended.where(steps.c.job_id.in_([row.id for row in rows]))):
        steps_of[step.job_id].append(step)
    exhibit_ids = [row.exhibit_id for row in rows]
    keys = [step.key for found in steps_of.values() for step in found if step.findings]
    raised = defaultdict(set)
    if flagged := [row.id for row in rows if row.verdict == "suspicious"]:
        for job, analyzer, cue in connection.execute(select(alarms).where(alarms.c.job_id.in_(flagged))):
            raised[job].add((analyzer, cue))
    builder = _Builder(
        comparisons.links_to_earlier(connection, keys) if keys else {},
        comparisons.links_from_later(connection, exhibit_ids),
        containers.outcomes(connection, exhibit_ids),
        raised,
    )
    return [builder.exhibit(row, steps_of[row.id]) for row in rows]


@dataclass(frozen=True)
class _Builder:
    to_earlier: Mapping[tuple[str, int], StoredLink]
    from_later: Mapping[int, list[tuple[str, StoredLink]]]
    attachments: Mapping[int, Mapping[int, Outcome]]
    alarms: Mapping[int, set[tuple[str, str]]]

    def exhibit(self, job: Row[Any], ended: list[Row[Any]]) -> ExhibitRecord:
        routes = next((step.pages for step in ended if step.name == ROUTING), None) or []
        shown = (step for step in ended if step.name != ROUTING and (step.name != FACTS_STEP or not step.key))
        analyses = sorted(shown, key=lambda s: (not s.deciding, s.name))
        later = self.from_later.get(job.exhibit_id, [])
        found = [self._result(step, [link for name, link in later if name == step.name]) for step in analyses]
        found = rulings.applied(found, self.alarms.get(job.id, set()), job.ruling or {}, job.verdict)
        linked: list[LinkRecord | StoredLink] = [f.link for result in found for f in result.findings if f.link]
        related: dict[str, RelatedRecord] = {}
        for link in (*linked, *(link for _, link in later)):
            if link.id not in related or link.relation == "altered":
                related[link.id] = RelatedRecord(link.id, link.case, link.file, link.relation)
        main = [route for route in routes if route["part"] == 0]
        unchecked, unchecked_pages = self._gaps(job, routes, analyses)
        return ExhibitRecord(
            file=job.name,
            sha256=job.sha256,
            kind=job.kind,
            family=job.family,
            verdict=job.verdict,
            score=job.score,
            error=job.error,
            maps=[],
            results=found,
            pages=[PageRecord(r["page"], r["size"][0], r["size"][1], r["kind"], r["family"]) for r in main],
            state=job.state,
            case=job.reference,
            id=job.public_id,
            job=job.id,
            unchecked=unchecked,
            unchecked_pages=sorted(unchecked_pages),
            rarity=job.rarity,
            rules=(job.ruling or {}).get("rules", []),
            related=list(related.values()),
            container=job.container,
        )

    def _gaps(self, job: Row[Any], routes: list[Any], analyses: list[Row[Any]]) -> tuple[list[str], set[int]]:
        if job.verdict in (None, "no_traces"):
            return [], set()
        deciding = [StepOutcome(step.name, step.clears_pages, step.pages) for step in analyses if step.deciding]
        sentences, pages = gaps.gaps(Screening(routes, deciding))
        inside = verdicts.attachment_gaps(self.attachments.get(job.exhibit_id, {}).values())
        return [*sentences, *(job.ruling or {}).get("asked", ()), *inside], pages

    def _result(self, step: Row[Any], later: Sequence[StoredLink]) -> ResultRecord:
        if step.state == "failed":
            return ResultRecord(step.name, step.deciding, error=step.error)
        findings = [
            _finding(step.name, found, self.to_earlier.get((step.key, n))) for n, found in enumerate(step.findings)
        ]
        verdict = verdict_of(step.score)
        missed = (page.get("unchecked") or (page["score"] is None and page["part"] == 0) for page in step.pages)
        if verdict == "no_traces" and any(missed):
            verdict = "inconclusive"
        findings += [_later_finding(link) for link in later]
        made_by = step.name, step.deciding, step.version, step.model
        return ResultRecord(*made_by, verdict, step.score, findings, step.settings, key=step.key)


def _finding(analyzer: str, found: dict[str, Any], link: StoredLink | None) -> FindingRecord:
    other_box = link.places["earlier"]["box"] if link else found.get("other_box")
    said: dict[str, Any] = found | {"box": _box(found["box"]), "other_box": _box(other_box)}
    # Results from before revision 0007 lack the mark, and all that `reuse` then found was linked.
    if said.pop("linked", analyzer == "reuse" and not found["note"]) and link is None:
        said["summary"] += " That file has since been erased."
    return FindingRecord(**said, link=_link(link, "later", "earlier") if link else None)


def _later_finding(link: StoredLink) -> FindingRecord:
    """A later exhibit's finding as the earlier one shows it. It is a note, since that one's verdict came first."""
    here, there = link.places["earlier"], link.places["later"]
    summary, linked = _HANDED_IN_LATER[link.relation], _link(link, "earlier", "later")
    return FindingRecord(summary, here["page"], _box(here["box"]), link.relation, True, {}, _box(there["box"]), linked)


def _link(link: StoredLink, here: str, there: str) -> LinkRecord:
    other = link.id, link.case, link.file, link.relation
    return LinkRecord(*other, link.places[there]["page"], link.places[here]["transform"])


def _box(stored: list[int] | None) -> Box | None:
    return None if stored is None else (stored[0], stored[1], stored[2], stored[3])
