"""Fits a small classifier on the frozen body's features, in the form that `tamperlens.toolkit.subject` reads."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from tamperlens.toolkit import subject
from training.loop import train
from training.router.examples import Sources

Example = Callable[[Generator, Sources], np.ndarray]

DRAWN = 700  # cards, and as many app screens
HIDDEN, DROPOUT, BATCH = 64, 0.4, 256
LABEL_SMOOTHING = 0.02  # some of the photographs show a menu or a screen, and so are labelled wrongly


def main(description: str | None, negative: Example, positive: Example, count: int, steps: int, output: Path) -> None:
    """The command that makes `count` examples of each class, and fits and saves a head."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("photos", type=Path, help="a folder of openly licensed photographs")
    parser.add_argument("scans", type=Path, help="a folder of openly licensed scans")
    parser.add_argument("fonts", type=Path, help="a folder of fonts")
    folders = parser.parse_args()
    sources = Sources.gather(folders.photos, folders.scans, folders.fonts, DRAWN)
    np.savez(output, **fit(features(sources, negative, positive, count), steps))


def features(sources: Sources, negative: Example, positive: Example, count: int) -> np.ndarray:
    """Negative examples in the even rows, and positive ones in the odd."""
    rng = np.random.default_rng(0)
    return np.stack([subject.features(make(rng, sources)) for _ in range(count) for make in (negative, positive)])


def fit(rows: np.ndarray, steps: int) -> dict[str, np.ndarray]:
    """Two linear layers, with a ReLU between them, that give the log odds that a row of `features` is positive."""
    torch.manual_seed(0)
    mean, deviation = rows.mean(axis=0), rows.std(axis=0) + 0.01
    inputs = torch.from_numpy((rows - mean) / deviation)
    targets = torch.arange(len(rows))[:, None] % 2 * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / 2

    def batches() -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        while True:
            chosen = torch.randint(len(inputs), (BATCH,))
            yield inputs[chosen], targets[chosen]

    head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(rows.shape[1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))
    optimizer = torch.optim.AdamW(head.parameters(), 2e-3, weight_decay=0.5)
    head = train(head, batches(), nn.BCEWithLogitsLoss(), steps=steps, optimizers=[optimizer], bfloat16=False)
    first, first_bias, second, second_bias = (parameter.detach().numpy() for parameter in head.parameters())
    first = first / deviation
    return {"first": first, "first_bias": first_bias - first @ mean, "second": second, "second_bias": second_bias}
