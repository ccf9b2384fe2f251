"""The training command. The patches and a checkpoint are kept in the work folder, so it can be stopped and resumed."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
import torch

from training.generated.examples import batches, losses
from training.generated.network import Texture, export
from training.generated.patches import sources_in
from training.loop import train

# At six times this rate, the network unlearns what it knew from ImageNet and stays near chance.
BODY_RATE, HEAD_RATE = 1e-4, 3e-4


def main() -> None:
    """Trains the texture network on honest and generated pictures, and writes its ONNX file."""
    parser = argparse.ArgumentParser(prog="python -m training.generated", description=main.__doc__)
    parser.add_argument("sources", type=Path, help="a folder with honest/ and generated/, each with a folder a source")
    parser.add_argument("work", type=Path, help="a folder for the patches, the checkpoint and texture.onnx")
    parser.add_argument("--steps", type=int, required=True, help="how long to train")
    arguments = parser.parse_args()
    work, rng, network = arguments.work, np.random.default_rng(), Texture.pretrained()
    work.mkdir(exist_ok=True)
    honest, generated = (sources_in(rng, arguments.sources / truth, work) for truth in ("honest", "generated"))
    supply = batches(rng, honest, generated)
    body = {"params": [*network.stem.parameters(), *network.stages.parameters()], "lr": BODY_RATE}
    optimizer = torch.optim.AdamW([body, {"params": network.head.parameters()}], HEAD_RATE, fused=True)
    trained = train(
        network,
        supply,
        losses,
        steps=arguments.steps,
        checkpoint=work / "texture.checkpoint",
        optimizers=[optimizer],
        average=0.995,
    )
    export(trained, work / "texture.onnx")


if __name__ == "__main__":
    main()
