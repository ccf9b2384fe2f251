"""The networks, loaded on first use. weights/card.md says where they come from."""

from functools import cache
from pathlib import Path

import numpy as np

from tamperlens.toolkit.networks import session

WEIGHTS = Path(__file__).with_name("weights")
# Means and deviations, as in training. PaddleOCR applies ImageNet's to blue, green and red, in that order.
NORMALISATION = {"detector": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)), "recogniser": ((0.5,) * 3, (0.5,) * 3)}


def run(network: str, pictures: np.ndarray) -> np.ndarray:
    """The output of "detector" or "recogniser" for `uint8` RGB pictures, N×H×W×3."""
    return session(WEIGHTS / f"{network}.onnx").run(None, {"x": planes_of(network, pictures)})[0]


def planes_of(network: str, pictures: np.ndarray) -> np.ndarray:
    """The pictures as that network takes them, N×3×H×W."""
    planes = pictures[..., ::-1].transpose(0, 3, 1, 2).astype(np.float32, order="C")
    mean, deviation = 255 * np.array(NORMALISATION[network], np.float32)[..., None, None]
    planes -= mean
    planes /= deviation
    return planes


@cache
def classifier() -> tuple[list[str], np.ndarray, np.ndarray, int]:
    """The recogniser's last layer: its characters, their weights and biases, and how many of the first are common.

    The first character is the blank, which stands between the others.
    """
    with np.load(WEIGHTS / "classifier.npz") as stored:
        weights = stored["weights"] * stored["steps"][:, None]
        return stored["alphabet"].tolist(), weights, stored["biases"], int(stored["common"])
