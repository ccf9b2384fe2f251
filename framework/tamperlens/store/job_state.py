"""A leased job in memory, and the rules by which its steps' outcomes move it on. No I/O."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tamperlens.api.result import SUSPICIOUS_FROM, Verdict
from tamperlens.config.plans import AnalyzerSpec, Plan, suited
from tamperlens.config.registry import ROUTING
from tamperlens.queue.orders import Order
from tamperlens.routing import Route
from tamperlens.store.outcomes import Done, Outcomes

# Multiplied by the attempts so far. Storage that is away for a minute then fails no file.
STORAGE_PAUSE_SECONDS = 30


@dataclass
class Step:
    offer: AnalyzerSpec
    state: str = "queued"
    attempts: int = 0
    error: str | None = None
    result_key: str | None = None


@dataclass
class Job:
    """`known` holds the `pages` of the owner's results for this content, by key, and `next_step` the step to do next.

    A job runs `isolated`, one step to a lease, after a crash, so that only the guilty step is charged.
    """

    id: int
    case_id: int
    owner: str
    sha256: str
    plan: Plan
    lease: str
    next_step: str | None
    isolated: bool
    steps: dict[str, Step] = field(default_factory=dict)
    known: dict[str, Sequence[Any]] = field(default_factory=dict)
    pause: float = 0

    def __post_init__(self) -> None:
        self.steps.setdefault(ROUTING, Step(AnalyzerSpec(ROUTING, [], False, False)))

    @property
    def routes(self) -> Sequence[Route] | None:
        key = self.steps[ROUTING].result_key
        return None if key is None else self.known[key]

    def order(self, step_names: Collection[str], elsewhere: Iterable[AnalyzerSpec]) -> Order:
        """All that is left of this job which a worker that takes `step_names` can do."""
        waiting = [step.offer for step in self.steps.values() if step.state == "queued"]
        offers = self.plan.owed(elsewhere) if self.routes is None else waiting
        offers = [
            offer
            for offer in offers
            if offer.name in step_names and (offer.name == self.next_step or not self.isolated)
        ]
        return Order(self.id, self.owner, self.sha256, self.plan.request, self.routes, offers, self.known)

    def advance(self, outcomes: Outcomes, attempts: int, elsewhere: Iterable[AnalyzerSpec] = ()) -> None:
        """Takes in outcomes, routing's first, allowing each step so many `attempts`."""
        for name, outcome in outcomes.items():
            step = self.steps[name]
            step.attempts += 1
            if isinstance(outcome, Done):
                step.state, step.error, step.result_key = "done", None, outcome.key
                self.known[outcome.key] = outcome.pages
                if name == ROUTING:
                    self.steps |= {o.name: Step(o) for o in suited(self.plan.owed(elsewhere), outcome.pages)}
                continue
            step.error = outcome.cause
            if outcome.retry == "never" or step.attempts >= attempts:
                step.state = "failed"
            elif outcome.retry == "later":
                self.pause = STORAGE_PAUSE_SECONDS * step.attempts
        waiting = [step for step in self.steps.values() if step.state == "queued"]
        self.next_step = min(waiting, key=lambda step: (step.attempts, step.offer.name)).offer.name if waiting else None

    def standing(self) -> dict[str, Any]:
        """The columns of the job's row that follow from its steps."""
        main = self.routes[0] if self.routes else None
        row: dict[str, Any] = {"state": "queued", "verdict": None, "score": None, "rank": -1.0, "error": None}
        row |= {"kind": main and main["kind"], "family": main and main["family"]}
        if self.next_step is not None:
            return row
        if self.routes is None:
            return row | {"state": "failed", "error": self.steps[ROUTING].error}
        deciding = [step for step in self.steps.values() if step.offer.deciding]
        failed = any(step.state == "failed" for step in deciding)
        scored = [
            (step, page)
            for step in deciding
            if step.result_key
            for page in self.known[step.result_key]
            if page["score"] is not None
        ]
        score = max((page["score"] for _, page in scored), default=None)
        judged = {page["page"] for step, page in scored if step.offer.judges_pixels and page["part"] == 0}
        verdict: Verdict = "inconclusive"
        if score is not None and score >= SUSPICIOUS_FROM:
            verdict = "suspicious"
        elif not failed and judged >= {route["page"] for route in self.routes}:
            verdict = "no_traces"
        rank = -1.0 if score is None else score
        return row | {"state": "failed" if failed else "done", "verdict": verdict, "score": score, "rank": rank}
