"""What an issuer's PDFs have in common: their producer, fonts, structure and fixed wording."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tamperlens import Model
from tamperlens.toolkit import boxes
from tamperlens.toolkit.evidence import Evidence
from tamperlens_pdf.fonts import face_of
from tamperlens_pdf.layout import Layout

if TYPE_CHECKING:
    from tamperlens.toolkit.pdf import PdfObjects, PdfWord
    from tamperlens_pdf.container import Container

MIN_FILES = 3  # for wording to count as fixed; two files share too much by chance
PLACE_STEP = 4  # points
MAX_NAME_LENGTH = 80
HASH_BYTES = 4
ON_WORD = 0.5


@dataclass(frozen=True)
class Habits:
    """The habits of one page, or of all the enrolled pages of an issuer.

    Attributes:
        producers: Their names without version numbers, which change with each update.
        fonts: The families.
        structures: The PDF's version and the paper's size, in words.
        wording: Each fixed word of a first page as its place and a short hash, so that a model holds no text.
        quirks: Hashes of what the cues see on it, or on every one of the files.
    """

    producers: Set[str]
    fonts: Set[str]
    structures: Set[str]
    wording: Set[tuple[int, int, int]]
    quirks: Set[int] = frozenset()

    @classmethod
    def of_page(cls, objects: PdfObjects, container: Container, *, first: bool) -> Habits:
        own = [word for word in objects.words if word.main.layer == "page"]
        producer = " ".join(re.sub(r"\S*\d\S*", "", container.producer).split())[:MAX_NAME_LENGTH]
        structure = "PDF {} on {:.0f} × {:.0f} points".format(container.version, *objects.sheet.size)
        fonts = {face_of(word.main.font.name).family for word in own} - {""}
        return cls({producer}, fonts, {structure}, {placed(word) for word in own} if first else set())

    @classmethod
    def from_model(cls, model: Model | None) -> Habits | None:
        """None for a family of which no born-digital page was enrolled."""
        if model is None or not model.card.get("producers"):
            return None
        wording = set(map(tuple, model.arrays["wording"].tolist()))
        producers, fonts, structures = (set(model.card[name]) for name in ("producers", "fonts", "structures"))
        return cls(producers, fonts, structures, wording, set(model.card.get("quirks", ())))


def placed(word: PdfWord) -> tuple[int, int, int]:
    return round(word.area.left / PLACE_STEP), round(word.main.baseline / PLACE_STEP), _hashed(word.text)


def quirk_of(evidence: Evidence, layout: Layout) -> int:
    """What stays the same from file to file if the issuer's program causes this, wherever on the page it comes to lie.

    That is the template's text that is covered, or else the style of the number and the first word of its line.
    """
    box = evidence.box
    word = next((word for word in layout.words if box and boxes.overlap(word.box, box) > ON_WORD), None)
    if "was" in evidence.values or word is None:
        return _hashed(f"{evidence.cue} {evidence.values.get('was', '')}")
    first = min(layout.line_at(word.main.baseline, word.size), key=lambda other: other.area.left)
    label = "".join(filter(str.isalpha, first.text))
    return _hashed(f"{evidence.cue} {label} {face_of(word.main.font.name)} {word.size} {word.main.colour}")


def _hashed(text: str) -> int:
    return int.from_bytes(hashlib.blake2s(text.encode(errors="replace"), digest_size=HASH_BYTES).digest())


def learn(pages: Iterable[tuple[int, Path, Habits]]) -> Model:
    """A model from each born-digital page's index, file and habits."""
    seen, quirks = {}, defaultdict[Path, set[int]](set)
    for index, file, habits in pages:
        seen[index] = habits
        quirks[file] |= habits.quirks
    if not seen:
        return Model()
    producers = Counter(producer for habits in seen.values() for producer in habits.producers)
    fonts, structures = (
        sorted({value for habits in seen.values() for value in getattr(habits, name)})
        for name in ("fonts", "structures")
    )
    firsts = {frozenset(habits.wording) for habits in seen.values() if habits.wording}
    wording = sorted(frozenset.intersection(*firsts)) if len(firsts) >= MIN_FILES else []
    usual = producers.most_common(1)[0][1] >= max(MIN_FILES, len(seen) - 1)
    card = {
        "producers": sorted(producers),
        "fonts": fonts,
        "structures": structures,
        "quirks": sorted(set.intersection(*quirks.values())),
        "unusual_pages": [at for at, habits in seen.items() if usual and producers[min(habits.producers)] == 1],
        "summary": [f"Learnt the producer, the fonts and {len(wording)} fixed words of the issuer's PDFs."],
    }
    return Model({"wording": np.array(wording, np.int64).reshape(-1, 3)}, card)
