"""Trains the network: `python -m training.document.scans.train MATERIAL OUTPUT.onnx`. Needs the `train` extra."""

from __future__ import annotations

import argparse
import logging
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from tamperlens_document.planes import PLANES, SCALES, STEP, STRIDE, ZERO, planes_of
from training.document.scans.examples import SIDE, examples
from training.export import export
from training.loop import train

# Making a piece costs more than learning from it, so each is replayed, mirrored and turned, about this often.
REPLAYS = 8
BATCH = {"cuda": 128, "cpu": 8}
REPLAYED_FROM = 400  # batches
RATE = 3e-3
CALIBRATION_BATCHES = 15
EDITED_WEIGHT = 2.0
# A page has 60,000 cells and its worst gives the verdict, so each piece's worst honest cells count again.
WORST_CELLS, WORST_WEIGHT = 8, 0.05
_COARSEST = 96  # channels

Batch = tuple[torch.Tensor, torch.Tensor]


def _layer(before: int, after: int, stride: int = 1, size: int = 3) -> nn.Module:
    # At the coarsest scale every cell of a piece is near its border, so zeros there would make pieces unlike pages.
    padding: Literal["replicate", "zeros"] = "replicate" if before == after == _COARSEST else "zeros"
    convolution = nn.Conv2d(before, after, size, stride, (size - 1) // 2, bias=False, padding_mode=padding)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class _Residual(nn.Sequential):
    def __init__(self, width: int, layers: int = 2) -> None:
        super().__init__(*(_layer(width, width) for _ in range(layers)))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + super().forward(features)


class Network(nn.Module):
    """Gives the log-odds of an edit for each 8×8 cell, from its texture and that of the print around it."""

    def __init__(self) -> None:
        super().__init__()
        first = nn.Conv2d(PLANES, 16, 4, 2, 1), nn.ReLU(inplace=True)  # normalising here would cost a sixth of a step
        self.cells = nn.Sequential(*first, _layer(16, 32, 2, 4), _Residual(32), _layer(32, 64, 2, 4), _Residual(64, 1))
        self.letters = nn.Sequential(_layer(64, 80, 2, 4), _Residual(80))
        self.words = nn.Sequential(_layer(80, _COARSEST, 2, 4), _Residual(_COARSEST))
        self.around = nn.Conv2d(_COARSEST, _COARSEST, 1)
        self.from_words = nn.Sequential(
            _Residual(_COARSEST), _layer(_COARSEST, 80, size=1), nn.Upsample(scale_factor=2)
        )
        self.from_letters = nn.Sequential(_Residual(80), _layer(80, 64, size=1), nn.Upsample(scale_factor=2))
        self.head = nn.Sequential(_layer(64, 32), _layer(32, 32), nn.Conv2d(32, 1, 1))
        nn.init.constant_(self.get_parameter("head.2.bias"), -2)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        cells = self.cells(planes)
        letters = self.letters(cells)
        words = self.words(letters)
        words = words + self.around(functional.avg_pool2d(words.contiguous(), 7, 1, 3, count_include_pad=False))
        return self.head(cells + self.from_letters(letters + self.from_words(words)))


class _Supply(IterableDataset[Batch]):
    """Fresh pieces, `count` at a time: their planes, and the share of each cell that was edited."""

    def __init__(self, material: Path, count: int) -> None:
        self.material, self.count = material, count

    def __iter__(self) -> Iterator[Batch]:
        rng = np.random.default_rng(torch.initial_seed())  # which differs between workers
        pieces = examples(rng, self.material)
        while True:
            try:
                made = list(islice(pieces, self.count))
            except (cv2.error, ValueError):  # one freak among a million random pieces must not end the run
                logging.exception("A piece could not be made.")
                pieces = examples(rng, self.material)
                continue
            cells = [cv2.resize(mask, (SIDE // STRIDE,) * 2, interpolation=cv2.INTER_AREA) for _, mask in made]
            yield torch.from_numpy(np.array([planes_of(rgb) for rgb, _ in made])), torch.from_numpy(np.array(cells))


def _batches(material: Path, device: str) -> Iterator[Batch]:
    size, workers = BATCH[device], max(1, (os.cpu_count() or 1) - 2)
    fresh, room = size // REPLAYS, size * REPLAYED_FROM
    levels = torch.empty((room, PLANES, SIDE, SIDE), dtype=torch.uint8, device=device)
    edited = torch.empty((room, 1, SIDE // STRIDE, SIDE // STRIDE), device=device)
    scales, rows = torch.from_numpy(SCALES).to(device), torch.arange(PLANES, device=device)[:, None, None]
    pinned = device == "cuda"
    supply = DataLoader(_Supply(material, fresh), None, num_workers=workers, pin_memory=pinned, in_order=False)
    for step, (planes, cells) in enumerate(supply):
        at = step * fresh % room
        levels[at : at + fresh].copy_(planes, non_blocking=True)
        edited[at : at + fresh, 0].copy_(cells, non_blocking=True)
        # While the store is young, the older half is let go, or the first pieces would be learned by heart.
        made = (step + 1) * fresh
        chosen = torch.randint(max(made // 2, made - room), made, (size,), device=device) % room
        # Mirrored writing is a texture like any other, and a page may lie on its side.
        mirror = [axis for axis in (2, 3) if torch.rand(()) < 0.35]
        planes, cells = levels[chosen].flip(mirror), edited[chosen].flip(mirror)
        if torch.rand(()) < 0.15:
            planes, cells = planes.transpose(2, 3), cells.transpose(2, 3)
        yield scales[rows, planes.long()].contiguous(memory_format=torch.channels_last), cells


def edit_loss(log_odds: torch.Tensor, edited: torch.Tensor) -> torch.Tensor:
    alarm, miss = functional.softplus(log_odds), functional.softplus(-log_odds)
    clear = functional.max_pool2d(edited, 5, 1, 2) == 0
    worst = (alarm * clear).flatten(1).topk(WORST_CELLS).values
    return (EDITED_WEIGHT * edited * miss + (1 - edited) * alarm).mean() + WORST_WEIGHT * worst.mean()


def main(material: Path, output: Path, minutes: float, seed: int) -> None:
    """Trains on a GPU if there is one. A checkpoint beside the output lets an interrupted run go on."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True
    network = Network().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizers = [torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.03)]
    batches, checkpoint = _batches(material, device), output.with_suffix(".pt")
    trained = train(network, batches, edit_loss, seconds=60 * minutes, checkpoint=checkpoint, optimizers=optimizers)
    write(trained.cpu(), [planes.cpu() for planes, _ in islice(batches, CALIBRATION_BATCHES)], output)


def write(network: Network, batches: list[torch.Tensor], output: Path) -> None:
    """Writes the network as `tamperlens_document.network` runs it."""
    export(network, batches, output, {"planes": (PLANES, STEP, ZERO)}, "/head/head.2/")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path, help="a folder with fonts/, photos/ and scans/")
    parser.add_argument("output", type=Path)
    parser.add_argument("--minutes", type=float, default=7)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
