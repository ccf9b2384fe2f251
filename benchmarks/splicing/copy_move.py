"""Measures the copy-move cue on copies that it generates: `python -m benchmarks.splicing.copy_move FOLDER [STEP]`.

FOLDER holds unedited photographs, of which every STEP-th is cropped to 512×512 and given one copy, of about 500 to
12,000 pixels, in each row of the table. F1 is against both ends of the copy, and a miss counts as zero.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from harness.marks import pixel_f1
from harness.yardstick import yardstick
from tamperlens import Page, read
from tamperlens_photo.splicing.cues.copy_move import copy_move
from training.photo.copy_move import forge, turn

SIDE, RADII, SMALL_RADII = 512, (14, 65), (8, 14)
Random = np.random.Generator


def _noisy(rgb: np.ndarray) -> Page:
    return Page(np.clip(np.random.default_rng(0).normal(rgb + 0.5, 5), 0, 255).astype(np.uint8))


MOVES: dict[str, Callable[[Random], np.ndarray]] = {
    "shifted": lambda random: np.eye(2),
    "turned": lambda random: turn(random.uniform(0, 360)),
    "scaled 0.6 to 1.7": lambda random: np.eye(2) * np.exp(random.uniform(-0.52, 0.52)),
    "mirrored": lambda random: np.diag([-1.0, 1.0]),
    "stretched": lambda random: np.eye(2) + random.uniform(-0.2, 0.2, (2, 2)),
}
HANDLING: dict[str, Callable[[np.ndarray], Page]] = {
    "JPEG 75": lambda rgb: Page(rgb).resaved(75),
    "noise of sigma 5": _noisy,
    "3×3 blur": lambda rgb: Page(cv2.blur(rgb, (3, 3))),
}


def _row(name: str, trials: list[tuple[Page, np.ndarray | None]]) -> None:
    flagged, f1s, costs = [], [], []
    for page, truth in trials:
        start = time.process_time()
        evidence = copy_move(page)
        middle = time.process_time()
        yardstick(page.rgb)
        costs.append((middle - start) / (time.process_time() - middle))
        flagged.append(any(item.score >= 0.5 for item in evidence))
        if truth is not None:
            f1s.append(pixel_f1(evidence, truth))
    f1 = f"{np.mean(f1s):.2f}" if f1s else ""
    print(f"| {name} | {sum(flagged)} of {len(flagged)} | {f1} | {np.median(costs):.1f} |", flush=True)


def main(folder: Path, step: int) -> None:
    cv2.setNumThreads(1)
    photos = [page.rgb[:SIDE, :SIDE] for path in sorted(folder.iterdir())[::step] for page in read(path)]
    photos = [rgb for rgb in photos if min(rgb.shape[:2]) >= SIDE // 2]
    random = np.random.default_rng(0)
    print("| Copy | Flagged | Pixel F1 | Median yardsticks |\n|---|---|---|---|")
    _row("none", [(Page(rgb), None) for rgb in photos])
    forged = {name: [forge(random, rgb, move(random), RADII) for rgb in photos] for name, move in MOVES.items()}
    for name, made in forged.items():
        _row(name, [(Page(rgb), truth) for rgb, truth in made])
    small = [forge(random, rgb, np.eye(2), SMALL_RADII) for rgb in photos]
    _row("shifted, 16 to 28 pixels across", [(Page(rgb), truth) for rgb, truth in small])
    mixed = [forged[list(MOVES)[index % len(MOVES)]][index] for index in range(len(photos))]
    for name, handle in HANDLING.items():
        _row(f"any of those, then {name}", [(handle(rgb), truth) for rgb, truth in mixed])


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1)
