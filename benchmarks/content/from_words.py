"""Measurements that start from a document's words."""

import random
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

import tamperlens
from benchmarks.content.edited_screenshots import AMOUNT, MIN_AMOUNTS
from tamperlens import Page, PageSummary
from tamperlens.toolkit.facts import FACTS
from tamperlens.toolkit.text.numbers import digits
from tamperlens.toolkit.words import WORDS
from tamperlens_content import Content
from training.content.edits import EDITS, altered
from training.content.specimens import statement

BLANK = Page(np.zeros((8, 8, 3), np.uint8))


def alarms(pages):
    """The alarms for each page's words, and the CPU seconds that they took once the facts were read."""
    summaries = [
        PageSummary(*(595, 842, number, 0, None, None, True, "document", None, False), extracts, lambda: BLANK)
        for number, words in enumerate(pages, 1)
        for extracts in [dict.fromkeys((WORDS, *FACTS.requires), words)]
    ]
    facts = FACTS.function(None, summaries)
    exhibit = SimpleNamespace(pages=True, extract=lambda _: facts)
    summaries = [replace(it, exhibit=exhibit) for it in summaries]
    start = time.process_time()
    results = Content().using().analyze_exhibit(exhibit, summaries)
    return [it for result in results.values() for it in result.findings if not it.note], time.process_time() - start


def retyped(path, rng):
    """Changes an amount of the first page in each way, and yields what became of it."""
    pages = [page.extract(WORDS) for page in tamperlens.read(path) if page.rendered]
    words = pages[0] if pages and all(word.confidence is None for page in pages for word in page) else []
    amounts = [at for at, word in enumerate(words) if AMOUNT.fullmatch(word.text)]
    if len(amounts) < MIN_AMOUNTS:
        return
    flagged = bool(alarms(pages)[0])
    yield "honest", flagged
    for edit in () if flagged else EDITS:
        word = words[at := rng.choice(amounts)]
        text = altered(word.text, edit, rng)
        found, _ = alarms([[*words[:at], replace(word, text=text), *words[at + 1 :]], *pages[1:]])
        yield from ((edit, bool(found)), ("all edits", bool(found)))
        if found:
            yield "caught, by the right amount", _gap(*found[0].values.values()) == _gap(text, word.text)


def _gap(one, other):
    return abs(int(digits(one)) - int(digits(other)))


def long(seed=0):
    alarms(statement(random.Random(0)).words())
    for lines in (2000, 20_000):
        pages = statement(random.Random(int(seed)), lines).words()
        found, seconds = alarms(pages)
        print(f"{len(pages):4} pages, {1000 * seconds / len(pages):5.1f} ms each, {len(found)} alarms")
