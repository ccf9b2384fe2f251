"""Batches of examples, made by other processes. Each is shown a few times, since making it is what costs."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from training.photo.localiser.edits import example
from training.photo.sources import Sources

# The side of a lot of examples, and their number: small ones teach seams cheaply, and large ones filling a region.
LOTS = ((160, 66), (224, 39), (224, 39), (352, 15))
# A batch is one new lot and this many earlier ones, from among the last KEPT of that side.
REPLAYED, KEPT = 2, 400


class Lots(IterableDataset[tuple[Tensor, Tensor]]):
    """Endless lots of pictures and masks, both `uint8`, with every third picture unedited."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        rng = np.random.default_rng()
        while True:
            side, count = LOTS[rng.integers(len(LOTS))]
            rgb, masks = zip(*(example(rng, self.sources, side, index % 3 > 0) for index in range(count)), strict=True)
            yield torch.from_numpy(np.stack(rgb)), torch.from_numpy((np.stack(masks) * 255).astype(np.uint8))


def batches(sources: Sources, device: torch.device, processes: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Pictures, N×H×W×3 `uint8`, and masks, N×1×H×W from 0 to 1."""
    rng = np.random.default_rng(0)
    kept: dict[int, deque[tuple[Tensor, Tensor]]] = defaultdict(lambda: deque(maxlen=KEPT))
    lots = DataLoader(Lots(sources), None, num_workers=processes, pin_memory=device.type == "cuda", in_order=False)
    for rgb, masks in lots:
        alike = kept[masks.shape[1]]
        alike.append((rgb.to(device, non_blocking=True), masks.to(device, non_blocking=True)))
        chosen = [alike[-1], *(_turned(rng, *alike[index]) for index in rng.integers(len(alike), size=REPLAYED))]
        rgb, masks = map(torch.cat, zip(*chosen, strict=True))
        yield rgb, masks[:, None] / 255


def _turned(rng: np.random.Generator, rgb: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Mirrored, upside down or on their side, all of which keep a JPEG's block grid in place."""
    axes = [axis for axis, chance in ((1, 0.2), (2, 0.6)) if rng.random() < chance]
    rgb, masks = rgb.flip(axes), masks.flip(axes)
    return (rgb.transpose(1, 2), masks.transpose(1, 2)) if rng.random() < 0.25 else (rgb, masks)
