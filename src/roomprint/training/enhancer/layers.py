"""Convolutions on `(batch, channels, frames, rows)`, which learn as matrix products on a plain CPU.

Without bfloat16, torch's own gradients of these convolutions take half as long again.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from roomprint.training.devices import has_bfloat16


class Pointwise(nn.Conv2d):
    """Mixes the channels of each cell."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        if _learns_by_products(self, x):
            return functional.linear(x.movedim(1, 3), self.weight.flatten(1), self.bias).movedim(3, 1)
        return super().forward(x)


class Block(nn.Module):
    """A residual convolution over three frames."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(width, width, (3, 1), padding=(dilation, 0), dilation=(dilation, 1))

    def forward(self, x: Tensor) -> Tensor:
        if _learns_by_products(self, x):
            cells, taps = x.movedim(1, 3), self.mix.weight.squeeze(3).permute(2, 1, 0).contiguous()
            shift = self.mix.dilation[0] * x.shape[3]
            mixed = _Residual.apply(cells.flatten(1, 2), taps, self.mix.bias, shift)
            return mixed.view(cells.shape).movedim(3, 1)
        return x + self.mix(functional.relu(x))


def _learns_by_products(layer: nn.Module, x: Tensor) -> bool:
    return layer.training and x.is_cpu and not has_bfloat16(x.device)


class _Residual(torch.autograd.Function):
    """`Block` on `(batch, cells, channels)`, where the three `taps` lie `shift` cells apart.

    One example at a time stays in the cache.
    """

    @staticmethod
    def forward(context: Any, x: Tensor, taps: Tensor, bias: Tensor, shift: int) -> Tensor:
        positive, mixed = x.relu(), x + bias
        for source, target in zip(positive, mixed, strict=True):
            _add_taps(target, source, taps, shift)
        context.save_for_backward(positive, taps)
        context.shift = shift
        return mixed

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (positive, taps), shift, slopes = context.saved_tensors, context.shift, slopes.contiguous()
        of_x, of_taps, mirrored = torch.empty_like(slopes), torch.zeros_like(taps), taps.flip(0).mT
        for source, slope, target in zip(positive, slopes, of_x, strict=True):
            _add_taps(target.zero_(), slope, mirrored, shift)
            target.mul_(source.sign()).add_(slope)
            of_taps[0].addmm_(source[:-shift].T, slope[shift:])
            of_taps[1].addmm_(source.T, slope)
            of_taps[2].addmm_(source[shift:].T, slope[:-shift])
        return of_x, of_taps, slopes.sum((0, 1)), None


def _add_taps(target: Tensor, source: Tensor, taps: Tensor, shift: int) -> None:
    target[shift:].addmm_(source[:-shift], taps[0])
    target.addmm_(source, taps[1])
    target[:-shift].addmm_(source[shift:], taps[2])
