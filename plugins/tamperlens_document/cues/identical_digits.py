"""Finds digits with the very same pixels in a layered scan's text mask, where every other digit is unique.

The edge of a scanned digit is ragged in its own way. Digits that were typed or copied in later repeat exactly.
"""

from __future__ import annotations

from collections import defaultdict

from tamperlens import Page
from tamperlens.toolkit.boxes import around, scaled, slices
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import UNSURE, evidence_at
from tamperlens_document.screens.glyphs import glyphs_of
from tamperlens_document.screens.numbers import numbers_of

SHORTEST = 12  # pixels; smaller digits, and a 1 of any size, may be equal by chance
MOST_NUMBERS = 3  # with more repeating, the coder stored one shape for many, or the page was never printed
FEWEST_DIGITS = 20
MARGIN = 0.06  # of the page's height, where machines print a fax's header or a page's number
SURE = 1.5


def identical_digits(page: Page) -> list[Evidence]:
    glyphs, numbers = page.cached(glyphs_of), page.cached(numbers_of)
    owners = defaultdict(list)
    for number, digits in enumerate(numbers.members):
        for box in glyphs.boxes[digits].tolist():
            if SHORTEST <= box[3] < 2 * box[2] and MARGIN < box[1] / len(glyphs.mask) < 1 - MARGIN:
                owners[box[2], glyphs.mask[slices(box)].tobytes()].append(number)
    repeated = [each for each in owners.values() if len(each) > 1]
    doubted = {number: each for each in repeated for number in each}
    if len(doubted) > MOST_NUMBERS or len(owners) < FEWEST_DIGITS:
        return []
    boxes = {number: scaled(around(glyphs.boxes[numbers.members[number]]), glyphs.scale) for number in doubted}
    summary = "This number seems to have been typed or pasted in: its digits repeat exactly, as scanned ones never do."
    # One pair of digits in two different numbers may still be chance on a very clean print.
    return [
        evidence_at(
            "duplicate", boxes[number], SURE if twins.count(number) > 1 or len(repeated) > 1 else UNSURE, summary
        )
        for number, twins in doubted.items()
    ]
