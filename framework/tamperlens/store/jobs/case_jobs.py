"""Opens the job that runs a case's analyzers, and gives it the case."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, select, text

from tamperlens.api.declared import Declared
from tamperlens.config.facts_step import FACTS_STEP
from tamperlens.config.plans import CASE_STEP, AnalyzerSpec, Plan
from tamperlens.config.registry import ROUTING
from tamperlens.screening.facts import StoredFacts
from tamperlens.screening.work_orders import CaseOrder, ScreenedFile
from tamperlens.store.db.database import chunks
from tamperlens.store.jobs import worker_registry
from tamperlens.store.jobs.job_state import CaseJob, Step
from tamperlens.store.links.scope import SCOPE
from tamperlens.store.results.reading import CURRENT
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs, plans, steps
from tamperlens.store.schema.results import extracts, facts, results

OF_A_CASE = text("jobs.exhibit_id IS NULL")
"""Selects the jobs that run case analyzers."""

# Past this, a sandbox works out again the few extracts that an analyzer asks for.
_EXTRACT_BYTES = 64 << 20

_routing, _reading = steps.alias("routing"), steps.alias("reading")
_FILES = (
    select(*exhibits.c["id", "sha256", "password"], results.c.key, results.c.pages, *facts.c["packed", "frames"])
    .join_from(jobs, exhibits)
    .join(_routing, (_routing.c.job_id == jobs.c.id) & (_routing.c.name == ROUTING))
    .join(results, results.c.key == _routing.c.result_key)
    .outerjoin(_reading, (_reading.c.job_id == jobs.c.id) & (_reading.c.name == FACTS_STEP))
    .outerjoin(facts, facts.c.result_key == _reading.c.result_key)
    .where(CURRENT)
    .order_by(exhibits.c.id)
)


def planned(connection: Connection, case_id: int) -> tuple[str, list[AnalyzerSpec]]:
    """The case analyzers that the plans of a case's screened files call for, and the id of one of those plans."""
    used = select(jobs.c.plan_id).where(jobs.c.case_id == case_id, CURRENT, jobs.c.verdict.is_not(None))
    found = {id: Plan.from_json(plan) for id, plan in connection.execute(select(plans).where(plans.c.id.in_(used)))}
    offered = [] if all(plan.closed for plan in found.values()) else worker_registry.offered(connection)
    specs = (spec for plan in found.values() for spec in plan.required(offered) if spec.judges_cases)
    by_name = {spec.name: spec for spec in sorted(specs, key=lambda spec: (spec.name, spec.deciding))}
    return min(found, default=""), list(by_name.values())


def open_job(connection: Connection, case_id: int, plan_id: str, specs: Sequence[AnalyzerSpec]) -> CaseJob:
    """Queues the step, in place of any earlier one that failed or was cancelled."""
    forget(connection, case_id)
    row = {"case_id": case_id, "plan_id": plan_id, "priority": CASE_STEP, "next_step": specs[0].name}
    statement = jobs.insert().values(**row, is_current=False, state="queued").returning(jobs.c.id)
    id = connection.execute(statement).scalar_one()
    connection.execute(steps.insert(), [{"job_id": id, **s._asdict(), "state": "queued", "attempts": 0} for s in specs])
    connection.execute(cases.update().where(cases.c.id == case_id).values(open_jobs=1, stale=False))
    plan = Plan.from_json(connection.execute(select(plans.c.plan).where(plans.c.id == plan_id)).scalar_one())
    waiting = {spec.name: Step(spec) for spec in specs}
    return CaseJob(id, case_id, "", "", plan, "", specs[0].name, False, priority=CASE_STEP, steps=waiting)


def forget(connection: Connection, case_id: int) -> None:
    connection.execute(jobs.delete().where(jobs.c.case_id == case_id, OF_A_CASE))


def order_for(connection: Connection, job: CaseJob) -> CaseOrder | None:
    """None if the case has changed since the job was queued, or is changing."""
    query = select(*cases.c["declared", "party", "stale", "open_jobs"], SCOPE.label("scope"))
    case = connection.execute(query.where(cases.c.id == job.case_id)).first()
    if case is None or case.stale or case.open_jobs > 1:
        return None
    found = _files(connection, jobs.c.case_id == job.case_id)
    return CaseOrder(job.id, case.scope, Declared.parse(case.declared), case.party, found)


def files(connection: Connection, exhibit_ids: Collection[int]) -> dict[int, ScreenedFile]:
    """Those of these exhibits that have been screened, by id."""
    found = (file for some in chunks(exhibit_ids) for file in _files(connection, jobs.c.exhibit_id.in_(some)))
    return {file.exhibit_id: file for file in found}


def _files(connection: Connection, which: ColumnElement[bool]) -> list[ScreenedFile]:
    """A container with no pages of its own is left out. Its attachments are exhibits themselves."""
    rows = [row for row in connection.execute(_FILES.where(which)) if row.pages]
    stored: dict[str, dict[tuple[str, int, int], bytes]] = defaultdict(dict)
    size = 0
    for some in chunks(dict.fromkeys(row.key for row in rows), 50):
        for extract in connection.execute(select(extracts).where(extracts.c.result_key.in_(some))):
            stored[extract.result_key][extract.extractor, extract.page, extract.part] = extract.value
            size += len(extract.value)
        if size > _EXTRACT_BYTES:
            break
    return [
        ScreenedFile(r.id, r.sha256, r.pages, r.packed and StoredFacts(r.packed, r.frames), stored[r.key], r.password)
        for r in rows
    ]
