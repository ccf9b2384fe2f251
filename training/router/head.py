"""Fits a small classifier on the frozen body's features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import nn

from tamperlens.toolkit.networks import session
from training.loop import train
from training.router.backbone import Layer, network

BATCH = 256
LABEL_SMOOTHING = 0.02  # some of the photographs show a menu or a sign, and so are labelled wrongly


def features_of(miniatures: Iterable[np.ndarray]) -> np.ndarray:
    body = session(network())
    return np.concatenate([body.run(None, {"miniature": miniature[None]})[0] for miniature in miniatures])


def fit(
    features: np.ndarray, labels: np.ndarray, *, hidden: int = 64, dropout: float = 0.4, steps: int = 1500
) -> list[Layer]:
    """Two linear layers, with a ReLU between them, that give the log odds of a label of 1."""
    torch.manual_seed(0)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 0.01
    inputs = torch.from_numpy((features - mean) / deviation)
    targets = torch.from_numpy(labels[:, None]).float() * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / 2

    def batches() -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        while True:
            rows = torch.randint(len(inputs), (BATCH,))
            yield inputs[rows], targets[rows]

    head = nn.Sequential(nn.Dropout(dropout), nn.Linear(inputs.shape[1], hidden), nn.ReLU(), nn.Linear(hidden, 1))
    optimizer = torch.optim.AdamW(head.parameters(), 2e-3, weight_decay=0.5)
    head = train(head, batches(), nn.BCEWithLogitsLoss(), steps=steps, optimizers=[optimizer], bfloat16=False)
    first, first_bias, second, second_bias = (parameter.detach().numpy() for parameter in head.parameters())
    first = first / deviation
    return [(first, first_bias - first @ mean), (second, second_bias)]
