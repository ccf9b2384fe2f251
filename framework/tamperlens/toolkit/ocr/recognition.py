"""Reads strips of text, by greedy CTC decoding."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tamperlens.toolkit.ocr import networks
from tamperlens.toolkit.ocr.strips import Strip, cut_out

QUICK_HEIGHT = 32  # pixels; less than half the work of the full height
FULL_HEIGHT = 48
STEP = 8  # the network gives one answer for this many columns
SPARE_STEPS, CELL_ELONGATION = 3, 4  # a repeated digit needs a blank step between, or 999.50 is read as 99.50
MAX_WIDTH = 3200
BATCH_COLUMNS = 640  # short strips of one width are read together
# Most of the alphabet is ideographs and symbols. They are tried only on a strip where some step has no common character
# with the first of these logits, and there only on the steps that have none with the second.
UNEXPLAINED_BELOW, SETTLED_FROM = 10, 21


class Character(NamedTuple):
    """One character, its probability, and its centre as a share of the strip's length."""

    text: str
    confidence: float
    position: float


def read_strips(
    rgb: np.ndarray, strips: Sequence[Strip], height: int = QUICK_HEIGHT, stretch: float = 1.0
) -> list[list[Character]]:
    """The characters of each strip, read at `height` pixels and widened by `stretch`."""
    widths = [_width(strip, height, stretch) for strip in strips]
    read: list[list[Character]] = [[] for _ in strips]
    for width, group in groupby(sorted(range(len(strips)), key=widths.__getitem__), widths.__getitem__):
        indices, batch_size = list(group), max(1, BATCH_COLUMNS // width)
        for start in range(0, len(indices), batch_size):
            batch = indices[start : start + batch_size]
            pictures = np.stack([cut_out(rgb, strips[index], width, height) for index in batch])
            for index, features in zip(batch, networks.run("recogniser", pictures), strict=True):
                read[index] = _decode(features)
    return read


def _width(strip: Strip, height: int, stretch: float) -> int:
    elongation = strip.length / strip.height
    steps = round(stretch * height * elongation / STEP + min(SPARE_STEPS, elongation * SPARE_STEPS / CELL_ELONGATION))
    return min(MAX_WIDTH, STEP * max(3, steps))


def _decode(features: np.ndarray) -> list[Character]:
    """From steps×features: each run of one class, other than the blank, is a character."""
    alphabet, weights, biases, common = networks.classifier()
    best, probabilities, logits = _likeliest(features @ weights[:common].T + biases[:common])
    if logits.min() < UNEXPLAINED_BELOW:
        doubtful = logits < SETTLED_FROM
        best[doubtful], probabilities[doubtful], _ = _likeliest((weights @ features[doubtful].T).T + biases)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    peaks = np.maximum.reduceat(probabilities, starts)
    centres = (starts + np.append(starts[1:], len(best))) / 2 / len(best)
    runs = zip(best[starts].tolist(), peaks.tolist(), centres.tolist(), strict=True)
    return [Character(alphabet[label], peak, centre) for label, peak, centre in runs if label]


def _likeliest(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's class, its probability and its logit."""
    logits = np.ascontiguousarray(logits)
    highest = logits.max(1)
    return logits.argmax(1), 1 / np.exp(np.maximum(logits - highest[:, None], -30)).sum(1), highest
