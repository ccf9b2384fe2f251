"""Decides what each page shows, and which family it belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NotRequired, Protocol, TypedDict

from tamperlens.api.hooks import Kind
from tamperlens.api.page import Page, Placement
from tamperlens.routing import kinds
from tamperlens.routing.families import Families

VERSION = "2"
"""Raise it when routes gain or change a field."""


class Route(TypedDict):
    page: int
    part: int
    size: list[int]
    kind: str
    family: str | None
    claimed: bool
    rendered: NotRequired[bool]  # drawn from a PDF's text and vectors
    also: NotRequired[list[str]]  # further kinds that the page may be, whose analyzers run too
    unchecked: NotRequired[list[str]]  # why the page cannot be cleared, whatever the analyzers find


class Placed(Protocol):
    """A picture, or anything else that knows its size and its place."""

    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    @property
    def placement(self) -> Placement | None: ...


def placement(page: Placed) -> Placement:
    return page.placement or Placement((page.width, page.height), (0, 0, page.width, page.height))


def route(
    page: Page,
    rules: Sequence[Kind],
    families: Families,
    *,
    kind: str | None = None,
    family: str | None = None,
    any_kind: bool = False,
) -> Route:
    """Routes one picture.

    Args:
        rules: Plugins' kinds, asked before the built-in ones.
        kind: The submitter's word, which overrides the rules.
        family: The family that the submitter claims. The claim is about a page's main picture, which goes to that
            family's analyzers whatever it shows, so that a stranger is told from the family.
        any_kind: Look for a family whatever the kind, as the analyzers will run whatever the kind.
    """
    ruled = kind or next((rule.name for rule in rules if rule.rule(page)), None)
    page.kind = ruled or kinds.kind_of(page)
    also = [] if ruled else kinds.other_kinds(page)
    claimed = family is not None and page.part == 0
    unchecked = [page.unchecked] if page.unchecked else []
    if family is None or not claimed:
        family = _best_family(page, [page.kind, *also], families, any_kind)
    elif family not in families:
        unchecked.append(
            f"The page was not compared with the family {family}, which is no longer active. "
            "There is nothing to ask the sender for: activate the family, and screen the file again."
        )
        family, claimed = None, False
    elif not kind and (suited := families.kinds(family)) and page.kind not in suited:
        page.kind = suited[0]
    size = [int(side) for side in placement(page).size]
    found = Route(page=page.number, part=page.part, size=size, kind=page.kind, family=family, claimed=claimed)
    if page.rendered:
        found["rendered"] = True
    if unchecked:
        found["unchecked"] = unchecked
    if also and family is None:  # a family settles what the page is
        found["also"] = also
    return found


def _best_family(page: Page, possible_kinds: list[str], families: Families, any_kind: bool) -> str | None:
    """Looks for a family as each kind in turn. The page keeps the kind as which it found one, or else the first."""
    for kind in possible_kinds:
        page.kind = kind
        if family := families.best(page, any_kind):
            return family
    page.kind = possible_kinds[0]
    return None
