"""The training command. Each stage keeps its result in the work folder, and is skipped if that is there."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from training.export import export
from training.loop import train
from training.optimizers import muon
from training.photo.generative import autoencoders, small_generators
from training.photo.generative.examples import Twins, batches
from training.photo.generative.fills import classical_fills
from training.photo.generative.network import Detector, losses
from training.photo.generative.patches import cut_patches
from training.photo.sources import photographs

# The published autoencoders take turns with lots of patches, since a patch costs them half a second.
LOT, LOTS = 100, 14
SMALL_PATCHES, SMALL_STEPS = 1200, 1200
# The shares of the pairs that come from the published autoencoders, the small generators and the classical fills.
AUTOENCODER_SHARE, SMALL_SHARE, CLASSICAL_SHARE = 0.62, 0.34, 0.04
LEARNING_RATE = 3e-3
CALIBRATION_BATCHES = 12


def prepare(rng: np.random.Generator, sources: Path, work: Path) -> tuple[np.ndarray, list[Twins]]:
    """The unedited patches, and their twins by every generator."""

    def kept(name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
        if not (path := work / f"{name}.npy").exists():
            np.save(path, make())
        return np.load(path)

    patches, twins = kept("patches", lambda: cut_patches(rng, photographs(sources))), []
    names = list(autoencoders.AUTOENCODERS)
    for lot in range(LOTS):
        name, first = names[lot % len(names)], lot * LOT
        pixels = kept(f"rebuilt-{first}", partial(autoencoders.rebuild, rng, name, patches[first : first + LOT]))
        twins.append(Twins(pixels, first, AUTOENCODER_SHARE / LOTS))
    for number, name in enumerate(small_generators.DESIGNS, 1):
        first = len(patches) - number * SMALL_PATCHES
        make = partial(small_generators.rebuild, rng, name, patches[first:], SMALL_PATCHES, SMALL_STEPS)
        twins.append(Twins(kept(name, make), first, SMALL_SHARE / len(small_generators.DESIGNS)))
    filled = kept("classical", lambda: classical_fills(rng, patches[:SMALL_PATCHES]))
    return patches, [*twins, Twins(filled, 0, CLASSICAL_SHARE)]


def main() -> None:
    """Makes aligned pairs from unedited photographs, trains the detector on them, and writes its ONNX file."""
    parser = argparse.ArgumentParser(prog="python -m training.photo.generative", description=main.__doc__)
    parser.add_argument("sources", type=Path, help="a folder with a few thousand photographs in photos/")
    parser.add_argument("work", type=Path, help="a folder for the pairs, the checkpoint and detector.onnx")
    parser.add_argument("--steps", type=int, required=True, help="how long to train")
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    rng = np.random.default_rng()
    supply = batches(rng, *prepare(rng, arguments.sources, arguments.work))
    network = Detector().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    trained = train(
        network,
        supply,
        losses,
        steps=arguments.steps,
        checkpoint=arguments.work / "checkpoint",
        optimizers=muon(network.parameters(), LEARNING_RATE),
        average=0.997,
    )
    export(trained, (rgb for rgb, _ in islice(supply, CALIBRATION_BATCHES)), arguments.work / "detector.onnx")


if __name__ == "__main__":
    main()
