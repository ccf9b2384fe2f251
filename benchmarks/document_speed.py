"""Times `document` in processor seconds on a synthetic A4 invoice: `python -m benchmarks.document_speed`."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from benchmarks.yardstick import yardstick
from tamperlens import Page
from tamperlens_document import ColourSvm, Document
from training.document.synthetic import Family
from training.document.synthetic.scanning import scanned

DRAWN_AT = 150  # dpi


def _invoice(number: int, dpi: int) -> Page:
    family, scale = Family("invoice"), dpi / DRAWN_AT
    placing = cv2.getRotationMatrix2D((0, 0), 0.3, scale)
    size = round(1240 * scale), round(1754 * scale)
    sheet = scanned(family.artwork(number), family.equipment, np.random.default_rng(number), placing, size)
    return Page(sheet.rgb).resaved(90)


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _screen(scan: Page, families: list[Document]) -> None:
    page = Page(scan.rgb, jpeg=scan.jpeg)
    max(families, key=lambda family: family.match(page)).analyze(page)


def main() -> None:
    cv2.setNumThreads(1)
    pages, start = [_invoice(number, 200) for number in range(20)], time.process_time()
    model = Document().using().enrol(pages)
    ColourSvm().using().enrol([Page(page.rgb) for page in pages])
    print(f"Enrolling twenty pages at 200 dpi, both analyzers: {time.process_time() - start:.0f} s")
    pages.clear()
    families = [Document().using(model) for _ in range(5)]
    for dpi in (100, 200, 600):
        scan = _invoice(20, dpi)
        took = min(_seconds(partial(_screen, scan, families)) for _ in range(2))
        unit = _seconds(partial(yardstick, scan.rgb))
        print(f"{dpi} dpi, matched against five families and examined: {took:.2f} s, {took / unit:.1f} yardsticks")


if __name__ == "__main__":
    main()
