"""Writes MobileNetV3-Small as ONNX, from timm's ImageNet weights: `python -m training.router.backbone`."""

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from tamperlens.toolkit.subject import BODY, SIDE

WEIGHTS = "timm/mobilenetv3_small_100.lamb_in1k"
STAGES = ((1, 2), (2, 2), (3, 2), (2, 1), (3, 2))  # blocks, and the stride of the first
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]) * 255, np.array([0.229, 0.224, 0.225]) * 255


class Graph:
    """Collects nodes. An input is another node's name, or an array, which is stored in half precision."""

    def __init__(self) -> None:
        self.weights = load_file(hf_hub_download(WEIGHTS, "model.safetensors"))
        self.nodes: list[onnx.NodeProto] = []

    def add(self, operation: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operation, names, [name := str(len(self.nodes))], **attributes))
        return name

    def _constant(self, array: np.ndarray) -> str:
        half = self.add("Constant", value=numpy_helper.from_array(array.astype(np.float16)))
        return self.add("Cast", half, to=TensorProto.FLOAT)

    def convolve(self, x: str, layer: str, norm: str, stride: int = 1) -> str:
        """A convolution with its batch normalisation folded in."""
        kernel = self.weights[f"{layer}.weight"]
        gain, bias, mean, variance = (
            self.weights[f"{norm}.{name}"] for name in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + 1e-5)
        shape = {"strides": [stride] * 2, "pads": [kernel.shape[2] // 2] * 4}
        group = len(kernel) if layer.endswith("_dw") else 1
        return self.add("Conv", x, kernel * gain[:, None, None, None], bias - mean * gain, group=group, **shape)

    def excite(self, x: str, block: str) -> str:
        gate = self.add("GlobalAveragePool", x)
        for step, activation, attributes in (("reduce", "Relu", {}), ("expand", "HardSigmoid", {"alpha": 1 / 6})):
            kernel, bias = (self.weights[f"{block}.se.conv_{step}.{name}"] for name in ("weight", "bias"))
            gate = self.add(activation, self.add("Conv", gate, kernel, bias), **attributes)
        return self.add("Mul", x, gate)

    def block(self, x: str, block: str, stride: int, activation: str) -> str:
        if f"{block}.conv_pwl.weight" in self.weights:
            x = self.add(activation, self.convolve(x, f"{block}.conv_pw", f"{block}.bn1"))
            norm, last, last_norm = "bn2", "conv_pwl", "bn3"
        else:
            norm, last, last_norm = "bn1", "conv_pw", "bn2"
        x = self.add(activation, self.convolve(x, f"{block}.conv_dw", f"{block}.{norm}", stride))
        if f"{block}.se.conv_reduce.weight" in self.weights:
            x = self.excite(x, block)
        return self.convolve(x, f"{block}.{last}", f"{block}.{last_norm}")


def network() -> bytes:
    """The graph that maps miniatures to one row of features."""
    graph = Graph()
    x = graph.add("Cast", graph.add("Transpose", "miniatures", perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
    x = graph.add("Div", graph.add("Sub", x, MEAN[:, None, None]), DEVIATION[:, None, None])
    x = graph.add("HardSwish", graph.convolve(x, "conv_stem", "bn1", 2))
    for stage, (blocks, stride) in enumerate(STAGES):
        for index in range(blocks):
            y = graph.block(x, f"blocks.{stage}.{index}", 1 if index else stride, "HardSwish" if stage > 1 else "Relu")
            x = graph.add("Add", x, y) if index else y
    x = graph.add("HardSwish", graph.convolve(x, "blocks.5.0.conv", "blocks.5.0.bn1"))
    x = graph.add("Flatten", graph.add("GlobalAveragePool", x), axis=0)
    source = helper.make_tensor_value_info("miniatures", TensorProto.UINT8, ["views", SIDE, SIDE, 3])
    result = helper.make_tensor_value_info(x, TensorProto.FLOAT, [1, None])
    body = helper.make_graph(graph.nodes, "subject", [source], [result])
    return helper.make_model(body, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


if __name__ == "__main__":
    BODY.write_bytes(network())
