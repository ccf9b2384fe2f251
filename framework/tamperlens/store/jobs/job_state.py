"""A leased job in memory, and the rules by which its steps' outcomes move it on. No I/O."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tamperlens.config.plans import INTERACTIVE, AnalyzerSpec, Plan, suited
from tamperlens.config.registry import ROUTING
from tamperlens.routing import Route
from tamperlens.screening.outcomes import CaseDone, Done, Outcomes

# Multiplied by the attempts so far. Storage that is away for a minute then fails no file.
STORAGE_PAUSE_SECONDS = 30


@dataclass
class Step:
    spec: AnalyzerSpec
    state: str = "queued"
    attempts: int = 0
    error: str | None = None
    result_key: str | None = None


@dataclass
class Job:
    """A job and its steps.

    Attributes:
        isolated: It runs one step to a lease. That follows a crash, so that only the guilty step loses an attempt.
        container_id: The exhibit that this one was attached to.
        known: The `pages` of the owner's results for this content, by key.
        password: Opens the file, if it is locked.
        pause: Seconds to wait before the next step.
    """

    id: int
    case_id: int
    owner: str
    sha256: str
    plan: Plan
    lease: str
    next_step: str | None
    isolated: bool
    exhibit_id: int = 0
    priority: int = INTERACTIVE
    is_current: bool = True
    container_id: int | None = None
    has_attachments: bool = False
    unreadable: bool = False
    steps: dict[str, Step] = field(default_factory=dict)
    known: dict[str, Sequence[Any]] = field(default_factory=dict)
    pause: float = 0
    verdict: str | None = None
    password: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.steps.setdefault(ROUTING, Step(AnalyzerSpec(ROUTING, [], False, False)))

    @property
    def routing_key(self) -> str | None:
        return self.steps[ROUTING].result_key

    @property
    def routes(self) -> Sequence[Route] | None:
        return None if self.routing_key is None else self.known[self.routing_key]

    def runnable(self, step_names: Collection[str], elsewhere: Iterable[AnalyzerSpec]) -> list[AnalyzerSpec]:
        """The analyzers that this job still needs, of those in `step_names`. `elsewhere` are all workers' own."""
        waiting = [step.spec for step in self.steps.values() if step.state == "queued"]
        needed = self.plan.required(elsewhere) if self.routes is None else waiting
        return [s for s in needed if s.name in step_names and (s.name == self.next_step or not self.isolated)]

    def advance(self, outcomes: Outcomes, attempts: int, elsewhere: Iterable[AnalyzerSpec] = ()) -> None:
        """Takes in outcomes, routing's first, allowing each step so many `attempts`."""
        for name, outcome in outcomes.items():
            step = self.steps[name]
            step.attempts += 1
            if isinstance(outcome, CaseDone):
                step.state, step.error = "done", None
                continue
            if isinstance(outcome, Done):
                step.state, step.error, step.result_key = "done", None, outcome.key
                self.known[outcome.key] = outcome.pages
                if name == ROUTING:
                    self.steps |= {
                        spec.name: Step(spec) for spec in suited(self.plan.required(elsewhere), outcome.pages)
                    }
                continue
            step.error = outcome.cause
            self.unreadable |= name == ROUTING and outcome.unreadable
            if outcome.retry == "never" or step.attempts >= attempts:
                step.state = "failed"
            elif outcome.retry == "later":
                self.pause = STORAGE_PAUSE_SECONDS * step.attempts
        waiting = [(step.attempts, name) for name, step in self.steps.items() if step.state == "queued"]
        self.next_step = min(waiting)[1] if waiting else None

    def columns(self) -> dict[str, Any]:
        """The columns of the job's row that follow from its steps, apart from the verdict."""
        main = self.routes[0] if self.routes else None
        row: dict[str, Any] = {"state": "queued", "error": None}
        row |= {"kind": main and main["kind"], "family": main and main["family"]}
        if self.next_step is not None:
            return row
        if self.routes is None:
            return row | {"state": "failed", "error": self.steps[ROUTING].error}
        failed = any(step.state == "failed" and step.spec.deciding for step in self.steps.values())
        return row | {"state": "failed" if failed else "done"}


@dataclass
class CaseJob(Job):
    """Runs a case's analyzers. It has no file, and so no routing.

    Attributes:
        overtaken: The case changed before this job began, which leaves the work to the next one.
    """

    overtaken: bool = False

    def __post_init__(self) -> None:
        pass

    @property
    def routing_key(self) -> None:
        return None

    def runnable(self, step_names: Collection[str], elsewhere: Iterable[AnalyzerSpec] = ()) -> list[AnalyzerSpec]:
        waiting = [step.spec for step in self.steps.values() if step.state == "queued"]
        return [s for s in waiting if s.name in step_names and (s.name == self.next_step or not self.isolated)]

    def columns(self) -> dict[str, Any]:
        row: dict[str, Any] = dict.fromkeys(("kind", "family", "error"))
        if self.next_step is not None:
            return row | {"state": "queued"}
        errors = [str(step.error) for step in self.steps.values() if step.state == "failed"]
        return row | ({"state": "failed", "error": errors[0]} if errors else {"state": "done"})
