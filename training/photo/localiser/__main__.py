"""The training command."""

import argparse
import os
from itertools import islice
from pathlib import Path

import cv2
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from tamperlens_photo.splicing.planes import COLOUR, DETAIL
from training.export import export
from training.loop import train
from training.photo.localiser.fitting import losses, optimizers
from training.photo.localiser.network import PRETRAINED, Localiser
from training.photo.localiser.outlines import outline
from training.photo.localiser.supply import Lots, batches
from training.photo.sources import Sources, photographs

CALIBRATION_LOTS = 6


def main() -> None:
    """Outlines objects where that is not done, trains, resuming if the checkpoint exists, and writes the ONNX file."""
    parser = argparse.ArgumentParser(prog="python -m training.photo.localiser", description=main.__doc__)
    parser.add_argument("sources", type=Path, help="a folder with photos/, and perhaps objects/")
    parser.add_argument("output", type=Path, help="the ONNX file to write; the checkpoint goes beside it")
    parser.add_argument("--minutes", type=float, required=True, help="how long to train")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    objects = arguments.sources / "objects"
    if lacking := [path for path in photographs(arguments.sources) if not (objects / f"{path.stem}.png").exists()]:
        outline(lacking, objects)
    sources, network = Sources(arguments.sources), Localiser()
    network.start_from(load_file(hf_hub_download(PRETRAINED, "model.safetensors")))
    gpu = torch.cuda.is_available()
    torch.backends.cudnn.benchmark = True
    device = torch.device("cuda" if gpu else "cpu")
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    supply = batches(sources, device, max(1, (os.cpu_count() or 1) - 2) if gpu else 1)
    trained = train(
        network,
        supply,
        losses,
        seconds=60 * arguments.minutes,
        checkpoint=arguments.output.with_suffix(".checkpoint"),
        optimizers=optimizers(network),
        average=0.995,
    )
    pictures = [rgb for rgb, _ in islice(Lots(sources), CALIBRATION_LOTS)]
    export(trained.cpu(), pictures, arguments.output, {"colour": COLOUR, "detail": DETAIL})


if __name__ == "__main__":
    main()
