"""A file's facts as they are stored, with what it takes to carry their boxes onto the pages."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from tamperlens.api.facts import Fact, Facts
from tamperlens.api.page import PageSummary, Placement
from tamperlens.api.result import Box
from tamperlens.routing import placement
from tamperlens.screening.collector import on_sheet

_CODEC = TypeAdapter(Facts)


class Frame(NamedTuple):
    """A picture's size, and its place on its page."""

    width: int
    height: int
    placement: Placement


def row_of(facts: Facts, pages: Sequence[PageSummary]) -> dict[str, Any]:
    """`texts` repeats the values that rules can match, so that trying a rule unpacks no transactions."""
    texts: dict[str, list[str]] = {}
    for fact in facts:
        if fact.name != "transaction":
            text = fact.value if isinstance(fact.value, str) else ",".join(map(str, fact.value.values()))
            texts.setdefault(fact.name, []).append(text)
    frames = [[p.number, p.part, p.width, p.height, *map(int, (*placement(p).size, *placement(p).box))] for p in pages]
    return {"packed": zlib.compress(_CODEC.dump_json(facts)), "frames": json.dumps(frames), "texts": texts}


@dataclass
class StoredFacts:
    """Two columns of that row, unpacked on demand."""

    packed: bytes
    frames: str

    def read(self) -> Facts:
        return _CODEC.validate_json(zlib.decompress(self.packed))

    def placed(self) -> Iterator[tuple[Fact, Box | None]]:
        """Each fact, with its box on the page as a person sees it."""
        for fact in self.read():
            box = on_sheet(fact.box, self.frame(fact.page, fact.part)) if fact.page else None
            yield fact, (box[0], box[1], box[2], box[3]) if box else None

    def frame(self, page: int, part: int) -> Frame:
        return self._frames[page, part]

    @cached_property
    def _frames(self) -> dict[tuple[int, int], Frame]:
        return {
            (page, part): Frame(width, height, Placement((across, down), tuple(box)))
            for page, part, width, height, across, down, *box in json.loads(self.frames)
        }
