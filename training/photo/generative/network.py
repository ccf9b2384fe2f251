"""The detector: a small network that sees mostly fine residuals, and little of what a picture shows."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from tamperlens_photo.splicing.planes import LUMA_AND_CHROMA, LUMA_SHARE, MEAN
from training.photo.localiser.network import convolution_unit

CELL = 8


class Planes(nn.Module):
    """From N×H×W×3 pixels to four planes: the compressed high-pass residuals of luma and chroma, and luma itself."""

    def __init__(self) -> None:
        super().__init__()
        taps, centre = torch.tensor([0.25, 0.5, 0.25]), functional.pad(torch.ones(1, 1), (1, 1, 1, 1))
        colours = torch.tensor(LUMA_AND_CHROMA)[..., None, None]
        filters = torch.cat([colours * (centre - taps.outer(taps)), colours[:1] * centre * LUMA_SHARE])
        self.filters = nn.Buffer(filters, persistent=False)

    def forward(self, rgb: Tensor) -> Tensor:
        with torch.autocast(rgb.device.type, enabled=False):  # Half precision would drown the residual.
            centred = rgb.permute(0, 3, 1, 2).float() - MEAN
            planes = functional.conv2d(functional.pad(centred, (1, 1, 1, 1), "replicate"), self.filters)
            return planes / (planes.abs() + 1).sqrt()


class Residual(nn.Sequential):
    """Layers whose output is added to their input."""

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class Detector(nn.Module):
    """From N×H×W×3 pixels to N×2×H/8×W/8 logits: drawn by a generator, and inside a region that was filled in."""

    def __init__(self) -> None:
        super().__init__()
        self.planes = Planes()
        self.body = nn.Sequential(
            convolution_unit(4, 32, 4, 2),
            convolution_unit(32, 32),
            convolution_unit(32, 48, stride=2),
            Residual(convolution_unit(48, 48), convolution_unit(48, 48)),
            convolution_unit(48, 64, stride=2),
            Residual(convolution_unit(64, 64), convolution_unit(64, 64)),
            Residual(convolution_unit(64, 64), convolution_unit(64, 64)),
        )
        self.head = nn.Conv2d(64, 2, 1)

    def forward(self, rgb: Tensor) -> Tensor:
        return self.head(self.body(self.planes(rgb)))


def losses(logits: Tensor, truths: Tensor) -> Tensor:
    """The losses on the two maps, on the mean logit of pictures that are all of one kind, and on false peaks."""
    cells = functional.binary_cross_entropy_with_logits(logits, truths, reduction="none").mean((0, 2, 3))
    lowest, highest = truths[:, 0].amin((1, 2)), truths[:, 0].amax((1, 2))
    whole = functional.binary_cross_entropy_with_logits(logits[:, 0].mean((1, 2)), lowest, reduction="none")
    peaks = functional.softplus(functional.avg_pool2d(logits, 3, 1).amax((2, 3))).mean(1)
    return torch.stack(
        [cells[0], 1.5 * cells[1], 0.5 * (whole * (lowest == highest)).mean(), 0.2 * (peaks * (highest == 0)).mean()]
    )
