"""Has the OCR networks do most of their multiplications in 8 bits.

Each layer takes the range of its input anew in every run, and answers in floats. With fixed ranges and 8-bit
answers, the detector is no quicker and misses lines.
"""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from tamperlens.toolkit.networks import session

# A 1×1 convolution and its bias, a GELU, and another convolution and bias.
MIXER = ["Conv", "Add", "Div", "Erf", "Add", "Mul", "Mul", "Conv", "Add"]
CLASSIFIER = "linear_8.w_0"
LARGEST_WEIGHT = 64  # with more, sums overflow on processors that lack VNNI instructions
DAMPING = 0.02
ROWS_PER_RUN = 400


def quantise(model: onnx.ModelProto, samples: Iterable[np.ndarray]) -> None:
    """Changes the model in place. `samples` are typical inputs, on which rounding is made to err least."""
    graph = model.graph
    _drop_identities(graph)
    del graph.value_info[:]
    nodes = list(graph.node)
    runs = (nodes[start : start + len(MIXER)] for start in range(len(nodes)))
    mixers = [run for run in runs if [node.op_type for node in run] == MIXER]
    for mixer in mixers:
        _as_products(graph, mixer)
    layers = [layer for mixer in mixers for layer in (mixer[:2], mixer[-2:])]
    layers += [nodes[index : index + 2] for index, node in enumerate(nodes) if CLASSIFIER in node.input]
    after_gelu = {mixer[-2].name for mixer in mixers}
    seen = _inputs_of([product for product, _ in layers], model, samples)
    for (product, addition), rows in zip(layers, seen, strict=True):
        _in_8_bits(graph, product, addition, rows, even_out=product.name in after_gelu)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _drop_identities(graph: onnx.GraphProto) -> None:
    sources: dict[str, str] = {}
    for node in list(graph.node):
        node.input[:] = [sources.get(name, name) for name in node.input]
        if node.op_type == "Identity" and node.output[0] != graph.output[0].name:
            sources[node.output[0]] = node.input[0]
            graph.node.remove(node)


def take(graph: onnx.GraphProto, name: str) -> np.ndarray:
    tensor = next(tensor for tensor in graph.initializer if tensor.name == name)
    graph.initializer.remove(tensor)
    return numpy_helper.to_array(tensor)


def _put(graph: onnx.GraphProto, name: str, values: np.ndarray) -> str:
    graph.initializer.append(numpy_helper.from_array(values, name))
    return name


def _as_products(graph: onnx.GraphProto, mixer: list[NodeProto]) -> None:
    """Turns a mixer's convolutions into matrix products, which have the quick 8-bit kernels."""
    for convolution, addition in (mixer[:2], mixer[-2:]):
        _put(graph, convolution.input[1], take(graph, convolution.input[1])[..., 0, 0].T)
        _put(graph, addition.input[1], take(graph, addition.input[1]).ravel())
        convolution.op_type = "MatMul"
        del convolution.attribute[:]
    first, last = mixer[0], mixer[-1]
    source, result = first.input[0], last.output[0]
    first.input[0], last.output[0] = f"{first.name}.input", f"{last.name}.output"
    nodes = list(graph.node)
    graph.node.insert(nodes.index(last) + 1, helper.make_node("Transpose", last.output, [result], perm=[0, 3, 1, 2]))
    graph.node.insert(nodes.index(first), helper.make_node("Transpose", [source], first.input[:1], perm=[0, 2, 3, 1]))


def _inputs_of(products: list[NodeProto], model: onnx.ModelProto, samples: Iterable[np.ndarray]) -> list[np.ndarray]:
    """For each product, some rows of what it multiplies."""
    names, rng = [product.input[0] for product in products], np.random.default_rng(0)
    model.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    opened = session(model.SerializeToString())
    del model.graph.output[1:]
    seen = [
        [
            rng.permutation(each.reshape(-1, each.shape[-1]))[:ROWS_PER_RUN].copy()
            for each in opened.run(names, {"x": x})
        ]
        for x in samples
    ]
    return [np.vstack(rows) for rows in zip(*seen, strict=True)]


def _in_8_bits(
    graph: onnx.GraphProto, product: NodeProto, addition: NodeProto, rows: np.ndarray, *, even_out: bool
) -> None:
    """Replaces a product and its bias by one 8-bit node."""
    weights, bias, name = take(graph, product.input[1]), take(graph, addition.input[1]), product.name
    if even_out:  # A few channels far outgrow the rest, which would be left few levels (Xiao et al., 2023).
        factors = np.sqrt((weights.std(1) + 1e-4) / (np.abs(rows).max(0) + 0.1))
        rows, weights = rows * factors, weights / factors[:, None]
        scaling = helper.make_node("Mul", [product.input[0], _put(graph, f"{name}.factors", factors)], [f"{name}.even"])
        graph.node.insert(list(graph.node).index(product), scaling)
        product.input[0] = scaling.output[0]
    steps = np.abs(weights).max(0) / LARGEST_WEIGHT + 1e-12
    levels = _rounded(weights / steps, np.cov(rows.T))
    bias = bias + rows.mean(0) @ (weights - levels * steps)
    stored = {"weights": levels, "steps": steps, "zeros": np.zeros_like(levels[0]), "bias": bias}
    product.input[1:] = [_put(graph, f"{name}.{part}", values) for part, values in stored.items()]
    product.op_type, product.domain, product.output[0] = "DynamicQuantizeMatMul", "com.microsoft", addition.output[0]
    graph.node.remove(addition)


def _rounded(weights: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Rounds row by row, and lets the later rows make up for each one's error (Frantar et al., 2023)."""
    damped = covariance + DAMPING * covariance.diagonal().mean() * np.eye(len(covariance))
    spread = np.linalg.cholesky(np.linalg.inv(damped)).astype(np.float32)
    levels, errors = np.zeros(weights.shape, np.int8), np.zeros_like(weights)
    for row in range(len(weights)):
        wanted = weights[row] - spread[row, :row] @ errors[:row]
        levels[row] = np.rint(wanted).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        errors[row] = (wanted - levels[row]) / spread[row, row]
    return levels
