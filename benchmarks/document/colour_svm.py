"""The document paper's kernel × grid table and ν curve: `python -m benchmarks.document.colour_svm FOLDER`.

FOLDER holds a folder for each family, with enrol/, authentic/ and forged/. Each cell gives the untouched pages accepted
and the forgeries caught, with the boundary set on held-out pages and, in brackets, with the SVM's own.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.document.figures import UNEDITED, Outcome, pages_in, report
from tamperlens import Page
from tamperlens_document.colour_svm import boundary
from tamperlens_document.colour_svm.features import colour_features
from tamperlens_document.regions import regions_of

GRIDS = 3, 4, 5
PAPER = {"linear": (95.74, 98.58, 97.8), "polynomial": (97.87, 98.58, 98.5), "rbf": (94, 43.26, 86.5)}
Features = dict[tuple[str, int], list[np.ndarray]]


def _recoloured(page: Page) -> Iterator[tuple[str, np.ndarray]]:
    yield "yellow paper", page.rgb * np.float32([1, 0.93, 0.65])
    yield "grey paper", page.rgb * np.float32(0.7)
    ink = cv2.resize(page.cached(regions_of).ink.darkness, (page.width, page.height))[..., None] / np.float32(100)
    yield "blue ink", page.rgb + ink.clip(max=1) * (np.float32([40, 70, 200]) - page.rgb)


def _measure(family: Path) -> Features:
    features: Features = defaultdict(list)
    for part in ("enrol", "authentic", "forged"):
        for at, (_, page) in enumerate(pages_in(family / part)):
            for grid in GRIDS:
                features[part, grid].append(colour_features(page, grid))
            for name, rgb in _recoloured(page) if part == "authentic" and at < 3 else ():
                features[name, 4].append(colour_features(Page(rgb.astype(np.uint8)), 4))
    return features


def _scores(features: Features, part: str, kernel: str, grid: int, nu: float, own: bool = False) -> np.ndarray:
    enrolled = np.array(features["enrol", grid])
    arrays = boundary.solve(enrolled, kernel, nu) if own else boundary.fit(enrolled, kernel, nu)[0]
    return np.array([boundary.score(arrays, kernel, row) for row in features[part, grid]])


def _cell(families: dict[str, Features], kernel: str, grid: int, nu: float) -> str:
    def flagged(part: str, own: bool) -> float:
        return np.mean(
            np.concatenate([_scores(each, part, kernel, grid, nu, own) for each in families.values()]) >= 0.5
        )

    held_out, own = (f"{1 - flagged('authentic', way):4.0%} / {flagged('forged', way):3.0%}" for way in (False, True))
    return f"{held_out} ({own})"


def main(folder: Path) -> None:
    cv2.setNumThreads(1)
    families = {family.name: _measure(family) for family in sorted(folder.iterdir())}
    for kernel, published in PAPER.items():
        for grid, theirs in zip(GRIDS, published, strict=True):
            print(f"{kernel:10} {grid}×{grid}: {_cell(families, kernel, grid, 0.01)}; the paper {theirs}%")
    for nu in (0.01, 0.05, 0.1, 0.2, 0.5, 0.8):
        print(f"ν = {nu:4}: {_cell(families, 'polynomial', 4, nu)}")
    parts = {"authentic": UNEDITED, "forged": "forged"}
    for name, each in families.items():
        scores = {kind: _scores(each, part, "polynomial", 4, 0.01) for part, kind in parts.items()}
        report(name, [Outcome(kind, score, None) for kind in scores for score in scores[kind]])
    for change in ("yellow paper", "grey paper", "blue ink"):
        rejected = np.concatenate([_scores(each, change, "polynomial", 4, 0.01) for each in families.values()]) >= 0.5
        print(f"{change}: {rejected.sum()}/{len(rejected)} rejected")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
