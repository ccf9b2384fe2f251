"""Turns a screenshot that lies on its side or its head, since its glyphs are measured along level lines."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tamperlens import Page
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.words import WORDS

_BLOCK = 16


def upright(page: Page) -> Page:
    """The page as it is read. Of its JPEG, only the tables and the grid still hold."""
    return page.cached(_turned) if page.cached(_quarter_turns) else page


def turned_back(page: Page, evidence: Evidence) -> Evidence:
    """Evidence that was found on the upright page, with its box on the page as it lies."""
    if evidence.box is None:
        return evidence
    (x, y, width, height), sides = evidence.box, upright(page).gray.shape
    for turn in range(page.cached(_quarter_turns)):
        x, y, width, height = sides[turn % 2] - y - height, x, height, width
    return replace(evidence, box=(x, y, width, height))


def _turned(page: Page) -> Page:
    whole_blocks = page.rgb[: page.height // _BLOCK * _BLOCK, : page.width // _BLOCK * _BLOCK]
    return Page(np.ascontiguousarray(np.rot90(whole_blocks, page.cached(_quarter_turns))), jpeg=page.jpeg)


def _quarter_turns(page: Page) -> int:
    """By how many the text is turned clockwise."""
    direction = sum(word.strip.length * complex(*word.strip.direction) for word in page.extract(WORDS))
    return round(float(np.angle(direction, deg=True)) / 90) % 4
