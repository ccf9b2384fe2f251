"""Counts false alarms in folders of unedited pages of no family: `python -m benchmarks.document.alarms FOLDER...`."""

from __future__ import annotations

import argparse
from pathlib import Path

import cv2

from benchmarks.document.figures import Outcome, pages_in, report
from tamperlens_document import Document


def main(folders: list[Path]) -> None:
    cv2.setNumThreads(1)
    analyzer = Document().using()
    for folder in folders:
        outcomes = []
        for path, page in pages_in(folder):
            result = analyzer.analyze(page)
            outcomes.append(Outcome.of(result))
            if result.verdict == "suspicious":
                print(f"  {path.name} {result.score:.2f}", result.findings[0].cue, result.findings[0].box)
        report(folder.name, outcomes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    main(**vars(parser.parse_args()))
