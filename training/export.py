"""Writes a trained network as ONNX with 8-bit weights, which is smaller and runs faster than floats."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static


class _Examples(CalibrationDataReader):
    def __init__(self, batches: Iterable[torch.Tensor]) -> None:
        self._feeds = ({"rgb": rgb.numpy()} for rgb in batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def export(network: torch.nn.Module, batches: Iterable[torch.Tensor], output: Path) -> None:
    """Writes a network from N×H×W×3 `uint8` pictures to maps of logits.

    Each layer's 8-bit range is taken from `batches` of pictures. Modules named `planes` and `head` stay in floats.
    """
    with tempfile.TemporaryDirectory() as folder:
        floats = Path(folder) / "floats.onnx"
        sides = {0: "n", 1: "height", 2: "width"}
        torch.onnx.export(
            network,
            (torch.zeros(1, 64, 64, 3, dtype=torch.uint8),),
            floats,
            input_names=["rgb"],
            output_names=["logits"],
            dynamic_axes={"rgb": sides, "logits": {0: "n", 2: "rows", 3: "columns"}},
            opset_version=17,
            dynamo=False,
        )
        nodes = onnx.load(floats).graph.node
        # Without `reduce_range`, sums overflow on processors that lack VNNI instructions.
        quantize_static(
            floats,
            output,
            _Examples(batches),
            per_channel=True,
            reduce_range=True,
            activation_type=QuantType.QUInt8,
            nodes_to_exclude=[node.name for node in nodes if node.name.startswith(("/planes/", "/head/"))],
        )
