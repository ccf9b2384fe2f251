"""Compares `benford_features` with the yardstick, in time and value: `python -m benchmarks.benford.speed PHOTO`.

The photo is cropped or tiled to each size. Times are the best of several runs, in CPU seconds of one thread.
"""

from __future__ import annotations

import sys
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from harness.yardstick import in_paper_order, yardstick
from tamperlens import read
from tamperlens_photo import benford_features

SIZES = (384, 256), (1632, 1224), (4000, 3000)


def main(photo: Path) -> None:
    whole = next(iter(read(photo))).rgb
    print("| Size | Tuned | Yardstick | Ratio | Features within 1e-9 | Largest difference |\n|---|---|---|---|---|---|")
    for width, height in SIZES:
        rgb = np.tile(whole, (height // len(whole) + 1, width // whole.shape[1] + 1, 1))[:height, :width].copy()
        gaps = np.abs(benford_features(rgb) - in_paper_order(yardstick(rgb)))
        tuned, plain = (
            min(timeit.repeat(partial(features, rgb), timer=time.process_time, number=1, repeat=3))
            for features in (benford_features, yardstick)
        )
        times = f"{tuned * 1e3:.1f} ms | {plain * 1e3:.0f} ms | {plain / tuned:.0f}×"
        print(f"| {width}×{height} | {times} | {(gaps < 1e-9).sum()} | {gaps.max():.1g} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
