"""Groups a screenshot's glyphs into numbers, without reading any other text."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens import Page
from tamperlens_document.screens.glyphs import Glyphs, glyphs_of
from tamperlens_document.screens.models import NO_DIGIT, digit_inputs, digit_probabilities, shipped_weights

SHORTEST_DIGIT = 6  # pixels
LIKELY_DIGIT, POSSIBLE_DIGIT = 0.5, 0.1  # probabilities
MOST_NUMBERS, MOST_DIGITS = 1000, 24
_REACH = 0.6  # of a glyph's height, on each side: a phrase is joined across a space or one erased digit
_OFF_THE_LINE = 0.3  # of a digit's height, from which a glyph is a superscript
_FULL_HEIGHT = 0.72  # of a digit's; what is shorter beside it is a separator or a small letter


@dataclass(frozen=True)
class Numbers:
    """The numbers among some glyphs.

    Attributes:
        members: For each number, the rows of its digits in the glyphs, from left to right.
        classes: For each glyph, the digit that it is likeliest to be.
        digit_chances: For each glyph, the probability that it is a digit at all.
        phrases: For each glyph, the label of the phrase that it belongs to.
    """

    members: list[np.ndarray]
    classes: np.ndarray
    digit_chances: np.ndarray
    phrases: np.ndarray


def numbers_of(page: Page) -> Numbers:
    """The page's numbers, by the shipped digit classifier. Call it through `page.cached`."""
    glyphs = page.cached(glyphs_of)
    return find_numbers(glyphs, digit_probabilities(digit_inputs(glyphs), shipped_weights()))


def find_numbers(glyphs: Glyphs, probabilities: np.ndarray) -> Numbers:
    """Runs of two digits or more, given each glyph's `digit_probabilities`."""
    chances = (1 - probabilities[:, NO_DIGIT]) * (glyphs.boxes[:, 3] >= SHORTEST_DIGIT)
    phrases, members = _phrases(glyphs), []
    order = np.lexsort((glyphs.boxes[:, 0], phrases))
    for phrase in np.split(order, np.flatnonzero(np.diff(phrases[order])) + 1):
        if (likely := chances[phrase] > LIKELY_DIGIT).sum() < 2:
            continue
        _, tops, _, heights = glyphs.boxes[phrase].T
        height, middle = np.median(heights[likely]), np.median((tops + heights / 2)[likely])
        full = (heights > _FULL_HEIGHT * height) & (np.abs(tops + heights / 2 - middle) < _OFF_THE_LINE * height)
        line = phrase[full]
        is_digit = chances[line] > POSSIBLE_DIGIT
        # One unreadable glyph between two digits is taken for a digit: it may be the one that was altered.
        is_digit[1:-1] |= (
            (chances[line[:-2]] > LIKELY_DIGIT) & (chances[line[2:]] > LIKELY_DIGIT) & ~_is_thin(glyphs, line[1:-1])
        )
        gaps = np.diff(glyphs.boxes[line, 0]) - glyphs.boxes[line[:-1], 2]
        runs = np.split(line, np.flatnonzero(np.diff(is_digit) | (gaps > 2 * _REACH * height)) + 1)
        members += [run for run in runs if len(run) <= MOST_DIGITS and (chances[run] > LIKELY_DIGIT).sum() >= 2]
    return Numbers(members[:MOST_NUMBERS], probabilities[:, :NO_DIGIT].argmax(1), chances, phrases)


def is_amount(glyphs: Glyphs, digits: np.ndarray) -> bool:
    """Whether a point or a comma stands before the last two or three digits."""
    lefts, tops, widths, heights = glyphs.boxes[digits].T
    x, y, width, height = glyphs.boxes.T
    middle, tall, baseline = x + width / 2, np.median(heights), np.median(tops + heights)
    marks = middle[(height < 0.65 * tall) & (width < 0.5 * tall) & (np.abs(y + height / 2 - baseline) < 0.3 * tall)]
    centres = lefts + widths / 2
    return any(((marks > centres[-last - 1]) & (marks < centres[-last])).any() for last in (2, 3) if len(digits) > last)


def _is_thin(glyphs: Glyphs, rows: np.ndarray) -> np.ndarray:
    """Whether each glyph is as narrow as the slash in a date."""
    return glyphs.boxes[rows, 2] < 0.5 * glyphs.boxes[rows, 3]


def _phrases(glyphs: Glyphs) -> np.ndarray:
    """Labels glyphs alike if they follow each other closely along a line."""
    bars = np.zeros((len(glyphs.mask) // 2 + 1, glyphs.mask.shape[1] // 2 + 1), np.uint8)
    x, y, width, height = glyphs.boxes.T
    sides = np.column_stack([x - _REACH * height, y + 0.4 * height, x + width + _REACH * height, y + 0.8 * height])
    for left, top, right, bottom in (sides.clip(0) // 2).astype(int).tolist():
        bars[top : bottom + 1, left : right + 1] = 1
    return cv2.connectedComponents(bars)[1][((y + 0.6 * height) // 2).astype(int), (x + width // 2) // 2]
