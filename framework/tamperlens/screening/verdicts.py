"""The rule that turns the outcomes of a file's steps into its verdict. No I/O."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

from tamperlens.api.result import SUSPICIOUS_FROM, Verdict

_PAGES_NAMED = 5
_NO_CHECK = "No check that can see an edit on such a page ran."
_ASK = "Ask the sender for the original file, or for a clear and complete scan of the paper."


class StepOutcome(NamedTuple):
    """A deciding analyzer's step. `pages` holds each picture's score, and is None if the step failed."""

    name: str
    clears_pages: bool
    pages: Sequence[Mapping[str, Any]] | None


@dataclass(frozen=True)
class Judgement:
    """`unchecked` has a sentence for each thing that could not be checked. Any such thing rules out `no_traces`."""

    score: float | None
    unchecked: list[str]
    unchecked_pages: Set[int] = frozenset()

    @property
    def verdict(self) -> Verdict:
        if self.score is not None and self.score >= SUSPICIOUS_FROM:
            return "suspicious"
        return "inconclusive" if self.unchecked or self.score is None else "no_traces"


def judge(routes: Sequence[Mapping[str, Any]], deciding: Sequence[StepOutcome]) -> Judgement:
    """A page is cleared only by an analyzer that can see an edit on it, and that scored its main picture."""
    pictures = [(step, picture) for step in deciding for picture in step.pages or ()]
    reasons: dict[str, set[int]] = defaultdict(set)
    for picture in (*routes, *(picture for _, picture in pictures)):
        for sentence in picture.get("unchecked", ()):
            reasons[sentence].add(picture["page"])
    main = [picture for step, picture in pictures if step.clears_pages and picture["part"] == 0]
    pages = {route["page"] for route in routes}
    unjudged = pages - {picture["page"] for picture in main if picture["score"] is not None}
    for picture in main:
        if picture["page"] in unjudged and picture.get("abstained"):
            reasons[picture["abstained"]].add(picture["page"])
    failed = [failure_sentence(step.name) for step in deciding if step.pages is None]
    if not failed and (unexplained := unjudged.difference(*reasons.values())):
        reasons[_NO_CHECK] = unexplained
    sentences = [f"{_naming(found)}: " * (found != pages) + _with_request(reason) for reason, found in reasons.items()]
    score = _highest(picture["score"] for _, picture in pictures)
    return Judgement(score, sentences + failed, set().union(*reasons.values()))


def failure_sentence(analyzer: str) -> str:
    return (
        f"The analyzer {analyzer} failed, so its checks did not run. "
        "Screen it again, and if it fails again, ask the sender for another copy."
    )


def _with_request(reason: str) -> str:
    """A reviewer must be told what to do, also by a plugin that says only what went wrong."""
    return reason if "ask the sender" in reason.lower() else f"{reason} {_ASK}"


def with_attachments(own: Judgement, attachments: Sequence[tuple[str, Verdict | None, float | None]]) -> Judgement:
    """A container is as suspicious as its worst attachment. Each is given by its name, verdict and score."""
    unchecked = [
        f"The attachment {name} {'could not be fully checked' if verdict else 'has no verdict'}. "
        "Its own page says what to ask the sender for."
        for name, verdict, _ in attachments
        if verdict in (None, "inconclusive")
    ]
    score = _highest([own.score, *(score for _, _, score in attachments)])
    return Judgement(score, own.unchecked + unchecked, own.unchecked_pages)


def _highest(scores: Iterable[float | None]) -> float | None:
    return max((score for score in scores if score is not None), default=None)


def _naming(pages: set[int]) -> str:
    named = ", ".join(map(str, sorted(pages)[:_PAGES_NAMED]))
    more = f" and {len(pages) - _PAGES_NAMED:,} more" if len(pages) > _PAGES_NAMED else ""
    return f"Page{'s' * (len(pages) > 1)} {named}{more}"
