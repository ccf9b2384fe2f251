"""python -m benchmarks.content COMMAND

files PATH...        Screens files, and lists the alarms. On honest files, each is a false one.
generated [COUNT]    Generated PDFs of each kind, honest and with one amount changed.
screenshots [COUNT]  The same invoices and payslips as screenshots.
edited PDF...        Screenshots of real PDFs, honest and with one amount painted over.
retyped PDF...       Born-digital PDFs, in whose words one amount is changed.
long [SEED]          The time for statements of about 50 and 500 pages, once their words are read.
speed PICTURE...     OCR against stock RapidOCR.
"""

import random
import sys
import tempfile
import time
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import tamperlens
from benchmarks.content import edited_screenshots, from_words, speed
from tamperlens.testing.running import analyze_file, analyze_pages
from tamperlens_content import Content
from training.content.edits import EDITS, forge
from training.content.specimens import KINDS, specimen

FIRST_SEED = 1000  # lower seeds guided the weights
MAX_PAGES = 6


def flagged(results):
    return any(result.verdict == "suspicious" for result in results)


def picture_flagged(picture, quality):
    with tempfile.NamedTemporaryFile() as file:
        picture.save(file.name, "JPEG" if quality else "PNG", quality=quality, compress_level=1)
        return flagged(analyze_file(Content(), file.name))


def report(outcomes):
    for name, flags in sorted(outcomes.items()):
        print(f"{name:28} {sum(flags):4} of {len(flags):4}  {np.mean(flags):6.1%}")


def files(*paths):
    outcomes, pages, start = defaultdict(list), 0, time.process_time()
    for path in paths:
        try:
            results = analyze_pages(Content(), islice(tamperlens.read(path), MAX_PAGES))
        except tamperlens.Unreadable:
            continue
        pages += len(results)
        outcomes["flagged"].append(flagged(results))
        outcomes["anything checked"].append(any(result.score is not None for result in results))
        for finding in (it for result in results for it in result.findings if not it.note):
            print(f"{path}: {finding.summary}", flush=True)
    report(outcomes)
    print(f"{(time.process_time() - start) / pages:.3f} s of CPU a picture, with decoding")


def generated(count=100):
    outcomes = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "specimen.pdf")
        for kind in KINDS:
            for seed, edit in zip(range(FIRST_SEED, FIRST_SEED + int(count)), cycle(EDITS)):
                sheets = specimen(kind, seed)
                path.write_bytes(sheets.pdf())
                outcomes[f"{kind}, honest"].append(flagged(analyze_file(Content(), path)))
                forge(sheets, edit, random.Random(seed))
                path.write_bytes(sheets.pdf())
                caught = flagged(analyze_file(Content(), path))
                outcomes[f"{kind}, edited"].append(caught)
                outcomes[f"all, {edit}"].append(caught)
    report(outcomes)


def screenshots(count=24):
    outcomes = defaultdict(list)
    for kind in ("invoice", "payslip"):
        for seed, edit, quality in zip(range(FIRST_SEED, FIRST_SEED + int(count)), cycle(EDITS), cycle((0, 70, 0))):
            sheets = specimen(kind, seed)
            outcomes[f"{kind}, honest"].append(picture_flagged(sheets.picture(), quality))
            forge(sheets, edit, random.Random(seed))
            outcomes[f"{kind}, edited"].append(picture_flagged(sheets.picture(), quality))
    report(outcomes)


def edited(*paths):
    outcomes = defaultdict(list)
    for path, edit, largest in zip(paths, cycle(EDITS), cycle((True, True, False))):
        rng = random.Random(Path(path).name)
        try:
            page = next(iter(tamperlens.read(path)))
        except tamperlens.Unreadable:
            continue
        if pair := edited_screenshots.pair(page, edit, rng, largest):
            outcomes["honest"].append(picture_flagged(pair[0], 0))
            outcomes["largest amount edited" if largest else "any amount edited"].append(picture_flagged(pair[1], 0))
    report(outcomes)


def retyped(*paths):
    outcomes = defaultdict(list)
    for path in paths:
        for name, outcome in from_words.retyped(path, random.Random(Path(path).name)):
            outcomes[name].append(outcome)
    report(outcomes)


COMMANDS = {it.__name__: it for it in (files, generated, screenshots, edited, retyped, from_words.long)}
COMMANDS["speed"] = lambda *paths: speed.compare(paths)

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    COMMANDS[sys.argv[1]](*sys.argv[2:])
