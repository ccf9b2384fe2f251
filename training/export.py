"""Writes a trained network as ONNX in 8 bits, which is smaller and runs faster than floats."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

Inputs = Mapping[str, tuple[int, float, int]]
"""By name and in the order of their use: each input's channels, the value of one step, and the byte for 0."""


class _Examples(CalibrationDataReader):
    def __init__(self, inputs: Iterable[torch.Tensor]) -> None:
        self._feeds = ({"input": each.numpy()} for each in inputs)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def export(
    network: torch.nn.Module,
    batches: list[torch.Tensor],
    output: Path,
    inputs: Inputs,
    head: str = "/head/",
) -> None:
    """Writes a convolutional network, with each layer's 8-bit range taken from `batches` of its input.

    A module named `planes` is left out: the file takes what that gives as its `inputs`, in bytes and
    `networks.in_squares`. The `head` stays in floats.
    """
    with tempfile.TemporaryDirectory() as folder:
        floats = Path(folder) / "floats.onnx"
        axes = {"input": [0, 1, 2, 3], "logits": [0, 2, 3]}
        names = {"input_names": ["input"], "output_names": ["logits"], "dynamic_axes": axes}
        torch.onnx.export(network, (batches[0][:1],), floats, **names, opset_version=17, dynamo=False)
        kept = [node.name for node in onnx.load(floats).graph.node if node.name.startswith(("/planes/", head))]
        # Without `reduce_range`, sums overflow on processors that lack VNNI instructions.
        options = {"per_channel": True, "reduce_range": True, "activation_type": QuantType.QUInt8}
        quantize_static(floats, output, _Examples(batches), nodes_to_exclude=kept, **options)
    model = onnx.load(output)
    take_bytes(model.graph, inputs)
    onnx.save(model, output)


def take_bytes(graph: onnx.GraphProto, inputs: Inputs) -> None:
    """Puts an input of bytes in the place of each rounding of the planes, and drops what computed them."""
    source = graph.input.pop().name
    roundings = [
        node
        for node in graph.node
        if node.op_type == "QuantizeLinear" and (node.input[0] == source or node.input[0].startswith("/planes/"))
    ]
    for rounding, (name, (channels, step, zero)) in zip(roundings, inputs.items(), strict=True):
        _refit(graph, rounding, channels, step, zero)
        rounding.CopyFrom(helper.make_node("Transpose", [name], rounding.output, perm=[0, 3, 1, 2]))
        graph.input.append(helper.make_tensor_value_info(name, onnx.TensorProto.UINT8, ("n", "h", "w", 4 * channels)))
    needed = {graph.output[0].name}
    for node in list(graph.node)[::-1]:
        needed.update(node.input) if needed & set(node.output) else graph.node.remove(node)
    for tensor in [tensor for tensor in graph.initializer if tensor.name not in needed]:
        graph.initializer.remove(tensor)
    del graph.value_info[:]


def _refit(graph: onnx.GraphProto, rounding: onnx.NodeProto, channels: int, step: float, zero: int) -> None:
    """Fits the convolution after this rounding to other steps, and to squares of pixels."""
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    producers = {node.output[0]: node for node in graph.node}
    reading = next(node for node in graph.node if rounding.output[0] in node.input)
    convolution = next(node for node in graph.node if reading.output[0] in node.input)
    weights, bias = (producers[name].input for name in convolution.input[1:])
    old = {name: numpy_helper.to_array(tensors[name]) for name in (*rounding.input[1:], weights[0], *bias[:2])}
    ratio, kernel = step / old[rounding.input[1]], _on_squares(convolution, old[weights[0]], channels)
    new = {rounding.input[1]: step, rounding.input[2]: zero, weights[0]: kernel}
    new |= {bias[0]: np.rint(old[bias[0]] / ratio), bias[1]: old[bias[1]] * ratio}
    for name, values in new.items():
        tensors[name].CopyFrom(numpy_helper.from_array(np.asarray(values, old[name].dtype), name))


def _on_squares(convolution: onnx.NodeProto, kernel: np.ndarray, channels: int) -> np.ndarray:
    """Turns a convolution of stride 2 into one of stride 1 that takes `networks.in_squares`, and returns its kernel."""
    padding = helper.get_node_attr_value(convolution, "pads")[0]
    outputs, used, size, _ = kernel.shape
    margins = padding % 2, (size + padding) % 2
    kernel = np.pad(kernel, ((0, 0), (0, channels - used), margins, margins))
    side, before = kernel.shape[2] // 2, (padding + 1) // 2
    del convolution.attribute[:]
    convolution.attribute.append(helper.make_attribute("pads", 2 * [before] + 2 * [side - 1 - before]))
    return kernel.reshape(outputs, -1, side, 2, side, 2).transpose(0, 3, 5, 1, 2, 4).reshape(outputs, -1, side, side)
