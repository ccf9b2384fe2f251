"""Muon for convolutional networks."""

from __future__ import annotations

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

# A layer with fewer outputs than this is a network's head, which Muon's orthogonal steps do not suit.
MIN_FILTERS = 8


class FilterMuon(torch.optim.Muon):
    """Muon takes matrices, so it is given flat views that share the memory of channels-last filters."""

    def __init__(self, filters: Iterable[Tensor], rate: float) -> None:
        self._views = [(weight, _flat(weight.detach())) for weight in filters]
        views = [view for _, view in self._views]
        super().__init__(views, rate, weight_decay=0.05, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw")

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for weight, view in self._views:
            assert weight.grad is not None
            view.grad = _flat(weight.grad.contiguous(memory_format=torch.channels_last))
        super().step()


def muon(parameters: Iterable[nn.Parameter], rate: float) -> list[Optimizer]:
    """Muon for the filters of a channels-last network, and AdamW for its other parameters."""
    filters: list[Tensor] = []
    others: list[Tensor] = []
    for weight in parameters:
        (filters if weight.ndim == 4 and len(weight) >= MIN_FILTERS else others).append(weight)
    return [FilterMuon(filters, rate), torch.optim.AdamW(others, rate, weight_decay=0)]


def _flat(filters: Tensor) -> Tensor:
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)
