"""Small documents for the tests, written as text."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tamperlens import Page, PageSummary
from tamperlens.toolkit.facts import FACTS
from tamperlens.toolkit.words import WORDS, Strip, Word
from tamperlens_content import Content

PITCH, HEIGHT, LINE = 10, 18, 28


def typed(text):
    """The words of a page that is set in a fixed-width font."""
    return [
        Word(word[0], Strip(PITCH * sum(word.span()) / 2, LINE * (row + 1), PITCH * len(word[0]), HEIGHT))
        for row, line in enumerate(text.splitlines())
        for word in re.finditer(r"\S+", line)
    ]


def results_of(pages, load=lambda: Page(np.zeros((8, 8, 3), np.uint8))):
    """The result for each page, given as text or as words."""
    summaries = []
    for number, page in enumerate(pages, 1):
        extracts = dict.fromkeys((WORDS, *FACTS.requires), typed(page) if isinstance(page, str) else page)
        facts = {"placement": None, "dpi": None, "rendered": True, "kind": "document", "family": None}
        summaries.append(PageSummary(900, 1200, number, 0, **facts, family_claimed=False, extracts=extracts, load=load))
    exhibit = SimpleNamespace(pages=True, extract=lambda extractor: extractor.function(None, summaries))
    summaries = [replace(it, exhibit=exhibit) for it in summaries]
    results = Content().using().analyze_exhibit(exhibit, summaries)
    return [results[summary] for summary in summaries]


def alarms_in(results):
    return [finding for result in results for finding in result.findings if not finding.note]


def alarms(*pages):
    """What each alarm says is printed and expected."""
    return [(it.values["printed"], it.values["expected"]) for it in alarms_in(results_of(pages))]


def drawn(text, size=22):
    """A picture of a page, whose cells are parted by two spaces or more. Numbers keep their right edge."""
    lines, font = text.splitlines(), ImageFont.load_default(size)
    pitch = 0.66 * size
    picture = Image.new("RGB", (round(pitch * max(map(len, lines))) + 60, 2 * size * (len(lines) + 1)), "white")
    for row, line in enumerate(lines):
        for cell in re.finditer(r"\S+(?: \S+)*", line):
            x, anchor = (cell.end(), "ra") if re.fullmatch(r"[\d., $]+", cell[0]) else (cell.start(), "la")
            ImageDraw.Draw(picture).text((30 + pitch * x, size * (2 * row + 1)), cell[0], "black", font, anchor)
    return picture


def picture_alarms(picture):
    page = Page(np.asarray(picture))
    return alarms_in(results_of([page.extract(WORDS)], load=lambda: page))
