"""What could not be checked of a file. Any such thing rules out `no_traces`."""

from __future__ import annotations

from collections import defaultdict

from tamperlens.screening.judging.evidence import Screening

_PAGES_NAMED = 5
_NO_CHECK = "No check that can see an edit on such a page ran."
_ASK = "Ask the sender for the original file, or for a clear and complete scan of the paper."


def gaps(screening: Screening) -> tuple[list[str], set[int]]:
    """A sentence for each gap, and the pages that they are about.

    A page is cleared only by an analyzer that can see an edit on it, and that scored its main picture.
    """
    routes, deciding = screening.routes, screening.steps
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
    return sentences + failed, set().union(*reasons.values())


def failure_sentence(analyzer: str) -> str:
    return (
        f"The analyzer {analyzer} failed, so its checks did not run. "
        "Screen it again, and if it fails again, ask the sender for another copy."
    )


def _with_request(reason: str) -> str:
    """A reviewer must be told what to do, also by a plugin that says only what went wrong."""
    return reason if "ask the sender" in reason.lower() else f"{reason} {_ASK}"


def _naming(pages: set[int]) -> str:
    named = ", ".join(map(str, sorted(pages)[:_PAGES_NAMED]))
    more = f" and {len(pages) - _PAGES_NAMED:,} more" if len(pages) > _PAGES_NAMED else ""
    return f"Page{'s' * (len(pages) > 1)} {named}{more}"
