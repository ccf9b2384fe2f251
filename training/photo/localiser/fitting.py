"""The localiser's losses and optimizers."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim import Optimizer

from training.optimizers import muon
from training.photo.localiser.network import Localiser

# The deep stages hold what ImageNet taught about objects, which a few photographs could not teach again.
LEARNING_RATE, DEEP_RATE, DEEP_STAGES = 8e-4, 2.5e-4, ("backbone.layer3", "backbone.layer4")
PEAK_CELLS = 24


def false_peaks(logits: Tensor, masks: Tensor) -> Tensor:
    """Per example, the mean of the highest region and seam logits well away from any edit: N×2."""
    near = functional.max_pool2d(functional.avg_pool2d(masks, 4), 7, 1, 3) > 0
    return logits.masked_fill(near, -10).flatten(2).topk(PEAK_CELLS).values.mean(2)


def losses(logits: Tensor, masks: Tensor) -> Tensor:
    """The losses on region, seam, their overlap with the truth, and the verdict on each whole example."""
    region = functional.avg_pool2d(masks, 4)
    inside = (functional.avg_pool2d(masks, 2) > 0.5).float()
    seam = functional.max_pool2d(inside, 4, 2, 1) + functional.max_pool2d(-inside, 4, 2, 1)
    truth = torch.cat([region, seam], 1)
    pixels = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean((0, 2, 3))
    edited = seam.amax((1, 2, 3))
    found = logits.sigmoid()
    dice = 1 - (2 * (found * truth).sum((2, 3)) + 1) / ((found + truth).sum((2, 3)) + 1)
    # A picture is judged by its strongest spots, so those are what an honest one must keep low.
    peaks = logits.flatten(2).topk(PEAK_CELLS).values.mean(2)
    verdict = functional.binary_cross_entropy_with_logits(peaks, edited[:, None].expand(-1, 2))
    verdict = verdict + functional.softplus(false_peaks(logits, masks)).mean() / 2
    return torch.stack([pixels[0], 3 * pixels[1], 0.3 * (dice.mean(1) * edited).mean(), 0.4 * verdict])


def optimizers(network: Localiser) -> list[Optimizer]:
    """Optimizers that change the deep stages more slowly than the rest."""
    deep = [weight for name, weight in network.named_parameters() if name.startswith(DEEP_STAGES)]
    rest = [weight for name, weight in network.named_parameters() if not name.startswith(DEEP_STAGES)]
    return [*muon(deep, DEEP_RATE), *muon(rest, LEARNING_RATE)]
