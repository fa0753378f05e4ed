"""The small networks after pooling: into the latent space, and from it to figures."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from roomprint.estimation import targets
from roomprint.rows import BANDS_HZ
from roomprint.training.room.encoders import GATES, TRUNKS

# Per target: a typical value, a typical spread between rooms, and a typical error of a blind estimate.
CENTRE, SPREAD, ERROR = torch.tensor(
    [(-0.5, 0.7, 0.13)] * 7
    + [(10, 8, 1.7)] * 7
    + [(-0.5, 0.7, 0.13), (10, 8, 1.7), (10, 8, 2.0), (0, 8, 4.0), (0.75, 0.15, 0.05)]
).T


def perceptron(*sizes: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*layers[:-1])


class Projector(nn.Module):
    """Pooled sums to the latent, and to what depends on the recording rather than on the room.

    That is: the logarithm of each figure's expected error, a logit per band that it is present, and the SNR.
    """

    def __init__(self, front_end: str, dimensions: int) -> None:
        super().__init__()
        trunk = TRUNKS[front_end]
        self.sizes = [dimensions, targets.WITH_INTERVAL, len(BANDS_HZ), 1]
        self.per_row = nn.Linear(GATES * (trunk.channels + 1), 576 // trunk.rows)
        self.norm = nn.LayerNorm(576)
        self.widen = nn.Linear(576, 320)
        self.refine = perceptron(320, 320, 320)
        self.out = nn.Linear(320, sum(self.sizes))

    def forward(self, sums: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        weight = sums[..., -1:]
        pooled = torch.cat([sums[..., :-1] / weight, weight.log() / 2 - 2], dim=3)
        hidden = self.widen(self.norm(silu(self.per_row(pooled.flatten(2))).flatten(1)))
        hidden = hidden + self.refine(silu(hidden))
        latent, log_error, present, snr = self.out(silu(hidden)).float().split(self.sizes, dim=1)
        return latent, log_error + ERROR[: targets.WITH_INTERVAL].log().to(sums), present, 30 + 15 * snr[:, 0]


class Regressor(nn.Module):
    """Stage III: latents to the figures of `estimation.targets`."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.layers = perceptron(dimensions, 192, 192, targets.COUNT)

    def forward(self, latent: Tensor) -> Tensor:
        return CENTRE.to(latent) + SPREAD.to(latent) * self.layers(latent)


class Comparer(nn.Module):
    """Two latents, and the seconds of speech behind each, to the log odds that they share a response."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.describe = perceptron(dimensions + 1, 128, 96)
        self.judge = perceptron(2 * 96, 128, 1)

    def forward(self, latent_a: Tensor, speech_a_s: Tensor, latent_b: Tensor, speech_b_s: Tensor) -> Tensor:
        a = self.describe(torch.cat([latent_a, speech_a_s.clamp(0.5, 30).log()[:, None] - 1.5], dim=1))
        b = self.describe(torch.cat([latent_b, speech_b_s.clamp(0.5, 30).log()[:, None] - 1.5], dim=1))
        return self.judge(torch.cat([4 * (a - b).abs(), a + b], dim=1))[:, 0]
