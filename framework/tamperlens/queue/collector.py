"""Gathers one analyzer's results for a file's pictures into rows, with boxes and maps carried onto the page."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tamperlens.api.page import Page
from tamperlens.api.result import Box, Finding, Result
from tamperlens.routing import placement
from tamperlens.store.outcomes import Done

# Longest sides as stored. A result's own map keeps the words of an A4 page at 200 dpi whole.
MAP_SIDE = 2560
VIEW_SIDE = 1280
FINDINGS_PER_PICTURE = 100


def validate(result: object) -> None:
    """Raises unless this is a `Result` that can be stored."""
    if not isinstance(result, Result):
        raise TypeError(f"analyze must return a Result, not {type(result).__name__}.")
    if result.score is not None and not 0 <= result.score <= 1:
        raise ValueError(f"The score {result.score} is not from 0 to 1.")
    if not all(isinstance(finding, Finding) for finding in result.findings):
        raise TypeError("Each of the findings must be a Finding.")
    for name, values in _maps(result).items():
        if np.ndim(values) != 2 or not np.size(values) or not 0 <= np.min(values) <= np.max(values) <= 1:
            raise ValueError(f"The {name or 'result'} map is not a 2-D array of values from 0 to 1.")
    if result.features is not None and np.ndim(result.features) != 1:
        raise ValueError("The features are not a 1-D array.")


def _maps(result: Result) -> dict[str, np.ndarray]:
    return {**result.views, **({} if result.map is None else {"": result.map})}


def on_sheet(box: Box, page: Page) -> list[int] | None:
    """A box on `page.rgb` as a box on the sheet, cut to it; None if it lies outside."""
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
    key: str
    pages: list[dict[str, Any]] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    maps: list[dict[str, Any]] = field(default_factory=list)
    features: list[dict[str, Any]] = field(default_factory=list)

    def add(self, page: Page, result: Result, model: str | None) -> None:
        validate(result)
        score = None if result.score is None else float(result.score)
        self.pages.append({"page": page.number, "part": page.part, "score": score, "model": model})
        for finding in result.findings[:FINDINGS_PER_PICTURE]:
            box = None if finding.box is None else on_sheet(finding.box, page)
            said = {"summary": str(finding.summary), "cue": finding.cue and str(finding.cue)}
            self.findings.append({**said, "page": page.number, "box": box, "note": bool(finding.note)})
        picture = {"result_key": self.key, "page": page.number, "part": page.part}
        for name, values in _maps(result).items():
            from tamperlens.store import heatmaps

            png = heatmaps.pack(values, VIEW_SIDE if name else MAP_SIDE)
            self.maps.append({**picture, "name": str(name), "box": list(map(int, placement(page).box)), "png": png})
        if result.features is not None:
            self.features.append({**picture, "vector": np.asarray(result.features, "<f8").tobytes()})

    def done(self, row: dict[str, Any]) -> Done:
        highest = max(self.pages, key=lambda page: -1 if page["score"] is None else page["score"])
        row = row | {"key": self.key, "pages": self.pages, "findings": self.findings}
        row |= {"score": highest["score"], "model": highest["model"]}
        return Done(self.key, self.pages, row, self.maps, self.features)
