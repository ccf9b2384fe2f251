"""Indexes the fingerprints that a sandbox computed, and looks up the candidates for each comparing step.

Fingerprints are committed before the look-up. Of two copies that are screened at the same moment, at least one
therefore finds the other. If that is the earlier one, the later one is screened again.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tamperlens.config.hashing import digest
from tamperlens.config.registry import installed
from tamperlens.screening.outcomes import Done, IndexedPicture, Outcomes
from tamperlens.screening.work_orders import Comparison, Neighbour
from tamperlens.store.db.database import Store
from tamperlens.store.jobs import leases
from tamperlens.store.jobs.job_state import Job
from tamperlens.store.links import comparisons, fingerprints, scope


def plan_comparisons(
    store: Store, jobs: Sequence[Job], outcomes: Mapping[int, Outcomes], versions: Mapping[str, str]
) -> list[Comparison]:
    """The comparisons that these jobs need. A stored result for the very same candidates goes into `outcomes`.

    Args:
        versions: The version of each comparing analyzer.
    """
    steps = [
        (job, name, done)
        for job in jobs
        for name in versions
        if isinstance(done := outcomes.get(job.id, {}).get(name), Done) and done.fingerprints
    ]
    if not steps:
        return []
    indexes = {name: installed().analyzer(name).fingerprint_version or v for name, v in versions.items()}
    with store.write() as connection:
        held = {job.id for job in leases.still_held(connection, jobs)}
        steps = [step for step in steps if step[0].id in held]
        scopes = {case_id: scope.of_case(connection, case_id) for case_id in {job.case_id for job, _, _ in steps}}
        for job, name, done in steps:
            fingerprints.add(connection, scopes[job.case_id], job.exhibit_id, name, indexes[name], done.fingerprints)
    planned, indexed = [], {job.exhibit_id for job, _, _ in steps}
    with store.read() as connection:
        for job, name, done in steps:
            search = connection, scopes[job.case_id], job.exhibit_id, name, indexes[name], done.fingerprints
            earlier, later = _neighbours(*search), [list[Neighbour]() for _ in done.fingerprints]
            # After one finished comparison, every later exhibit has met this one, in one direction or the other.
            if not (job.known and comparisons.has_compared(connection, job.exhibit_id, name, versions[name])):
                later = _neighbours(*search, later=True, leaving_out=indexed)
            key = (
                digest(done.key, [[other.identity for other in found] for found in earlier])
                if any(earlier)
                else done.key
            )
            if key in job.known and not any(later):
                outcomes[job.id][name] = Done(key, job.known[key], extracts=done.extracts)
            elif any(earlier) or any(later):
                planned.append(Comparison(job.id, name, key, earlier, later))
    return planned


def _neighbours(
    connection: Any,
    within: str,
    exhibit_id: int,
    analyzer: str,
    version: str,
    pictures: Sequence[IndexedPicture],
    later: bool = False,
    leaving_out: Collection[int] = (),
) -> list[list[Neighbour]]:
    """For each picture, the closest among a scope's earlier exhibits, or among the `later` ones."""
    found = [
        fingerprints.nearest(connection, within, exhibit_id, analyzer, version, picture.fingerprint, later=later)
        for picture in pictures
    ]
    ids = {id for nearest in found for id, _ in nearest}.difference(leaving_out)
    facts = comparisons.facts_beside(connection, exhibit_id, ids) if ids else {}
    return [[Neighbour(picture=picture, **facts[id]) for id, picture in nearest if id in facts] for nearest in found]
