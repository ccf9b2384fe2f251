"""Fits `numbers.npz`: `python -m training.document.screens.train FONTS PDFS OUTPUT.npz`."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier

from tamperlens import Box
from tamperlens.toolkit.boxes import around, overlap
from tamperlens_document.screens import models
from tamperlens_document.screens.glyphs import Glyphs
from tamperlens_document.screens.numbers import SHORTEST_DIGIT, find_numbers
from tamperlens_document.screens.traits import glyphs_and_coding, traits_of
from training.document.screens.designs import font_pairs_in
from training.document.screens.examples import DELIVERIES, example_of, invented_screenshots, screenshot_of
from training.document.screens.renderers import PrintedNumber
from training.document.synthetic.artwork import pick

REAL_SHARE = 0.25  # of the pages
MOST_GLYPHS = 200_000  # that the digit classifier learns from
DEPTH = 7


@dataclass(frozen=True)
class Measured:
    """What is kept of a page once its pixels are let go. `classes` is -1 where a glyph's class is not known."""

    glyphs: Glyphs
    classes: np.ndarray
    coding: float
    edits: Sequence[tuple[str, Box]]


def measured_pages(fonts: Path, pdfs: Sequence[Path], count: int, seed: int) -> Iterator[Measured]:
    rng, pairs = np.random.default_rng(seed), font_pairs_in(fonts)
    with closing(invented_screenshots(rng, fonts)) as invented:
        for _ in range(count):
            shot = screenshot_of(pick(rng, pdfs), rng) if rng.random() < REAL_SHARE else next(invented)
            edits = min(int(rng.integers(0, 9)), 1 + len(shot.numbers) // 8)
            example = example_of(shot, rng, pairs, edits, pick(rng, DELIVERIES))
            glyphs, coding = glyphs_and_coding(example.page)
            classes = _classes(glyphs.boxes, example.numbers)
            for _, (x, y, width, height) in example.edits:
                middles = glyphs.boxes[:, :2] + glyphs.boxes[:, 2:] / 2
                classes[(np.abs(middles - (x + width / 2, y + height / 2)) < (width / 2 + height, height)).all(1)] = -1
            weightless = np.broadcast_to(np.uint8(0), glyphs.mask.shape)
            yield Measured(replace(glyphs, mask=weightless), classes, coding, example.edits)


def _classes(boxes: np.ndarray, numbers: Sequence[PrintedNumber]) -> np.ndarray:
    classes, (x, y, width, height) = np.full(len(boxes), models.NO_DIGIT), boxes.T
    for number in numbers:
        middles = ((number.edges[1:] + number.edges[:-1]) / 2)[[character.isdigit() for character in number.text]]
        digits = [int(character) for character in number.text if character.isdigit()]
        on_line = (np.abs(y + height / 2 - number.baseline + number.height / 2) < number.height / 3) & (
            height > 0.7 * number.height
        )
        for row in np.flatnonzero(on_line & (x < number.edges[-1]) & (x + width > number.edges[0])):
            held = np.flatnonzero((middles > x[row] - 1) & (middles < x[row] + width[row] + 1))
            classes[row] = digits[held[0]] if len(held) == 1 else models.TOUCHING_DIGITS if len(held) else classes[row]
    return classes


def fit_digits(pages: Sequence[Measured]) -> dict[str, np.ndarray]:
    known = [(page.classes >= 0) & (page.glyphs.boxes[:, 3] >= SHORTEST_DIGIT) for page in pages]
    inputs = np.vstack([models.digit_inputs(page.glyphs)[rows] for page, rows in zip(pages, known, strict=True)])
    classes = np.concatenate([page.classes[rows] for page, rows in zip(pages, known, strict=True)])
    chosen = np.random.default_rng(0).permutation(len(inputs))[:MOST_GLYPHS]
    perceptron = MLPClassifier((128,), batch_size=256, learning_rate_init=3e-3, early_stopping=True, random_state=0)
    perceptron.set_params(n_iter_no_change=3).fit(inputs[chosen].astype(np.float32), classes[chosen])
    print(f"Glyphs classed rightly, of a tenth held out: {perceptron.best_validation_score_:.1%}")
    arrays = [*perceptron.coefs_, *perceptron.intercepts_]
    return dict(zip(["hidden_weights", "output_weights", "hidden_biases", "output_biases"], arrays, strict=True))


def labelled_traits(page: Measured, weights: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray] | None:
    """The traits of a page's numbers, and whether each was edited. What an erasure leaves of a number is left out."""
    numbers = find_numbers(page.glyphs, models.digit_probabilities(models.digit_inputs(page.glyphs), weights))
    if not numbers.members:
        return None
    boxes = [around(page.glyphs.boxes[each]) for each in numbers.members]
    kinds = np.array([next((kind for kind, edit in page.edits if overlap(box, edit) > 0.4), "") for box in boxes])
    kept = kinds != "erase"
    return traits_of(page.glyphs, numbers, page.coding).values[kept], kinds[kept] != ""


def fit_trees(traits: np.ndarray, edited: np.ndarray) -> dict[str, np.ndarray]:
    boosted = HistGradientBoostingClassifier(
        learning_rate=0.06, max_iter=600, max_depth=DEPTH, min_samples_leaf=30, l2_regularization=3, max_features=0.2,
        max_bins=63, early_stopping=False, random_state=0,
    ).fit(traits, edited)  # fmt: skip
    trees = [tree.nodes for [tree] in boosted._predictors]
    roots = np.cumsum([0, *map(len, trees[:-1])])
    nodes, offsets = np.concatenate(trees), np.repeat(roots, [len(tree) for tree in trees])
    children = {
        side: np.where(nodes["is_leaf"], np.arange(len(nodes)), nodes[side] + offsets).astype(np.int32)
        for side in ("left", "right")
    }
    weights = children | {
        "roots": roots,
        "depth": np.array(DEPTH),
        "traits": nodes["feature_idx"].astype(np.int16),
        "thresholds": nodes["num_threshold"],
        "missing_left": nodes["missing_go_to_left"].astype(bool),
        "values": nodes["value"].astype(np.float32),
        "bias": np.array(boosted._baseline_prediction.item()),
    }
    sample = traits[:200]
    np.testing.assert_allclose(models.edit_log_odds(sample, weights), boosted.decision_function(sample), atol=1e-3)
    return weights


def fit(pages: Sequence[Measured]) -> dict[str, np.ndarray]:
    weights = fit_digits(pages)
    traits, edited = zip(*filter(None, (labelled_traits(page, weights) for page in pages)), strict=True)
    return weights | fit_trees(np.vstack(traits), np.concatenate(edited))


def main(fonts: Path, pdfs: Path, output: Path, pages: int, seed: int) -> None:
    cv2.setNumThreads(1)
    np.savez_compressed(output, **fit(list(measured_pages(fonts, sorted(pdfs.glob("*.pdf")), pages, seed))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", type=Path, help="a folder of NAME-Regular.ttf and NAME-Bold.ttf")
    parser.add_argument("pdfs", type=Path, help="a folder of honest born-digital PDFs")
    parser.add_argument("output", type=Path)
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
