"""Gathers one analyzer's results for a file's pictures into rows, with boxes and maps carried onto the page."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, get_args

import numpy as np

from tamperlens.api.comparison import Link, Relation
from tamperlens.api.errors import CannotCheck
from tamperlens.api.page import Page, PageSummary
from tamperlens.api.result import Box, Finding, Result
from tamperlens.routing import Placed, Route, placement
from tamperlens.screening.outcomes import Done, Rows

# Longest sides as stored. A result's own map keeps the words of an A4 page at 200 dpi whole.
MAP_SIDE = 2560
VIEW_SIDE = 1280
FINDINGS_PER_PICTURE = 100

T = TypeVar("T")
Picture = Page | PageSummary
Linked = Callable[[Link], tuple[int, Picture]]
"""Gives the id of the exhibit that a link leads to, and its picture."""


def answer_of(examine: Callable[[], T]) -> T | Result:
    """What an analyzer's method returns, or an abstention that says why it gave up."""
    try:
        return examine()
    except CannotCheck as gap:
        return Result(unchecked=[str(gap)])


def validate(result: object) -> None:
    """Raises unless this is a `Result` that can be stored."""
    if not isinstance(result, Result):
        raise TypeError(f"An analyzer must return a Result, not {type(result).__name__}.")
    if result.score is not None and not 0 <= result.score <= 1:
        raise ValueError(f"The score {result.score} is not from 0 to 1.")
    if not all(isinstance(finding, Finding) for finding in result.findings):
        raise TypeError("Each of the findings must be a Finding.")
    for link in (finding.link for finding in result.findings if finding.link):
        if link.relation not in get_args(Relation):
            raise ValueError(f"A link's relation must be one of {', '.join(get_args(Relation))}.")
        if link.transform is not None and not (
            np.shape(link.transform) == (3, 3) and np.isfinite(link.transform).all()
        ):
            raise ValueError("A link's transform must be a 3×3 matrix of finite numbers.")
    if not all(0 <= strength <= 1 for strength in result.strengths.values()):
        raise ValueError("A cue's strength is not from 0 to 1.")
    if isinstance(result.unchecked, str):
        raise TypeError("`unchecked` must be a list of sentences.")
    for name, values in _maps(result).items():
        if np.ndim(values) != 2 or not np.size(values) or not 0 <= np.min(values) <= np.max(values) <= 1:
            raise ValueError(f"The {name or 'result'} map is not a 2-D array of values from 0 to 1.")
    if result.features is not None and np.ndim(result.features) != 1:
        raise ValueError("The features are not a 1-D array.")


def by_page(
    answer: Result | Mapping[PageSummary, Result], pages: Sequence[PageSummary]
) -> Iterator[tuple[PageSummary, Result]]:
    """What `analyze_exhibit` returned, as a result for each of its pages."""
    if isinstance(answer, Mapping):
        if answer.keys() - set(pages):
            raise ValueError("analyze_exhibit gave a result for something that is not one of its pages.")
        yield from ((page, answer.get(page, Result())) for page in pages)
        return
    validate(answer)
    yield pages[0], answer
    yield from ((page, Result(answer.score, unchecked=answer.unchecked)) for page in pages[1:])


def on_sheet(box: Box | None, page: Placed) -> list[int] | None:
    """A box on `page.rgb` as a box on the sheet, cut to it; None if it lies outside."""
    if box is None:
        return None
    place = placement(page)
    edges = []
    for axis, side in enumerate((page.width, page.height)):
        start, length, limit = place.box[axis], place.box[axis + 2], place.size[axis]
        low = math.floor(start + int(box[axis]) * length / side)
        high = math.ceil(start + (int(box[axis]) + int(box[axis + 2])) * length / side)
        edges.append((max(low, 0), min(high, int(limit))))
    (left, right), (top, bottom) = edges
    return [left, top, right - left, bottom - top] if right > left and bottom > top else None


@dataclass
class ResultCollector:
    pages: Rows = field(default_factory=list)
    findings: Rows = field(default_factory=list)
    maps: Rows = field(default_factory=list)
    features: Rows = field(default_factory=list)
    links: Rows = field(default_factory=list)

    def add(self, page: Picture, result: Result, model: str | None, linked: Linked | None = None) -> None:
        validate(result)
        picture = {"page": page.number, "part": page.part}
        entry: dict[str, Any] = {
            **picture,
            "score": None if result.score is None else float(result.score),
            "model": model,
        }
        if result.strengths:
            entry["strengths"] = {str(cue): float(strength) for cue, strength in result.strengths.items()}
        if result.unchecked:
            entry["unchecked"] = list(map(str, result.unchecked))
        elif result.score is None and result.findings:
            entry["abstained"] = str(result.findings[0].summary)
        self.pages.append(entry)
        # Notes make way, so that a verdict never rests on a finding that was dropped.
        ranked = sorted(range(len(result.findings)), key=lambda index: result.findings[index].note)
        for finding in (result.findings[index] for index in sorted(ranked[:FINDINGS_PER_PICTURE])):
            self._add_finding(page, finding, linked)
        for name, values in _maps(result).items():
            from tamperlens.screening import heatmaps

            png = heatmaps.pack(values, VIEW_SIDE if name else MAP_SIDE)
            self.maps.append({**picture, "name": str(name), "box": list(map(int, placement(page).box)), "png": png})
        if result.features is not None:
            self.features.append({**picture, "vector": np.asarray(result.features, "<f8").tobytes()})

    def clear(self, routes: Iterable[Route]) -> None:
        """Gives the score 0 to those of these pictures that have no result, since nothing was close to them."""
        judged = {(entry["page"], entry["part"]) for entry in self.pages}
        left = [route for route in routes if (route["page"], route["part"]) not in judged]
        self.pages += [{"page": route["page"], "part": route["part"], "score": 0.0, "model": None} for route in left]

    def mark_whole_file(self) -> None:
        """Says that the first picture's result was given for the file, and is only repeated for the others."""
        for number, entry in enumerate(self.pages):
            entry["repeated" if number else "whole_file"] = True

    def done(self, key: str, row: dict[str, Any], proofs: Collection[str] = ()) -> Done:
        for entry in self.pages:
            if proven := sorted(entry.get("strengths", {}).keys() & proofs):
                entry["proofs"] = proven
        highest = max(self.pages, key=lambda page: -1 if page["score"] is None else page["score"])
        row = row | {"key": key, "pages": self.pages, "findings": self.findings}
        row |= {"score": highest["score"], "model": highest["model"]}
        maps, features, links = (
            [{"result_key": key, **r} for r in rows] for rows in (self.maps, self.features, self.links)
        )
        return Done(key, self.pages, row, maps, features, links)

    def _add_finding(self, page: Picture, finding: Finding, linked: Linked | None) -> None:
        box = on_sheet(finding.box, page)
        said = {"summary": str(finding.summary), "cue": finding.cue and str(finding.cue), "note": bool(finding.note)}
        row: dict[str, Any] = {**said, "page": page.number, "box": box}
        if finding.values:
            row["values"] = {str(name): str(value) for name, value in finding.values.items()}
        if finding.link is None:
            if finding.other_box is not None:
                row["other_box"] = on_sheet(finding.other_box, page)
        elif linked is None:
            raise ValueError("Only `compare` can link a finding to another exhibit.")
        else:
            other_id, other = linked(finding.link)
            there, back = _transforms(finding.link.transform, page, other)
            places = {
                "later": {"page": page.number, "box": box, "transform": there},
                "earlier": {"page": other.number, "box": on_sheet(finding.other_box, other), "transform": back},
            }
            link = {"other_id": other_id, "relation": finding.link.relation, "places": places}
            row["linked"] = True
            self.links.append({"finding": len(self.findings), **link})
        self.findings.append(row)


def _maps(result: Result) -> dict[str, np.ndarray]:
    return {**result.views, **({} if result.map is None else {"": result.map})}


def _transforms(transform: np.ndarray | None, page: Picture, other: Picture) -> tuple[Any, Any]:
    """A transform between two pictures as one between their sheets, and its inverse."""
    if transform is None:
        return None, None
    between_sheets = _to_sheet(other) @ transform @ np.linalg.inv(_to_sheet(page))
    return between_sheets.tolist(), np.linalg.inv(between_sheets).tolist()


def _to_sheet(page: Picture) -> np.ndarray:
    x, y, width, height = placement(page).box
    return np.array([[width / page.width, 0, x], [0, height / page.height, y], [0, 0, 1]])
