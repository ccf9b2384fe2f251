"""The first two stages of ConvNeXt-Tiny, with the parameter names of the pretrained weights."""

from __future__ import annotations

import tempfile
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from tamperlens_photo.splicing.cues.texture import TILE

PRETRAINED = "timm/convnext_tiny.fb_in22k"
MEANS, DEVIATION = (124.0, 116.0, 104.0), 57.6
WIDTHS, DEPTH, EPSILON = (96, 192), 3, 1e-6


class Convolution(nn.Conv2d):
    """A convolution on N×H×W×C features, which is the order that all other layers want."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_dw, self.norm = Convolution(width, width, 7, padding=3, groups=width), nn.LayerNorm(width, EPSILON)
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)})
        self.gamma = nn.Parameter(torch.ones(width))

    def forward(self, features: Tensor) -> Tensor:
        hidden = functional.gelu(self.mlp["fc1"](self.norm(self.conv_dw(features))))
        return features + self.gamma * self.mlp["fc2"](hidden)


class Stage(nn.Sequential):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        if inputs != width:
            self.downsample = nn.Sequential(nn.LayerNorm(inputs, EPSILON), Convolution(inputs, width, 2, 2))
        self.blocks = nn.Sequential(*(Block(width) for _ in range(DEPTH)))


class Texture(nn.Module):
    """From N×H×W×3 tiles to the N logits that each was drawn by a generator."""

    def __init__(self) -> None:
        super().__init__()
        narrow, wide = WIDTHS
        self.means = nn.Buffer(torch.tensor(MEANS), persistent=False)
        self.stem = nn.Sequential(Convolution(3, narrow, 4, 4), nn.LayerNorm(narrow, EPSILON))
        self.stages = nn.Sequential(Stage(narrow, narrow), Stage(narrow, wide))
        self.head = nn.Sequential(nn.BatchNorm1d(wide), nn.Linear(wide, 1))

    def forward(self, rgb: Tensor) -> Tensor:
        features = self.stages(self.stem((rgb.float() - self.means) / DEVIATION))
        return self.head(features.flatten(0, 2)).reshape(rgb.shape[0], -1).mean(1)

    @classmethod
    def pretrained(cls) -> Texture:
        network = cls().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        new = {name: value for name, value in network.state_dict().items() if name.startswith("head.")}
        network.load_state_dict({name: new[name] if name in new else weights[name] for name in network.state_dict()})
        return network


def losses(logits: Tensor, truths: Tensor) -> Tensor:
    """The loss on each tile, and that on each generated tile's lead over its twin, which comes just before it."""
    generated = truths.nonzero()[:, 0]
    lead = logits[generated] - logits[generated - 1]
    return torch.stack(
        [functional.binary_cross_entropy_with_logits(logits, truths), functional.softplus(-lead).mean() / 2]
    )


def export(network: Texture, output: Path) -> None:
    """Writes ONNX in which the linear layers, which do most of the work, have 8-bit weights."""
    with tempfile.TemporaryDirectory() as folder:
        floats, tiles = Path(folder) / "floats.onnx", torch.zeros(2, TILE, TILE, 3, dtype=torch.uint8)
        names = {"input_names": ["rgb"], "output_names": ["logits"]}
        counts = {"rgb": {0: "n"}, "logits": {0: "n"}}
        torch.onnx.export(network, (tiles,), floats, **names, dynamic_axes=counts, opset_version=17, dynamo=False)
        # Without `reduce_range`, sums overflow on processors that lack VNNI instructions.
        quantize_dynamic(floats, output, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
