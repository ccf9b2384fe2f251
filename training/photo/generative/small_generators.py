"""Small autoencoders, upscalers and inpainters that train in a minute each.

They draw badly, but each in its own way, which keeps the detector from learning the habits of one decoder.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.random import Generator
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from training.loop import train
from training.optimizers import muon
from training.photo.generative.fills import random_hole
from training.photo.localiser.network import PRETRAINED, Backbone

TRAINING_SIDE, BATCH = 64, 6
# Channels at the full size, and at each halving of it.
WIDTHS = (12, 24, 48, 64)
SPECTRUM_WINDOW = 16


@dataclass(frozen=True)
class Design:
    """What a small generator does, and how it is built and taught."""

    task: Literal["autoencoder", "upscaler", "inpainter"]
    halvings: int
    upsampling: Literal["nearest", "bilinear", "transposed", "shuffle"]
    # The weights of the losses on texture and on a classifier's features, beside 1 for the pixels.
    spectral: float
    perceptual: float


DESIGNS = {
    "autoencoder-a": Design("autoencoder", 2, "nearest", 0.15, 0.5),
    "autoencoder-b": Design("autoencoder", 3, "shuffle", 0.3, 0),
    "upscaler-a": Design("upscaler", 1, "transposed", 0.15, 0),
    "upscaler-b": Design("upscaler", 2, "bilinear", 0.3, 0.5),
    "inpainter-a": Design("inpainter", 3, "bilinear", 0.3, 0),
    "inpainter-b": Design("inpainter", 3, "transposed", 0.2, 1),
}


class SmallGenerator(nn.Module):
    """From N×4×H×W (colours from -1 to 1, and a hole that only an inpainter heeds) to N×3×H×W colours."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design, self.factor = design, 2**design.halvings
        width = WIDTHS[design.halvings]
        inputs = {"autoencoder": 3 * self.factor**2, "upscaler": 3, "inpainter": 4 * self.factor**2}[design.task]
        code = self.factor**2 // 2 if design.task == "autoencoder" else width
        self.encoder = nn.Sequential(nn.Conv2d(inputs, code, 1), nn.Conv2d(code, width, 3, padding=1))
        dilations = (1, 2, 3, 1) if design.task == "inpainter" else (1,)
        self.middle = nn.ModuleList(nn.Conv2d(width, width, 3, padding=step, dilation=step) for step in dilations)
        levels = range(design.halvings - 1, -1, -1)
        self.rises = nn.ModuleList(_rise(design.upsampling, WIDTHS[level + 1], WIDTHS[level]) for level in levels)
        self.noise_gains = nn.ModuleList(nn.Conv2d(WIDTHS[level], WIDTHS[level], 1) for level in levels)
        self.head = nn.Conv2d(WIDTHS[0], 3, 3, padding=1)

    def forward(self, pictures: Tensor) -> Tensor:
        rgb, hole = pictures[:, :3], pictures[:, 3:]
        if self.design.task == "inpainter":
            base = _smooth_fill(rgb, hole)
            seen = functional.pixel_unshuffle(torch.cat([base, hole], 1), self.factor)
        else:
            small = functional.avg_pool2d(rgb, self.factor)
            base = functional.interpolate(small, scale_factor=self.factor, mode="bilinear")
            seen = small if self.design.task == "upscaler" else functional.pixel_unshuffle(rgb - base, self.factor)
        features = self.encoder(2 * seen.contiguous(memory_format=torch.channels_last))
        for layer in self.middle:
            features = features + layer(functional.leaky_relu(features, 0.2))
        for rise, gain in zip(self.rises, self.noise_gains, strict=True):
            features = rise(features)
            features = functional.leaky_relu(features + gain(features) * torch.randn_like(features[:, :1]), 0.2)
        drawn = base + self.head(features).float() / 4
        return torch.lerp(rgb, drawn, hole) if self.design.task == "inpainter" else drawn


def rebuild(rng: Generator, name: str, patches: np.ndarray, count: int, steps: int) -> np.ndarray:
    """Trains one of `DESIGNS` on the patches, and rebuilds the first `count`. An inpainter adds its hole as alpha."""
    design = DESIGNS[name]
    network = SmallGenerator(design).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    backbone = Backbone().eval().requires_grad_(False)
    backbone.load_state_dict(load_file(hf_hub_download(PRETRAINED, "model.safetensors")), strict=False)
    classifier = nn.Sequential(backbone.conv1, backbone.bn1, nn.ReLU(), nn.MaxPool2d(2), backbone.layer1[0]).bfloat16()

    def loss(drawn: Tensor, rgb: Tensor) -> Tensor:
        terms = [(drawn - rgb).abs().mean(), design.spectral * (_spectra(drawn) - _spectra(rgb)).abs().mean()]
        if design.perceptual:
            difference = classifier(2 * drawn.bfloat16()) - classifier(2 * rgb.bfloat16())
            terms.append(design.perceptual * difference.abs().mean().float())
        return torch.stack(terms)

    trained = train(network, _batches(rng, patches), loss, steps=steps, optimizers=muon(network.parameters(), 5e-3))
    rebuilt = []
    with torch.inference_mode():
        for start in range(0, count, BATCH):
            pictures = _with_holes(rng, patches[start : min(count, start + BATCH)])
            planes = [(trained(pictures) + 1) * 127.5] + [pictures[:, 3:] * 255] * (design.task == "inpainter")
            rebuilt.append(torch.cat(planes, 1).round().clamp(0, 255).byte().permute(0, 2, 3, 1))
    return torch.cat(rebuilt).numpy()


def _rise(kind: str, inputs: int, outputs: int) -> nn.Module:
    if kind == "transposed":
        return nn.ConvTranspose2d(inputs, outputs, 3, 2, 1, 1)
    if kind == "shuffle":
        return nn.Sequential(nn.Conv2d(inputs, 4 * outputs, 3, padding=1), nn.PixelShuffle(2))
    return nn.Sequential(nn.Upsample(scale_factor=2, mode=kind), nn.Conv2d(inputs, outputs, 3, padding=1))


def _smooth_fill(rgb: Tensor, hole: Tensor) -> Tensor:
    """Fills the hole with averages of the known pixels around it, from coarse to fine."""
    known = 1 - hole
    if rgb.shape[-1] == 1:
        return rgb
    share = functional.avg_pool2d(known, 2)
    coarse = _smooth_fill(functional.avg_pool2d(rgb * known, 2) / share.clamp(min=1e-3), (share == 0).float())
    return torch.lerp(rgb, functional.interpolate(coarse, scale_factor=2, mode="bilinear"), hole)


def _spectra(rgb: Tensor) -> Tensor:
    """Log magnitudes of each window's spectrum. Matching them asks for the right texture, wherever it lies."""
    windows = rgb.unfold(2, SPECTRUM_WINDOW, SPECTRUM_WINDOW).unfold(3, SPECTRUM_WINDOW, SPECTRUM_WINDOW)
    power = torch.view_as_real(torch.fft.rfft2(windows.roll(1, 1) * 0.3 - windows, norm="ortho")).square()
    return (power[..., 0] + power[..., 1] + 1e-4).log() / 2


def _with_holes(rng: Generator, patches: np.ndarray) -> Tensor:
    holes = np.stack([random_hole(rng, patches.shape[1]) for _ in patches])[..., None] / np.float32(255)
    return torch.from_numpy(np.concatenate([patches / np.float32(127.5) - 1, holes], 3)).permute(0, 3, 1, 2)


def _batches(rng: Generator, patches: np.ndarray) -> Iterator[tuple[Tensor, Tensor]]:
    while True:
        y, x = rng.integers(patches.shape[1] - TRAINING_SIDE, size=2)
        chosen = patches[rng.integers(len(patches), size=BATCH), y : y + TRAINING_SIDE, x : x + TRAINING_SIDE]
        pictures = _with_holes(rng, chosen)
        yield pictures, pictures[:, :3]
