"""The training command. Each stage keeps its result in the work folder, and is skipped if that is there."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tamperlens_photo.splicing.planes import DETAIL
from training.export import export
from training.loop import train
from training.optimizers import muon
from training.photo.generative import autoencoders, small_generators
from training.photo.generative.examples import Twins, batches
from training.photo.generative.fills import classical_fills
from training.photo.generative.hard_negatives import mine
from training.photo.generative.network import Detector, losses
from training.photo.generative.patches import cut_patches
from training.photo.sources import photographs

# The published autoencoders take turns with lots of patches, since a patch costs them half a second.
LOT, LOTS = 100, 14
SMALL_PATCHES, SMALL_STEPS = 1200, 1200
# The shares of the pairs that come from the published autoencoders, the small generators and the classical fills.
AUTOENCODER_SHARE, SMALL_SHARE, CLASSICAL_SHARE = 0.62, 0.34, 0.04
# The first round finds the hard negatives for the second.
FIRST_RATE, SECOND_RATE, FIRST_SHARE = 3e-3, 1.5e-3, 0.5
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


def fit(
    network: Detector, supply: Iterator[tuple[Tensor, Tensor]], rate: float, steps: float, output: Path
) -> Detector:
    """Trains for one round, with a checkpoint beside the ONNX file that it writes."""
    optimizers, checkpoint = muon(network.parameters(), rate), output.with_suffix(".checkpoint")
    trained = train(network, supply, losses, steps=steps, checkpoint=checkpoint, optimizers=optimizers, average=0.995)
    export(trained, [rgb for rgb, _ in islice(supply, CALIBRATION_BATCHES)], output, {"detail": DETAIL})
    return trained


def main() -> None:
    """Makes aligned pairs from unedited photographs, trains the detector on them, and writes its ONNX file."""
    parser = argparse.ArgumentParser(prog="python -m training.photo.generative", description=main.__doc__)
    parser.add_argument("sources", type=Path, help="a folder with a few thousand photographs in photos/")
    parser.add_argument("work", type=Path, help="a folder for the pairs, the checkpoints and generative.onnx")
    parser.add_argument("--steps", type=int, required=True, help="how long to train")
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    rng = np.random.default_rng()
    patches, twins = prepare(rng, arguments.sources, arguments.work)
    network = Detector().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    first, final = arguments.work / "first.onnx", arguments.work / "generative.onnx"
    network = fit(network, batches(rng, patches, twins), FIRST_RATE, arguments.steps * FIRST_SHARE, first)
    hard = mine(rng, first, photographs(arguments.sources))
    fit(network, batches(rng, patches, twins, hard), SECOND_RATE, arguments.steps * (1 - FIRST_SHARE), final)


if __name__ == "__main__":
    main()
