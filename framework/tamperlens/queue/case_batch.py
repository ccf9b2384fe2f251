"""The work on a lease of jobs that run cases' analyzers."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tamperlens.api.roles import CaseAnalyzer
from tamperlens.config.registry import installed
from tamperlens.queue.batch import WORK_SECONDS, Batch
from tamperlens.screening import case_step
from tamperlens.screening.outcomes import CaseDone, Failed
from tamperlens.screening.work_orders import CaseOrder, Match
from tamperlens.store.jobs import case_jobs, leases
from tamperlens.store.jobs.job_state import CaseJob
from tamperlens.store.links import case_keys


class CaseBatch(Batch):
    jobs: Sequence[CaseJob]

    def run(self, call: Callable[..., Any], step_names: Sequence[str], comparers: Mapping[str, str]) -> None:
        deadline = time.monotonic() + WORK_SECONDS
        for job in self.chosen(self.jobs):
            with self.store.read() as connection:
                order = case_jobs.order_for(connection, job)
            if order is None:
                job.overtaken, job.steps = True, {}
                continue
            self.outcomes[job.id] = {s.name: self._step(call, job, order, s.name) for s in job.runnable(step_names)}
            if time.monotonic() > deadline:
                return

    def _step(self, call: Callable[..., Any], job: CaseJob, order: CaseOrder, name: str) -> CaseDone | Failed:
        if getattr(type(installed().analyzer(name)), "keys", CaseAnalyzer.keys) is CaseAnalyzer.keys:
            return call(case_step.judge, order, name, self.context, {})
        if isinstance(keys := call(case_step.find_keys, order, name, self.context), Failed):
            return keys
        with self.store.write() as connection:
            if leases.still_held(connection, [job]):
                case_keys.replace(connection, job.case_id, name, order.party, keys)
        with self.store.read() as connection:
            holders = case_keys.holders(connection, job.case_id, name)
            files = case_jobs.files(connection, set().union(*holders.earlier.values()) & holders.cases.keys())
        matches = {
            own: [
                Match(files[id], frozenset(shared), bool(order.party) and holders.cases[id][0], holders.cases[id][1])
                for id, shared in sorted(earlier.items())
                if id in files
            ]
            for own, earlier in holders.earlier.items()
        }
        if isinstance(done := call(case_step.judge, order, name, self.context, matches), CaseDone):
            done.later_cases = sorted(holders.later_cases)
        return done
