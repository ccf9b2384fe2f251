"""Measures `document` on generated edits: `python -m benchmarks.document.edits [--scans FOLDER] [--fonts FOLDER]`.

Without --scans, every kind of edit is made on synthetic certificates and ID cards, and honest ones are handled in many
ways. With it, words and single characters are edited on the enrol/ pages of those families, with no family enrolled.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.document.figures import Outcome, pages_in, report
from tamperlens import Page
from tamperlens_document import Document
from training.document.scans.examples import with_its_words
from training.document.synthetic import EDITS, Family, Typeface
from training.document.synthetic.artwork import pick, typefaces_in
from training.document.synthetic.edits import WORD_EDITS, Forger


def _resized(rgb: np.ndarray, by: float) -> np.ndarray:
    return cv2.resize(rgb, None, fx=by, fy=by, interpolation=cv2.INTER_AREA if by < 1 else cv2.INTER_CUBIC)


def _turned(rgb: np.ndarray, degrees: float) -> np.ndarray:
    padded = cv2.copyMakeBorder(rgb, 90, 90, 90, 90, cv2.BORDER_CONSTANT, value=(245, 245, 245))
    size = padded.shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1)
    return cv2.warpAffine(padded, turn, size, borderMode=cv2.BORDER_REPLICATE)


def _photographed(rgb: np.ndarray) -> np.ndarray:
    """On a dark table, at a slant, under a lamp to one side."""
    size = np.array(rgb.shape[1::-1])
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
    seen = np.array([[0.13, 0.09], [1.06, 0.12], [1.12, 1.1], [0.07, 1.08]]) * size
    slant = cv2.getPerspectiveTransform(corners.astype(np.float32), seen.astype(np.float32))
    shot = cv2.warpPerspective(rgb, slant, (size * 1.2).astype(int).tolist(), borderValue=(70, 50, 35))
    lit = shot * np.linspace(0.7, 1, shot.shape[1])[:, None] + np.random.default_rng(0).normal(0, 2, shot.shape)
    return lit.clip(0, 255).astype(np.uint8)


HANDLING: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as scanned": lambda rgb: rgb,
    "halved": lambda rgb: _resized(rgb, 0.5),
    "doubled": lambda rgb: _resized(rgb, 2),
    "skewed 8°": lambda rgb: _turned(rgb, 8),
    "on its side": np.rot90,
    "photographed": _photographed,
}


def synthetic(faces: Sequence[Typeface], each: int) -> None:
    """Scans are lossless, so that no edit is given away by an earlier JPEG; all are then saved at quality 90."""
    outcomes, handled = [], defaultdict(list)
    scripts = sorted({face.script for face in faces}, reverse=True)
    for issuer, layout in enumerate(["certificate", "id-card", "id-card"]):
        script = scripts[issuer % len(scripts)]
        family = Family(layout, 100 + issuer, [face for face in faces if face.script == script], quality=0)
        analyzer = Document().using(Document().using().enrol([Page(family.page(n)).resaved(90) for n in range(12)]))
        lacking = "portrait" if layout == "certificate" else "stamp"
        edits = [kind for kind in EDITS if kind != lacking] * each
        for number, kind in enumerate(edits, 100):
            rgb, mask = family.edited(number, kind)
            outcomes.append(Outcome.of(analyzer.analyze(Page(rgb, family_claimed=True).resaved(90)), kind, mask))
        for number in range(50, 50 + 4 * each):
            for way, handle in list(HANDLING.items())[: None if number < 50 + each else 1]:
                page = Page(handle(family.page(number)), family_claimed=True).resaved(90)
                handled[way].append(Outcome.of(analyzer.analyze(page)))
    report("synthetic, enrolled", outcomes + handled["as scanned"], by_kind=True)
    for way, honest in handled.items():
        report(f"synthetic, {way}", honest)


def on_real_scans(folder: Path, faces: Sequence[Typeface], each: int) -> None:
    savings: dict[str, Callable[[np.ndarray], Page]] = {"PNG": Page, "JPEG 75": lambda rgb: Page(rgb).resaved(75)}
    outcomes, rng, analyzer = defaultdict(list), np.random.default_rng(0), Document().using()
    for family in sorted(folder.iterdir()):
        sheets = [
            with_its_words(page, pick(rng, faces))
            for _, page in islice(pages_in(family / "enrol"), each * len(WORD_EDITS))
        ]
        for at, sheet in enumerate(sheets):
            forger, kind = Forger(sheet, sheets[at - 1], rng, faces), WORD_EDITS[at % len(WORD_EDITS)]
            forger.make(kind)
            for name, save in savings.items():
                outcomes[name].append(Outcome.of(analyzer.analyze(save(sheet.rgb))))
                outcomes[name].append(Outcome.of(analyzer.analyze(save(forger.rgb)), kind, forger.mask))
    for name, found in outcomes.items():
        report(f"real scans saved as {name}, no family", found, by_kind=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=Path)
    parser.add_argument("--fonts", type=Path, help="font files; names with Arabic or CJK add those scripts")
    parser.add_argument("--each", type=int, default=2, help="edits of each kind in each family")
    asked = parser.parse_args()
    cv2.setNumThreads(1)
    typefaces = typefaces_in(asked.fonts) if asked.fonts else [Typeface()]
    if asked.scans:
        on_real_scans(asked.scans, typefaces, asked.each)
    else:
        synthetic(typefaces, asked.each)
