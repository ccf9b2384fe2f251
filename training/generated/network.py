"""The first nine blocks of ConvNeXt-Tiny, with the parameter names of the pretrained weights."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from tamperlens.toolkit.vision.generated.texture import TILE

PRETRAINED = "timm/convnext_tiny.fb_in22k"
MEANS, DEVIATION = (124.0, 116.0, 104.0), 57.6
WIDTHS, DEPTH, EPSILON = (96, 192, 384), 3, 1e-6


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

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The block's output, and its hidden layer, which is four times as wide and says more about texture."""
        hidden = functional.gelu(self.mlp["fc1"](self.norm(self.conv_dw(features))))
        return features + self.gamma.to(hidden.dtype) * self.mlp["fc2"](hidden), hidden


class Stage(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        halving = (nn.LayerNorm(inputs, EPSILON), Convolution(inputs, width, 2, 2)) if inputs != width else ()
        self.downsample = nn.Sequential(*halving)
        self.blocks = nn.ModuleList(Block(width) for _ in range(DEPTH))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The stage's output, and the mean over the tile of its last hidden layer."""
        features = self.downsample(features)
        for block in self.blocks:
            features, hidden = block(features)
        return features, hidden.mean((1, 2))


class Body(nn.Module):
    """A stage of three blocks for each of `widths`. A subclass adds a `head`."""

    def __init__(self, widths: Sequence[int] = WIDTHS) -> None:
        super().__init__()
        self.means = nn.Buffer(torch.tensor(MEANS), persistent=False)
        self.stem = nn.Sequential(Convolution(3, widths[0], 4, 4), nn.LayerNorm(widths[0], EPSILON))
        self.stages = nn.ModuleList(map(Stage, (widths[0], *widths), widths))

    def features(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """For N×H×W×3 tiles: the last stage's output, and the means of every stage's last hidden layer."""
        features, summaries = self.stem((rgb.float() - self.means) / DEVIATION), []
        for stage in self.stages:
            features, summary = stage(features)
            summaries.append(summary)
        return features, torch.cat(summaries, 1).float()

    @classmethod
    def pretrained(cls) -> Self:
        network = cls().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        new = {name: value for name, value in network.state_dict().items() if name.startswith("head.")}
        network.load_state_dict({name: new[name] if name in new else weights[name] for name in network.state_dict()})
        return network


class Texture(Body):
    """From N×H×W×3 tiles to the N logits that each was drawn by a generator."""

    def __init__(self) -> None:
        super().__init__()
        linear = nn.Linear(4 * sum(WIDTHS), 1)
        nn.init.zeros_(linear.weight)
        self.head = nn.Sequential(nn.BatchNorm1d(linear.in_features, affine=False), linear)
        # Training the depthwise filters too would nearly double the time of a step on a CPU.
        for block in self.modules():
            if isinstance(block, Block):
                block.conv_dw.requires_grad_(False)

    def forward(self, rgb: Tensor) -> Tensor:
        return self.head(self.features(rgb)[1])[:, 0]


def export(network: Body, output: Path) -> None:
    """Writes ONNX in which the linear layers, which do most of the work, have 8-bit weights."""
    with tempfile.TemporaryDirectory() as folder:
        floats, tiles = Path(folder) / "floats.onnx", torch.zeros(2, TILE, TILE, 3, dtype=torch.uint8)
        names = {"input_names": ["rgb"], "output_names": ["logits"]}
        counts = {"rgb": {0: "n"}, "logits": {0: "n"}}
        torch.onnx.export(network, (tiles,), floats, **names, dynamic_axes=counts, opset_version=17, dynamo=False)
        # Without `reduce_range`, sums overflow on processors that lack VNNI instructions.
        quantize_dynamic(floats, output, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
