"""Documents that are typed as plain text, and the facts that they give."""

import re
from collections import defaultdict

from tamperlens.toolkit.facts.reading import read_document
from tamperlens.toolkit.text.rows import rows_of
from tamperlens.toolkit.words import Strip, Word

WIDTH, HEIGHT, LINE = 6, 10, 14  # of a character, in pixels


def words_of(page, confidence=None):
    """A line that starts with "^" is printed half a line higher."""
    words, y = [], 0
    for line in page.splitlines():
        y += LINE * 0.5 if line.startswith("^") else LINE
        for word in re.finditer(r"\S+", re.sub(r"^\^", " ", line)):
            strip = Strip(WIDTH * (word.start() + word.end()) / 2, y, WIDTH * len(word[0]), HEIGHT)
            words.append(Word(word[0], strip, confidence))
    return words


def read(text, confidence=None):
    """The values of each name. A form feed starts a page, and with a `confidence` the words are OCR's."""
    found = defaultdict(list)
    for reading in read_document(rows_of([words_of(page, confidence) for page in text.split("\f")])):
        found[reading.name].append(reading.value)
    return found


def says(text, confidence=None, **expected):
    """Asserts the main value of each name, or all of them for a list, or that there is none for None."""
    found = read(text, confidence)
    found["entries"] = [f"{it['date']} {it['amount']}" for it in found["transaction"]]
    found["descriptions"] = [it["description"] for it in found["transaction"]]
    given = {
        name: found[name] if isinstance(it, list) else next(iter(found[name]), None) for name, it in expected.items()
    }
    wrong = {name: value for name, value in given.items() if value != expected[name]}
    assert not wrong, f"Read {wrong}"
