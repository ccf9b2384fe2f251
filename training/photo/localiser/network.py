"""The localiser: a ResNet-18 beside a branch that sees only fine residuals, and a light decoder."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from tamperlens_photo.splicing.planes import DEVIATION, LUMA_AND_CHROMA, MEAN

PRETRAINED = "timm/resnet18.a1_in1k"
# Batch normalisation makes a filter's size irrelevant, so all start at one size and one learning rate suits them.
WEIGHT_RMS = 0.05


def convolution_unit(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = dilation * ((size - 1) // 2)
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _double(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="nearest")


class Planes(nn.Module):
    """From N×H×W×3 pixels to the network's two inputs: colour, and the high-pass residual of luma and chroma."""

    def __init__(self) -> None:
        super().__init__()
        taps = torch.tensor([0.25, 0.5, 0.25])
        high_pass = functional.pad(torch.ones(1, 1), (1, 1, 1, 1)) - taps.outer(taps)
        self.filters = nn.Buffer(torch.tensor(LUMA_AND_CHROMA)[..., None, None] * high_pass, persistent=False)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(rgb.device.type, enabled=False):  # Half precision would drown the residual.
            centred = rgb.permute(0, 3, 1, 2).float() - MEAN
            detail = functional.conv2d(functional.pad(centred, (1, 1, 1, 1), "replicate"), self.filters)
            return centred / DEVIATION, detail / (detail.abs() + 1).sqrt()


class Block(nn.Module):
    """A ResNet basic block, with the parameter names of the pretrained weights."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1, _ = convolution_unit(inputs, outputs, stride=stride)
        self.conv2, self.bn2, _ = convolution_unit(outputs, outputs)
        self.downsample = convolution_unit(inputs, outputs, 1, stride)[:2] if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(features)).relu_()))
        return (change + self.downsample(features)).relu_()


class Backbone(nn.Module):
    """The part that starts from ImageNet weights."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = convolution_unit(3, 64, 7, 2)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))
        self.layer4 = nn.Sequential(Block(256, 512), Block(512, 512))

    def forward(self, colour: Tensor, residual: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        stem = functional.max_pool2d(self.bn1(self.conv1(colour)).relu(), 3, 2, 1)
        by_4 = self.layer1(stem + residual)
        by_8 = self.layer2(by_4)
        by_16 = self.layer3(by_8)
        return by_4, by_8, by_16, self.layer4(by_16)


class Localiser(nn.Module):
    """From N×H×W×3 pixels to N×2×H/4×W/4 logits: an edited region, and its seam."""

    def __init__(self) -> None:
        super().__init__()
        self.planes, self.backbone = Planes(), Backbone()
        self.residual = nn.Sequential(
            convolution_unit(3, 32, 4, 2), convolution_unit(32, 32), convolution_unit(32, 64, 3, 2)[:2]
        )
        self.to_32 = convolution_unit(512, 128, 1)
        self.context = nn.ModuleList([convolution_unit(128, 128), convolution_unit(128, 128, dilation=2)])
        self.from_16, self.mix_16 = convolution_unit(256, 128, 1), convolution_unit(128, 64)
        self.from_8, self.mix_8 = convolution_unit(128, 64, 1), convolution_unit(64, 32)
        self.from_4, self.mix_4 = convolution_unit(64, 32, 1), convolution_unit(32, 32)
        self.head = nn.Conv2d(32, 2, 1)

    def forward(self, rgb: Tensor) -> Tensor:
        colour, detail = self.planes(rgb)
        by_4, by_8, by_16, by_32 = self.backbone(colour, self.residual(detail))
        features = self.to_32(by_32)
        for unit in self.context:
            features = features + unit(features)
        features = self.mix_16(_double(features) + self.from_16(by_16))
        features = self.mix_8(_double(features) + self.from_8(by_8))
        return self.head(self.mix_4(_double(features) + self.from_4(by_4)))

    @torch.no_grad()
    def start_from(self, pretrained: dict[str, Tensor]) -> None:
        """Takes the backbone from a ResNet-18's weights, and lets the new branch join in gently."""
        self.backbone.load_state_dict({name: pretrained[name] for name in self.backbone.state_dict()})
        for module in self.modules():
            if isinstance(module, nn.Conv2d) and module is not self.head:
                module.weight *= WEIGHT_RMS / module.weight.square().mean().sqrt()
        self.get_parameter("residual.2.1.weight").fill_(0.3)
        self.get_parameter("head.bias").copy_(torch.tensor([-2.0, -3.0]))
