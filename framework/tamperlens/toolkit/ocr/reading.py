"""From a picture to its words."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter
from statistics import fmean, median
from typing import TYPE_CHECKING

import numpy as np

from tamperlens.api.errors import CannotCheck
from tamperlens.toolkit.ocr.detection import find_lines
from tamperlens.toolkit.ocr.recognition import FULL_HEIGHT, Character, read_strips
from tamperlens.toolkit.ocr.strips import Strip

if TYPE_CHECKING:
    from tamperlens.api.result import Box

MAX_LINES = 4000  # of one picture; a dense table has a third of that
QUICK_STRETCH = 0.92
MAX_SECOND_READINGS = 8  # of lines with a doubtful digit, the shortest first
SECOND_READING_MARGIN = 0.12
TRIAL_LINES = 3  # are read both ways up, if they do not read well as they are
TRIAL_ELONGATION = 6
READS_WELL = 0.9
ANSWER_LAG = 0.05  # in line heights; the network answers a little after a character's centre
UNSPOKEN_GAP = 2.4  # in character pitches; the network may give no space for a wide gap
SECOND_LOOKS = ((0.2, 0.12, 1.0), (0.3, 0.25, 1.4), (0.15, 0.0, 0.85))  # margins along and across, and stretch


@dataclass(frozen=True, slots=True)
class Word:
    """A run of characters without a space.

    Attributes:
        strip: Where it lies, with the direction of reading.
        confidence: The probability of its least certain character, or None for a PDF's own text, which is exact.
    """

    text: str
    strip: Strip
    confidence: float | None = None

    @property
    def box(self) -> Box:
        return self.strip.box


def read_words(rgb: np.ndarray) -> list[Word]:
    """The words of an H×W×3 `uint8` picture, line by line from the top, whichever way up the page lies."""
    if not (lines := sorted(find_lines(rgb), key=lambda line: -line.height)):
        return []
    if len(lines) > MAX_LINES:
        raise CannotCheck(
            f"The picture has over {MAX_LINES:,} pieces of text, and was not read.", "each page by itself"
        )
    lines = _in_reading_order(_right_way_up(rgb, lines))
    read = read_strips(rgb, lines, stretch=QUICK_STRETCH)
    doubtful = [index for index, characters in enumerate(read) if _digit_confidence(characters) < READS_WELL]
    doubtful = sorted(doubtful, key=lambda index: lines[index].length)[:MAX_SECOND_READINGS]
    roomy = [lines[index].grown(0, SECOND_READING_MARGIN) for index in doubtful]
    for index, characters in zip(doubtful, read_strips(rgb, roomy, FULL_HEIGHT), strict=True):
        if any(it.text.isdigit() for it in characters):
            read[index] = max(read[index], characters, key=_digit_confidence)
    return [word for line, characters in zip(lines, read, strict=True) for word in _words(line, characters)]


def read_strip(picture: np.ndarray, strip: Strip, stretch: float = 1.0) -> Word:
    """One careful reading of a strip of a grey or RGB picture."""
    return _word(read_strips(picture, [strip], FULL_HEIGHT, stretch)[0], strip)


def read_again(rgb: np.ndarray, strip: Strip) -> list[Word]:
    """Several slower readings of one strip, each cut out differently. Where they agree, the text is beyond doubt."""
    readings = (read_strip(rgb, strip.grown(along, across), stretch) for along, across, stretch in SECOND_LOOKS)
    return [replace(word, strip=strip) for word in readings]


def _in_reading_order(lines: list[Strip]) -> list[Strip]:
    cos, sin = max(lines, key=lambda line: line.length).direction
    row_top, keys = -math.inf, {}
    for down, line in sorted(((line.y * cos - line.x * sin, line) for line in lines), key=itemgetter(0)):
        if down - row_top > line.height / 2:
            row_top = down
        keys[line] = row_top, line.x * cos + line.y * sin
    return sorted(lines, key=keys.__getitem__)


def _digit_confidence(characters: list[Character]) -> float:
    """That of the least certain digit, or point or comma between two digits."""
    neighbours = zip(characters, characters[1:], characters[2:], strict=False)
    marks = [it for before, it, after in neighbours if it.text in ".," and (before.text + after.text).isdigit()]
    return min((it.confidence for it in characters if it.text.isdigit() or it in marks), default=1.0)


def _right_way_up(rgb: np.ndarray, lines: list[Strip]) -> list[Strip]:
    def legibility(strips: list[Strip]) -> float:
        return fmean([it.confidence for characters in read_strips(rgb, strips) for it in characters] or [0])

    def turned(strips: list[Strip]) -> list[Strip]:
        return [replace(strip, angle=strip.angle + 180) for strip in strips]

    trial = sorted(lines, key=lambda line: abs(line.length / line.height - TRIAL_ELONGATION))[:TRIAL_LINES]
    as_found = legibility(trial)
    return turned(lines) if as_found < READS_WELL and legibility(turned(trial)) > max(as_found, READS_WELL) else lines


def _words(line: Strip, characters: list[Character]) -> Iterator[Word]:
    steps = [after.position - before.position for before, after in pairwise(characters)]
    square = line.height / line.length
    pitch = median(steps) if steps else square / 2
    widest = max(UNSPOKEN_GAP * pitch, square)
    runs: list[list[Character]] = [[]]
    for character in characters:
        if runs[-1] and (character.text.isspace() or character.position - runs[-1][-1].position > widest):
            runs.append([])
        if not character.text.isspace():
            runs[-1].append(character)
    reach, lag = 0.6 * min(pitch, square), ANSWER_LAG * square
    for run in filter(None, runs):
        start, end = (run[0].position - reach - lag, run[-1].position + reach - lag)
        yield _word(run, line.part(max(0, start), min(1, end)))


def _word(characters: Sequence[Character], strip: Strip) -> Word:
    confidence = min((it.confidence for it in characters if not it.text.isspace()), default=0.0)
    return Word("".join(it.text for it in characters).strip(), strip, round(confidence, 3))
