"""Times `document` in processor seconds on a synthetic A4 scan at 200 dpi: `python -m benchmarks.document.speed`."""

from __future__ import annotations

import time
from collections.abc import Callable

import cv2
import numpy as np

from harness.yardstick import yardstick
from tamperlens import Page
from tamperlens_document import Document
from training.document.synthetic import Family
from training.document.synthetic.scanning import scanned

A4 = 1654, 2339
DRAWN_WIDTH = 1240
REPEATS = 3


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    cv2.setNumThreads(1)
    family, placing = Family("invoice"), cv2.getRotationMatrix2D((0, 0), 0.3, A4[0] / DRAWN_WIDTH)
    scan = Page(scanned(family.artwork(20), family.equipment, np.random.default_rng(20), placing, A4).rgb).resaved(90)
    took = min(_seconds(lambda: Document().using().analyze(Page(scan.rgb, jpeg=scan.jpeg))) for _ in range(REPEATS))
    unit = min(_seconds(lambda: yardstick(scan.rgb)) for _ in range(REPEATS))
    print(f"{took:.2f} s, {took / unit:.1f} yardsticks")


if __name__ == "__main__":
    main()
