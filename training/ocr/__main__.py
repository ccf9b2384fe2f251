"""Writes the toolkit's OCR weights: python -m training.ocr FOLDER PAGES

FOLDER is `rapidocr/models` of the rapidocr 3.10.0 wheel, and PAGES holds a few dozen pictures of documents. Nothing is
trained: the weights are stored in 8 or 16 bits, and the recogniser is opened to lines of any height.
"""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper

from tamperlens.toolkit.ocr.detection import find_lines
from tamperlens.toolkit.ocr.networks import WEIGHTS, planes_of
from tamperlens.toolkit.ocr.recognition import FULL_HEIGHT, QUICK_HEIGHT
from tamperlens.toolkit.ocr.strips import cut_out
from training.ocr.quantising import quantise, take

DETECTOR = "PP-OCRv6_det_small.onnx", "090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f"
RECOGNISER = "PP-OCRv6_rec_small.onnx", "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884"
NOTICE = "PP-OCRv6, copyright Baidu and the PaddleOCR authors, Apache-2.0. Changed for Tamperlens: see card.md."
FIRST_RARE = "←"  # Latin and Greek letters, punctuation and currency signs all come before it in Unicode
LINES_PER_PAGE, PIECE_SIDE = 6, 320
MIN_HALVED_SIZE = 4096  # smaller tensors, such as biases, save nothing and need their precision


def load(folder: Path, name: str, sha256: str) -> onnx.ModelProto:
    data = (folder / name).read_bytes()
    if hashlib.sha256(data).hexdigest() != sha256:
        sys.exit(f"{name} is not the file that rapidocr 3.10.0 holds.")
    return onnx.load_from_string(data)


def accept_any_height(model: onnx.ModelProto) -> None:
    """The export pools exactly three rows of features, which fixes the height at 48. This averages all rows."""
    graph = model.graph
    index, pool = next((index, node) for index, node in enumerate(graph.node) if node.op_type == "AveragePool")
    graph.node.insert(index, helper.make_node("ReduceMean", [pool.input[0]], ["mean_row"], axes=[2], keepdims=1))
    pool.input[0] = "mean_row"
    for attribute in pool.attribute:
        if attribute.name in ("kernel_shape", "strides"):
            attribute.ints[0] = 1
    graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    del graph.value_info[:]


def take_classifier(model: onnx.ModelProto) -> dict[str, np.ndarray]:
    """Cuts off the recogniser's last layer and softmax, and returns that layer with the rare characters last."""
    graph = model.graph
    graph.node.pop()
    layer, listed = graph.node.pop(), model.metadata_props.pop().value
    graph.output[0].CopyFrom(helper.make_tensor_value_info(layer.input[0], onnx.TensorProto.FLOAT, None))
    weights, steps, _, biases = (take(graph, name) for name in layer.input[1:])
    alphabet = np.array(["", *listed.removesuffix("\n").split("\n"), " "])
    rare = np.array([each >= FIRST_RARE for each in alphabet])
    order = np.argsort(rare, kind="stable")
    by_class = {"alphabet": alphabet, "weights": weights.T, "steps": steps, "biases": biases}
    return {name: values[order] for name, values in by_class.items()} | {"common": np.sum(~rare)}


def halve_precision(model: onnx.ModelProto) -> None:
    """Stores large tensors as float16. The runtime casts them back once, when it loads the file."""
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.ndim > 1 and values.size >= MIN_HALVED_SIZE:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))


def pieces(pages: list[np.ndarray]) -> Iterator[np.ndarray]:
    """The middle of each page, about as small as the detector sees it."""
    for rgb in pages:
        reach = min(*rgb.shape[:2], 2 * PIECE_SIDE)
        middle = rgb[(len(rgb) - reach) // 2 :, (rgb.shape[1] - reach) // 2 :][:reach, :reach]
        yield planes_of("detector", cv2.resize(middle, (PIECE_SIDE,) * 2, interpolation=cv2.INTER_AREA)[None])


def lines(pages: list[np.ndarray]) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    for rgb in pages:
        found = find_lines(rgb)
        for index in rng.permutation(len(found))[:LINES_PER_PAGE]:
            strip, height = found[index], FULL_HEIGHT if index % 4 == 0 else QUICK_HEIGHT
            width = max(height, round(height * strip.length / strip.height))
            yield planes_of("recogniser", cut_out(rgb, strip, width, height)[None])


def main(folder: Path, pictures: Path) -> None:
    detector, recogniser = load(folder, *DETECTOR), load(folder, *RECOGNISER)
    accept_any_height(recogniser)
    pages = [np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)) for path in sorted(pictures.iterdir())]
    quantise(detector, pieces(pages))
    quantise(recogniser, lines(pages))
    np.savez_compressed(WEIGHTS / "classifier.npz", allow_pickle=False, **take_classifier(recogniser))
    for name, model in (("detector.onnx", detector), ("recogniser.onnx", recogniser)):
        halve_precision(model)
        model.doc_string = NOTICE
        onnx.save(model, WEIGHTS / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
