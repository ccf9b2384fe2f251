"""The first two stages of ConvNeXt-Tiny, with a head that answers at each place, and its losses."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.generated.network import WIDTHS, Body


class Redrawn(Body):
    """From N×H×W×3 tiles to the N logits that each was redrawn by a decoder."""

    def __init__(self) -> None:
        super().__init__(WIDTHS[:2])
        self.head = nn.Sequential(nn.BatchNorm1d(WIDTHS[1]), nn.Linear(WIDTHS[1], 1))

    def forward(self, rgb: Tensor) -> Tensor:
        features, _ = self.features(rgb)
        return self.head(features.flatten(0, 2)).reshape(rgb.shape[0], -1).mean(1)


def losses(logits: Tensor, truths: Tensor) -> Tensor:
    """The loss on each tile, and that on each generated tile's lead over its twin, which comes just before it."""
    generated = truths.nonzero()[:, 0]
    lead = logits[generated] - logits[generated - 1]
    return torch.stack(
        [functional.binary_cross_entropy_with_logits(logits, truths), functional.softplus(-lead).mean() / 2]
    )
