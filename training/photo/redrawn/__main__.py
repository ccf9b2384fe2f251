"""The training command. The pairs and a checkpoint are kept in the work folder, so it can be stopped and resumed."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
import torch

from training.generated.network import export
from training.loop import train
from training.photo.generative import autoencoders
from training.photo.generative.patches import cut_patches
from training.photo.redrawn.examples import batches
from training.photo.redrawn.network import Redrawn, losses
from training.photo.sources import photographs

PATCH_SIDE, PIXELS_PER_PATCH, LOT = 160, 230, 100
# At six times this rate, the network unlearns what it knew from ImageNet and stays near chance.
BODY_RATE, HEAD_RATE = 1e-4, 1e-3


def prepare(rng: np.random.Generator, sources: Path, work: Path, lots: int) -> tuple[np.ndarray, np.ndarray]:
    """The unedited patches, and the twins of the first ones. The autoencoders take turns with lots of them."""
    if not (kept := work / "patches.npy").exists():
        np.save(kept, cut_patches(rng, photographs(sources), PATCH_SIDE, PIXELS_PER_PATCH))
    patches, twins, names = np.load(kept), [], list(autoencoders.AUTOENCODERS)
    for lot in range(lots):
        if not (kept := work / f"rebuilt-{lot * LOT}.npy").exists():
            np.save(kept, autoencoders.rebuild(rng, names[lot % len(names)], patches[lot * LOT :][:LOT]))
        twins.append(np.load(kept))
    return patches, np.concatenate(twins)


def main() -> None:
    """Makes aligned pairs from unedited photographs, trains the redrawing network on them, and writes its ONNX file."""
    parser = argparse.ArgumentParser(prog="python -m training.photo.redrawn", description=main.__doc__)
    parser.add_argument("sources", type=Path, help="a folder with a few thousand photographs in photos/")
    parser.add_argument("work", type=Path, help="a folder for the pairs, the checkpoint and redrawn.onnx")
    parser.add_argument("--pairs", type=int, required=True, help=f"how many patches to rebuild, in lots of {LOT}")
    parser.add_argument("--steps", type=int, required=True, help="how long to train")
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    rng, network = np.random.default_rng(), Redrawn.pretrained()
    supply = batches(rng, *prepare(rng, arguments.sources, arguments.work, arguments.pairs // LOT))
    body = {"params": [*network.stem.parameters(), *network.stages.parameters()], "lr": BODY_RATE}
    optimizer = torch.optim.AdamW([body, {"params": network.head.parameters()}], HEAD_RATE, weight_decay=0.05)
    checkpoint = arguments.work / "redrawn.checkpoint"
    trained = train(
        network, supply, losses, steps=arguments.steps, checkpoint=checkpoint, optimizers=[optimizer], average=0.995
    )
    export(trained, arguments.work / "redrawn.onnx")


if __name__ == "__main__":
    main()
