"""The network behind both the learned mask and the neural acoustic stream."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from roomprint.training.devices import fast_precision
from roomprint.training.export import to_onnx


@dataclass(frozen=True)
class FrameLayers:
    """The channels of the convolutions over frequency, and the width and dilations of the blocks."""

    planes: int
    width: int
    dilations: Sequence[int]

    def times(self, factor: float) -> "FrameLayers":
        return replace(self, planes=math.ceil(self.planes * factor), width=math.ceil(self.width * factor))


class Block(nn.Module):
    """A residual convolution over three frames, written as one matrix product."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(3 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        step = self.dilation
        padded = functional.pad(functional.relu(self.norm(x)), (0, 0, step, step))
        return x + self.mix(
            torch.cat([padded[:, : -2 * step], padded[:, step:-step], padded[:, 2 * step :]], -1)
        )


class FrameModule(nn.Module):
    """`(batch, 2, frames, bands)` to `(batch, frames, outputs)`, working on pairs of frames.

    Convolutions over frequency let voices share what is learnt. Dilated blocks then look along time.
    """

    def __init__(self, layers: FrameLayers, *, bands: int, outputs: int) -> None:
        super().__init__()
        planes, width = layers.planes, layers.width
        self.front = nn.Sequential(
            nn.Conv2d(2, planes, (4, 5), stride=2, padding=(1, 2)),
            nn.ReLU(),
            nn.Conv2d(planes, planes, 3, stride=(1, 2), padding=1),
            nn.ReLU(),
            nn.Conv2d(planes, 2 * planes, 3, stride=(1, 2), padding=1),
            nn.ReLU(),
        )
        for kernel in self.front.parameters():
            if kernel.ndim > 1:
                nn.init.kaiming_normal_(kernel)
        self.gather = nn.Linear(2 * planes * bands // 8, width)
        self.blocks = nn.Sequential(
            *(Block(width, dilation) for dilation in layers.dilations), nn.LayerNorm(width), nn.ReLU()
        )
        self.head = nn.Linear(width, 2 * outputs)
        self.layers, self.bands, self.outputs = layers, bands, outputs

    def forward(self, features: Tensor) -> Tensor:
        maps = self.front(features).permute(0, 2, 3, 1)
        return self.head(self.blocks(self.gather(maps.flatten(2)))).reshape(
            features.shape[0], -1, self.outputs
        )

    def fast(self, features: Tensor) -> Tensor:
        """`forward` in the memory layout and the precision that train fastest."""
        with fast_precision(features.device):
            return self(features.contiguous(memory_format=torch.channels_last)).float()

    def onnx(self) -> bytes:
        return to_onnx(self, {"features": torch.zeros(1, 2, 40, self.bands)}, {"features": [2]}, half=True)
