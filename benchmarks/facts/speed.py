"""The CPU time from a page's words to its facts, in yardsticks, and how it grows with a statement's pages."""

import re
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import median

from harness.yardstick import yardstick
from tamperlens import formats
from tamperlens.toolkit.facts.reading import read_document
from tamperlens.toolkit.text.rows import rows_of
from tamperlens.toolkit.words import WORDS
from training.applications import invent, write

CASES = 9


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def read(pages):
    return list(read_document(rows_of(pages)))


def varied(words, number):
    """The page with other descriptions, so that no cache knows it."""
    letters = "".join(chr(ord("a") + int(digit)) for digit in str(number))
    return [
        replace(it, text=it.text + letters)
        if re.fullmatch(r"[A-Z][a-z]+(?:mere|berg|field|lex|mont|ton)", it.text)
        else it
        for it in words
    ]


def measure():
    ratios, fullest = defaultdict(list), []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(CASES + 1):
            for name, facts in write(invent(seed, None), Path(folder))["files"].items():
                if name.endswith(".pdf"):
                    pages = list(formats.read(Path(folder, name)))
                    words = [page.extract(WORDS) for page in pages]
                    ratio = seconds(read, words) / sum(seconds(yardstick, page.rgb) for page in pages)
                    ratios[facts["type"][0]] += [ratio] * bool(seed)  # the first case loads the tables
                    fullest = max(fullest, words[0], key=len)
    for kind, each in ratios.items():
        print(f"{kind}: {median(each):.3f} yardsticks a page, at most {max(each):.3f}, on {len(each)} files")
    for count in (5, 50, 500):
        pages = [varied(fullest, number) for number in range(count)]
        print(f"{count} pages of {len(fullest)} words: {1000 * seconds(read, pages) / count:.1f} ms a page")
