"""The work on the jobs of one lease, from their orders to their stored outcomes."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tamperlens.api.errors import TamperlensError
from tamperlens.api.hooks import Task
from tamperlens.config.plans import DEFAULT_QUEUE, AnalyzerSpec
from tamperlens.config.registry import ROUTING
from tamperlens.queue import attachments, dispatch
from tamperlens.queue.candidates import plan_comparisons
from tamperlens.sandbox import Stopped
from tamperlens.screening import comparing, steps
from tamperlens.screening.outcomes import Done, Failed, Outcomes
from tamperlens.screening.work_orders import Order, StepContext, StoredExtracts
from tamperlens.store.db.database import Store
from tamperlens.store.jobs import leases
from tamperlens.store.jobs.job_state import Job

log = logging.getLogger(__name__)

# One lease takes as many jobs as fill about this long, so that quick jobs share their transactions. A large photo
# or a document takes longer, and has a lease to itself.
WORK_SECONDS = 0.4

AnyJob = TypeVar("AnyJob", bound=Job)


@dataclass
class Batch:
    """Leased jobs, and what came of them.

    Attributes:
        elsewhere: The analyzers of all workers, which a job needs besides those of its plan.
        opened: The jobs of the attachments that were found, by priority.
    """

    store: Store
    jobs: Sequence[Job]
    context: StepContext
    elsewhere: Sequence[AnalyzerSpec]
    outcomes: dict[int, Outcomes] = field(default_factory=dict)
    opened: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))

    def run(self, call: Callable[..., Any], step_names: Sequence[str], comparers: Mapping[str, str]) -> None:
        """Runs every step of `step_names` that the jobs need, making calls in one sandbox through `call`.

        Args:
            comparers: The version of each comparing analyzer.

        Raises:
            Stopped: The sandbox died, and with it every outcome.
        """
        chosen = self.chosen(self.jobs)
        stored = leases.stored_extracts(self.store, chosen)
        orders = {job.id: self._order(job, step_names, stored.get(job.id, {})) for job in chosen}
        outcomes = call(steps.run_orders, list(orders.values()), self.context, WORK_SECONDS)
        if any(comparers.keys() & found.keys() for found in outcomes.values()):
            planned = plan_comparisons(self.store, chosen, outcomes, comparers)
            for job_id, compared in call(comparing.run_comparisons, planned, orders, self.context).items():
                for name, outcome in compared.items():
                    if isinstance(outcome, Done):
                        outcome.extracts += outcomes[job_id][name].extracts
                    outcomes[job_id][name] = outcome
        self.outcomes = outcomes
        for job in chosen:
            if isinstance(routed := outcomes.get(job.id, {}).get(ROUTING), Done) and routed.attachments:
                self._admit_attachments(job, routed)

    @staticmethod
    def chosen(jobs: Sequence[AnyJob]) -> Sequence[AnyJob]:
        """A job that may have caused a crash goes alone, so that it cannot cost its neighbours an attempt."""
        return jobs[:1] if jobs[0].isolated else [job for job in jobs if not job.isolated]

    def charge(self, stopped: Stopped) -> None:
        """Counts a crash against the step that was running. If routing's result died with it, no step is charged."""
        job = next((job for job in self.jobs if job.id == stopped.job), self.jobs[0])
        step = stopped.step if job.id == stopped.job else job.next_step
        log.warning("sandbox stopped", extra={"job": job.id, "step": step, "cause": str(stopped)})
        job.isolated = True
        if step in job.steps and job.steps[step].state == "queued":
            self.outcomes = {job.id: {step: Failed(str(stopped))}}

    def advance(self) -> None:
        for job in self.jobs:
            job.advance(self.outcomes.get(job.id, {}), self.store.settings.attempts, self.elsewhere)

    def follow_ups(self, written: Sequence[Job]) -> list[Task]:
        """The tasks for what is left: attachments, and further steps. Jobs that were not begun still have theirs."""
        attached = [Task(ROUTING, ids, DEFAULT_QUEUE, priority) for priority, ids in self.opened.items() if ids]
        not_begun = {job.id for job in self.jobs} - self.outcomes.keys()
        return attached + dispatch.tasks_for(self.store.settings, (job for job in written if job.id not in not_begun))

    def log(self, written: Sequence[Job]) -> None:
        ids = {job.id for job in written}
        for job in self.jobs:
            if job.id not in ids:
                log.warning("lease lost, nothing written", extra={"job": job.id})
                continue
            for step, outcome in self.outcomes.get(job.id, {}).items():
                if isinstance(outcome, Failed):
                    said = {"step": step, "attempt": job.steps[step].attempts, "cause": outcome.cause}
                    log.warning("step failed", extra={"job": job.id, **said, "trace": outcome.trace})
            if job.next_step is None and log.isEnabledFor(logging.INFO):
                log.info("job ended", extra={"job": job.id, "state": job.columns()["state"], "verdict": job.verdict})

    def _order(self, job: Job, step_names: Sequence[str], extracts: StoredExtracts) -> Order:
        analyzers = job.runnable(step_names, self.elsewhere)
        return Order(
            job.id, job.owner, job.sha256, job.plan.request, job.routes, analyzers, job.known, extracts, job.password
        )

    def _admit_attachments(self, job: Job, routed: Done) -> None:
        try:
            admitted = attachments.admit(self.store, job, routed.attachments)
        except TamperlensError as error:
            admitted = steps.failure(error, ROUTING)
        if isinstance(admitted, Failed):
            self.outcomes[job.id] = {ROUTING: admitted}
        else:
            self.opened[job.priority] += admitted
