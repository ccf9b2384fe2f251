"""Chooses which of a file's pictures are read together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from tamperlens.toolkit.words import WORDS

if TYPE_CHECKING:
    from tamperlens import PageSummary


def documents_in(pages: Sequence[PageSummary]) -> Iterator[list[PageSummary]]:
    """The pages as a reader sees them, as one document; then each picture that lies on a page, as one of its own."""
    seen, pictures = [], []
    for _, group in groupby(pages, lambda page: page.number):
        parts = list(group)
        whole = [it for it in parts if it.part == 0 or it.rendered]
        # What is laid over a scan comes as a later part, which shows the scan too unless it has enough text itself.
        overlays = [it for it in whole[1:] if any(word.confidence is None for word in it.extract(WORDS))]
        seen += whole[-1:]
        pictures += [it for it in parts if it not in whole] + whole[:1] * bool(overlays)
    yield seen
    yield from ([it] for it in pictures)
