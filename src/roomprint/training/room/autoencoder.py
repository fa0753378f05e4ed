"""Stage I's networks: a variational autoencoder on mel spectrograms of responses."""

import torch
from torch import Tensor, nn

from roomprint.estimation.spectrogram import FLOOR_DB, Grid

CHANNELS = 32
UNIT_DB = 20.0  # one unit of the networks' input and output


def _strides(grid: Grid) -> list[tuple[int, int]]:
    """Halve frequency twice, and divide time down to a handful of frames."""
    in_time = 2 if grid.frames < 256 else 4
    return [(1, in_time), (2, in_time), (2, in_time)]


def _coarsest(grid: Grid) -> tuple[int, int, int]:
    return CHANNELS, grid.bands // 4, grid.frames // _strides(grid)[0][1] ** 3


def _kernel(stride: tuple[int, int]) -> tuple[int, int]:
    return stride[0] + 2, stride[1] + 2


class ResponseEncoder(nn.Module):
    """Spectrograms in dB, `(batch, bands, frames)`, to the posterior's mean and log variance."""

    def __init__(self, grid: Grid, dimensions: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential()
        for index, stride in enumerate(_strides(grid)):
            self.convolutions += nn.Sequential(
                nn.Conv2d(CHANNELS if index else 1, CHANNELS, _kernel(stride), stride, 1), nn.SiLU()
            )
        self.project_in = nn.Linear(torch.Size(_coarsest(grid)).numel(), 2 * dimensions)

    def forward(self, spectrogram_db: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.convolutions((spectrogram_db[:, None] - FLOOR_DB / 2) / UNIT_DB)
        mean, log_variance = self.project_in(hidden.flatten(1)).chunk(2, dim=1)
        return mean, log_variance - 3


class ResponseDecoder(nn.Module):
    """Latents to spectrograms in dB."""

    def __init__(self, grid: Grid, dimensions: int) -> None:
        super().__init__()
        self.shape = _coarsest(grid)
        self.project_out = nn.Linear(dimensions, torch.Size(self.shape).numel())
        self.convolutions = nn.Sequential()
        for index, stride in reversed(list(enumerate(_strides(grid)))):
            self.convolutions += nn.Sequential(
                nn.SiLU(), nn.ConvTranspose2d(CHANNELS, CHANNELS if index else 1, _kernel(stride), stride, 1)
            )

    def forward(self, latent: Tensor) -> Tensor:
        return (
            self.convolutions(self.project_out(latent).view(-1, *self.shape))[:, 0] * UNIT_DB + FLOOR_DB / 2
        )


def quantised(latent: Tensor, bits: int | None, *, training: bool = False) -> Tensor:
    """Round to `2**bits` levels from -1 to 1. In training, uniform noise stands in for the rounding."""
    if bits is None:
        return latent
    step = 2 / (2**bits - 1)
    if training:
        return latent.tanh() + step * (torch.rand_like(latent) - 0.5)
    return torch.round((latent.tanh() + 1) / step) * step - 1
