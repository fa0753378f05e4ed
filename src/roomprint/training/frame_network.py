"""The network behind both the learned mask and the neural acoustic stream."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from roomprint.errors import UsageError
from roomprint.models.folder import Kind, ModelFolder, read_folder
from roomprint.training.export import to_onnx
from roomprint.training.loop import fast_precision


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

    def __init__(
        self, *, bands: int, planes: int, width: int, dilations: Sequence[int], outputs: int
    ) -> None:
        super().__init__()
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
            *(Block(width, dilation) for dilation in dilations), nn.LayerNorm(width), nn.ReLU()
        )
        self.head = nn.Linear(width, 2 * outputs)
        self.bands, self.outputs = bands, outputs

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
        return to_onnx(self, {"features": torch.zeros(1, 2, 40, self.bands)}, {"features": [2]})


def starting_folder(path: Path, kind: Kind) -> ModelFolder:
    """The model that `--init` names, which must be of the kind being trained."""
    folder = read_folder(path)
    if folder.kind != kind:
        raise UsageError(f"{path}: this is a {folder.kind} model, not a {kind} model")
    return folder
