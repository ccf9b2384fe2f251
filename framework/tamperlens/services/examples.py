"""Pages to learn from, decoded in the sandbox as they are read."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from tamperlens import formats
from tamperlens.api.errors import Unreadable
from tamperlens.api.limits import Limits
from tamperlens.api.page import Page
from tamperlens.config.registry import installed
from tamperlens.formats import zip as zip_format
from tamperlens.sandbox import doing
from tamperlens.services.ingest import sources

# Twenty A4 pages at 200 dpi are decoded once; a larger set is read again rather than held.
_KEPT_PIXELS = 100_000_000


@contextmanager
def on_disk(paths: Sequence[str | Path], limits: Limits, refused: dict[str, str]) -> Iterator[dict[str, Path]]:
    """The files behind some paths, by name. Those that cannot be had go into `refused`, with the cause."""
    found = {}
    with tempfile.TemporaryDirectory(prefix="tamperlens-") as folder:
        for number, source in enumerate(sources.find(paths, limits)):
            if source.open is None:
                refused[source.name] = str(source.error)
            elif not source.fleeting:
                found[source.name] = Path(source.name)
            else:
                try:
                    with source.open() as member, Path(folder, str(number)).open("wb") as copy:
                        shutil.copyfileobj(member, copy)
                    found[source.name] = Path(copy.name)
                except zip_format.DAMAGE as error:
                    refused[source.name] = zip_format.damaged(error)
        yield found


class Examples(Sequence[Page]):
    """The main picture of each page of some files. `places` gives each one's file name and page number."""

    def __init__(
        self,
        files: Mapping[str, Path],
        limits: Limits,
        places: Sequence[tuple[str, int]],
        kept: dict[tuple[str, int], Page],
    ) -> None:
        self.files, self.limits, self.places, self._kept = files, limits, places, kept

    @classmethod
    def of(cls, files: Mapping[str, Path], limits: Limits, refused: dict[str, str]) -> Examples:
        """Reads each file once. Those that cannot be read are left out, and go into `refused`."""
        places: list[tuple[str, int]] = []
        examples, pixels = cls(files, limits, places, {}), 0
        for name in files:
            found = []
            try:
                for page in examples._read(name):
                    found.append((name, page.number))
                    if (pixels := pixels + page.width * page.height) <= _KEPT_PIXELS:
                        examples._kept[name, page.number] = page
            except Unreadable as error:
                refused[name] = str(error)
            else:
                places += found
        return examples

    def only(self, wanted: Callable[[str], bool]) -> Examples:
        """Those from files whose name is wanted."""
        return self._with([place for place in self.places if wanted(place[0])])

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self._with(self.places[index])
        return next(iter(self._with([self.places[index]])))

    def __iter__(self) -> Iterator[Page]:
        for name, group in groupby(self.places, lambda place: place[0]):
            reader: Iterator[Page] = iter(())
            reached = 0
            for place in group:
                if place in self._kept:
                    yield self._kept[place]
                    continue
                if not 0 < reached < place[1]:
                    reader = self._read(name)
                reached = place[1]
                yield next(page for page in reader if page.number == reached)

    def _with(self, places: Sequence[tuple[str, int]]) -> Examples:
        return Examples(self.files, self.limits, places, self._kept)

    def _read(self, name: str) -> Iterator[Page]:
        for page in formats.read(self.files[name], self.limits, installed().formats):
            doing(None, None)
            if page.part == 0:
                yield page
