"""Measures `document` on screenshots: `python -m benchmarks.document.screens FONTS PDFS`.

Each honest PDF's first page is drawn at 90 to 170 dpi, and invented pages are added. Every page is screened as it is
and with one amount edited, both saved alike, so headers tell nothing. FONTS is as for training.
"""

from __future__ import annotations

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.document.figures import UNEDITED, Outcome, report
from tamperlens_document import Document
from training.document.screens.designs import font_pairs_in
from training.document.screens.examples import example_of, invented_screenshots, screenshot_of
from training.document.screens.renderers import Screenshot

LOSSY = ("jpeg", "jpeg twice", "messenger")
SEED = 100  # training uses lower ones
_AMOUNT = re.compile(r"[\d.,]+[.,]\d{2,3}")


def measure(title: str, shots: Iterable[Screenshot], fonts: Path) -> None:
    analyzer, pairs, outcomes, cleared = Document().using(), font_pairs_in(fonts), defaultdict(list), []
    for index, shot in enumerate(shots):
        amounts = replace(shot, numbers=[number for number in shot.numbers if _AMOUNT.fullmatch(number.text)])
        for way, delivery in enumerate(("png", LOSSY[index % len(LOSSY)])):
            for edits in (0, 1):
                example = example_of(amounts, np.random.default_rng([SEED, index, way]), pairs, edits, delivery)
                if len(example.edits) < edits:
                    continue
                result = analyzer.analyze(example.page)
                outcomes[delivery].append(Outcome.of(result, example.edits[0][0] if edits else UNEDITED))
                cleared += [] if edits else [result.verdict == "no_traces"]
                if not edits and result.verdict == "suspicious":
                    print(f"  false alarm on page {index}, {delivery}:", result.findings[0].cue, result.findings[0].box)
    for delivery, each in outcomes.items():
        report(f"{title}, {delivery}", each, by_kind=delivery == "png")
    print(f"{title}: {sum(cleared)}/{len(cleared)} honest pictures cleared", flush=True)


def main(fonts: Path, pdfs: Path, invented: int) -> None:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(SEED)
    measure("real PDFs", (screenshot_of(path, rng) for path in sorted(pdfs.glob("*.pdf"))), fonts)
    with closing(invented_screenshots(rng, fonts)) as shots:
        measure("invented", islice(shots, invented), fonts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", type=Path)
    parser.add_argument("pdfs", type=Path)
    parser.add_argument("--invented", type=int, default=60)
    main(**vars(parser.parse_args()))
