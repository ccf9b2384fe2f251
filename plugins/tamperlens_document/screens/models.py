"""Runs the two small models in `numbers.npz`, which weights/numbers.md describes."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

import numpy as np

from tamperlens_document.screens.glyphs import Glyphs
from tamperlens_document.weights import NUMBERS

TOUCHING_DIGITS, NO_DIGIT = 10, 11  # the classes after the ten digits


@cache
def shipped_weights() -> Mapping[str, np.ndarray]:
    with np.load(NUMBERS) as arrays:
        return dict(arrays)


def digit_inputs(glyphs: Glyphs) -> np.ndarray:
    """What the digit classifier sees of each glyph."""
    return np.column_stack([4 * glyphs.shapes[:, 1:], *(glyphs.measure(name) for name in ("width", "weight"))])


def digit_probabilities(inputs: np.ndarray, weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """N×12, from a perceptron with one hidden layer."""
    hidden = np.maximum(inputs @ weights["hidden_weights"] + weights["hidden_biases"], 0)
    logits = hidden @ weights["output_weights"] + weights["output_biases"]
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


def edit_log_odds(traits: np.ndarray, weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """For each row of traits, the sum over boosted trees. A leaf is its own child, so all paths are equally long."""
    nodes, rows = np.tile(weights["roots"], (len(traits), 1)), np.arange(len(traits))[:, None]
    for _ in range(int(weights["depth"])):
        values = traits[rows, weights["traits"][nodes]]
        left = np.where(np.isnan(values), weights["missing_left"][nodes], values <= weights["thresholds"][nodes])
        nodes = np.where(left, weights["left"][nodes], weights["right"][nodes])
    return weights["values"][nodes].sum(1) + weights["bias"]
