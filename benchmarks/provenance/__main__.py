"""Error rates of `provenance`: `python -m benchmarks.provenance thumbnails|files|growth FOLDER…`.

`thumbnails` handles or edits each camera original, and compares the result with the camera's own thumbnail.
`files` screens the first pages of every file as it is, and lists those found suspicious.
`growth` takes no folder. It times PDFs of 200 and 2,000 pages, with one edit among a few or many revisions.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import chain, takewhile
from pathlib import Path

import cv2
import numpy as np

from tamperlens import Page, Unreadable, read
from tamperlens.toolkit.metadata import metadata_of
from tamperlens_provenance import Provenance
from tamperlens_provenance.pdf.history import history_of
from tamperlens_provenance.pdf.revisions import revisions_of
from tamperlens_provenance.thumbnail import thumbnail_evidence
from training.pdf.writer import Pdf, text
from training.photo.retouching import cropped, reframings, tonings

PAGES = 3


def patched(rgb: np.ndarray, other: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    (height, width), edited, side = rgb.shape[:2], rgb.copy(), int(rgb.shape[1] * share)
    y, x = rng.integers(height - side), rng.integers(width - side)
    edited[y : y + side, x : x + side] = cv2.resize(other, (width, height))[y : y + side, x : x + side]
    return edited


def variants(rgb: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    yield "honest: as taken", rgb
    rgb = cv2.resize(rgb, (800, round(800 * rgb.shape[0] / rgb.shape[1])), interpolation=cv2.INTER_AREA)
    for name, handled in chain(reframings(rgb, rng), tonings(rgb)):
        yield f"honest: {name}", np.asarray(handled).clip(0, 255).astype(np.uint8)
    for share in (0.05, 0.1, 0.3):
        yield f"edited: a patch of {share:.0%} of the width", patched(rgb, other, share, rng)
    yield "edited: cropped to 70% and patched", patched(cropped(rgb, 0.7, 0.7, rng), other, 0.2, rng)
    yield "edited: brightened and patched", (255 * (patched(rgb, other, 0.1, rng) / 255) ** 0.6).astype(np.uint8)
    yield "edited: another picture", other


def thumbnails(paths: list[Path]) -> None:
    flagged, tried, rng, other = Counter[str](), 0, np.random.default_rng(0), None
    for page in (page for path in paths for page in first_pages(path)):
        thumbnail = metadata_of(page.exhibit).thumbnail if page.exhibit else b""
        if thumbnail and min(page.width, page.height) >= 400:
            if other is not None:
                tried += 1
                for name, rgb in variants(page.rgb, other, rng):
                    flagged[name] += any(found.score for found in thumbnail_evidence(thumbnail, rgb))
            other = page.rgb
    for name, count in flagged.items():
        print(f"{name:42} {count:3} of {tried} flagged")


def first_pages(path: Path) -> Iterator[Page]:
    try:
        yield from takewhile(lambda page: page.number <= PAGES, read(path))
    except Unreadable:
        return


def files(paths: list[Path]) -> None:
    analyzer, seconds, flagged = Provenance().using(), [], 0
    for path in paths:
        pages = list(first_pages(path))
        if not (pages and pages[0].exhibit):
            continue
        start = time.process_time()
        results = analyzer.analyze_exhibit(pages[0].exhibit, [page.summary(analyzer.requires) for page in pages])
        seconds.append(time.process_time() - start)
        evidence = [finding for result in results.values() for finding in result.findings if not finding.note]
        for sentence in results[next(iter(results))].unchecked:
            print(f"{path.name} (unchecked): {sentence}")
        if evidence:
            flagged += 1
            print(f"{path.name}: {evidence[0].summary}", flush=True)
    print(f"{flagged} of {len(seconds)} readable files are suspicious; median {np.median(seconds) * 1000:.1f} ms")


def growth() -> None:
    for pages, saves, numbered in ((200, 5, False), (2000, 5, False), (2000, 50, False), (200, 5, True)):
        pdf = Pdf()
        for number in range(pages):
            pdf.page(text(f"Page {number}") + text("120.00", 100, 245))
        for save in range(saves):
            pdf.save()
            pdf.page(text(f"Page {save}") + text("120.00" if save else "920.00", 100, 245), replacing=pdf.kids[save])
        for number in range(saves, pages * numbered):
            pdf.page(
                text(f"Page {number}") + text("120.00", 100, 245) + text(number, 200, 8), replacing=pdf.kids[number]
            )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "long.pdf")
            path.write_bytes(pdf.save())
            start = time.process_time()
            found = [evidence for _, evidence, _ in history_of(path, revisions_of(path, [])) if evidence.score]
        name = f"{pages} pages, {saves} updates{', the last numbering every page' * numbered}"
        print(f"{name}: {len(found)} edit found in {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["thumbnails", "files", "growth"])
    parser.add_argument("folders", type=Path, nargs="*")
    given = parser.parse_args()
    found = sorted(path for folder in given.folders for path in folder.rglob("*") if path.is_file())
    {"thumbnails": thumbnails, "files": files, "growth": lambda _: growth()}[given.measure](found)
