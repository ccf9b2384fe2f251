"""Error rates and speed of `pdf`. Printing and compressing need `pdftocairo` and `gs`, and `make` needs Chromium
and LibreOffice.

    make FOLDER       writes invented invoices there, by five producers
    honest FOLDER…    screens the first pages of each file as it is
    edits FOLDER…     changes one amount in each file in each way, and also handles each file honestly
    speed FOLDER…     times `pdf` and `provenance` on first pages, beside the yardstick
"""

import argparse
import logging
import random
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pypdf.errors import PyPdfError
from pypdfium2 import raw

from harness.yardstick import yardstick
from tamperlens import Page, Result, Unreadable, read
from tamperlens_pdf import Pdf
from tamperlens_provenance import Provenance
from training.pdf import forgeries, handling, invoices

PAGES = 2
A4 = (2339, 1654, 3)  # at 200 dpi
INVOICES_PER_PRODUCER = 16
MAX_EDITED_BYTES = 600_000  # larger files only make the libraries slow
_CANNOT_EDIT = (
    forgeries.Impossible,
    pikepdf.PikepdfError,
    pdfium.PdfiumError,
    PyPdfError,
    subprocess.SubprocessError,
    NotImplementedError,
)


def born_digital_pages(path: Path, count: int) -> Iterator[Page]:
    """Those of the first pages that paint any text."""
    with suppress(pdfium.PdfiumError, Unreadable), closing(pdfium.PdfDocument(path)) as document:
        texts = (
            text
            for index in range(min(count, len(document)))
            for text in document[index].get_objects([raw.FPDF_PAGEOBJ_TEXT])
        )
        if any(raw.FPDFTextObj_GetTextRenderMode(text) != raw.FPDF_TEXTRENDERMODE_INVISIBLE for text in texts):
            yield from (page for page in takewhile(lambda page: page.number <= count, read(path)) if page.rendered)


def screened(path: Path, count: int = PAGES) -> Result | None:
    """The result of the most suspicious page, or None for a file without born-digital pages."""
    results = [Pdf().using().analyze(page) for page in born_digital_pages(path, count)]
    return max(results, key=lambda result: -1 if result.score is None else result.score, default=None)


def honest(paths: list[Path]) -> None:
    verdicts: dict[str, Counter[str]] = {}
    for path in paths:
        if result := screened(path):
            verdicts.setdefault(path.parent.name, Counter())[result.verdict] += 1
            if result.verdict == "suspicious":
                print(f"{path.parent.name}/{path.name}: {result.findings[0].summary}", flush=True)
    for name, counts in {**verdicts, "all": sum(verdicts.values(), Counter())}.items():
        print(f"{name:32} {counts['suspicious']} of {counts.total()} flagged; abstained on {counts['inconclusive']}")


def edits(paths: list[Path], keep: Path) -> None:
    tried, flagged = Counter[str](), Counter[str]()
    for path in paths:
        if path.stat().st_size > MAX_EDITED_BYTES or not (result := screened(path, 1)) or result.verdict != "no_traces":
            continue
        try:
            target = forgeries.target_in(path.read_bytes(), random.Random(path.name))
        except _CANNOT_EDIT:
            continue
        ways = {f"usual: {way.__name__}": partial(way, target) for way in forgeries.USUAL}
        ways |= {f"careful: {way.__name__}": partial(way, target) for way in forgeries.CAREFUL}
        ways |= {f"honest: {way.__name__}": partial(way, target.data, target.patch) for way in handling.ALL}
        for name, make in ways.items():
            copy = keep / f"{name.replace(': ', '-')}-{path.name}"
            with suppress(*_CANNOT_EDIT):
                copy.write_bytes(make())
                result = screened(copy, 1)
                for group in (name, f"{name.partition(':')[0]}: all"):
                    tried[group] += 1
                    flagged[group] += bool(result and result.verdict == "suspicious")
    for name in sorted(tried):
        print(f"{name.replace('_', ' '):40} {flagged[name]:4} of {tried[name]:4} flagged")


def speed(paths: list[Path]) -> None:
    a4 = np.random.default_rng(0).integers(0, 256, A4, np.uint8)
    seconds = []
    for path in paths:
        if any(born_digital_pages(path, 1)):
            page, start = next(read(path)), time.process_time()
            Pdf().using().analyze(page)
            middle = time.process_time()
            if page.exhibit:
                Provenance().using().analyze_exhibit(page.exhibit, [page.summary(Provenance.requires)])
            seconds.append((middle - start, time.process_time() - middle))
    start = time.process_time()
    yardstick(a4)
    unit = time.process_time() - start
    for name, spent in zip(("pdf", "provenance"), np.transpose(seconds), strict=True):
        median, most = np.percentile(spent, (50, 90))
        print(
            f"{name}: median {median * 1000:.1f} ms, {median / unit:.3f} yardsticks; 9 in 10 under {most * 1000:.0f} ms"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["make", "honest", "edits", "speed"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder for the files that `edits` makes")
    given = parser.parse_args()
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    found = sorted(path for folder in given.folders for path in folder.rglob("*.pdf"))
    if given.measure == "make":
        for producer in invoices.PRODUCERS:
            producer([invoices.Invoice.invented(seed) for seed in range(INVOICES_PER_PRODUCER)], given.folders[0])
    elif given.measure == "edits":
        with tempfile.TemporaryDirectory() as scratch:
            edits(found, given.keep or Path(scratch))
    else:
        {"honest": honest, "speed": speed}[given.measure](found)
