"""Stage II's networks: from a window of speech features to sums that add up over a recording."""

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from roomprint.estimation.features import FEATURES, ROWS

GATES = 4
GATE_RANGE = 5.0  # a step's weight lies within exp(+-GATE_RANGE)


class Block(nn.Module):
    """A residual pair of convolutions: along time within each row, then across rows."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.in_time = nn.Conv2d(channels, channels, (1, 3), padding=(0, dilation), dilation=(1, dilation))
        self.across_rows = nn.Conv2d(channels, channels, (3, 1), padding=(1, 0))
        nn.init.kaiming_normal_(self.in_time.weight)

    def forward(self, hidden: Tensor) -> Tensor:
        return relu(self.across_rows(relu(self.in_time(hidden))) + hidden)


class RowConvolutions(nn.Module):
    """The default trunk. All frequency rows share its weights; each step sees 2 s around it."""

    rows, channels = ROWS, 64

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(FEATURES, 32, (1, 3), padding=(0, 1))
        self.row_identity = nn.Parameter(torch.zeros(1, 32, ROWS, 1))
        self.layers = nn.Sequential(
            nn.ReLU(),
            Block(32, 1),
            *self._halving(32, 48),
            Block(48, 1),
            Block(48, 3),
            *self._halving(48, 64),
            Block(64, 1),
            Block(64, 3),
            Block(64, 7),
        )

    @staticmethod
    def _halving(before: int, after: int) -> tuple[nn.Module, ...]:
        convolution = nn.Conv2d(before, after, (1, 4), stride=(1, 2), padding=(0, 1))
        nn.init.kaiming_normal_(convolution.weight)
        return convolution, nn.ReLU()

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.stem(features)
        return self.layers(hidden + self.row_identity.to(hidden.dtype))


class ConvolutionTransformer(nn.Module):
    """The paper's trunk: a CNN, whose channels and frequencies become the tokens of a transformer."""

    rows, channels = 1, 128

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential()
        for before, after, stride in ((1, 16, (1, 4)), (16, 32, (2, 2)), (32, 48, (2, 2)), (48, 64, (2, 2))):
            convolution = nn.Conv2d(before, after, (stride[0] + 2, stride[1] + 2), stride, 1)
            nn.init.kaiming_normal_(convolution.weight)
            self.convolutions += nn.Sequential(convolution, nn.ReLU())
        self.position = nn.Conv1d(self.channels, self.channels, 15, padding=7, groups=self.channels)
        self.layers = nn.Sequential(*(TransformerLayer(self.channels) for _ in range(3)))

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.convolutions(features).flatten(1, 2)
        return self.layers((tokens + self.position(tokens)).transpose(1, 2)).transpose(1, 2)[:, :, None]


class TransformerLayer(nn.Module):
    """A pre-norm encoder layer. Torch's own exports to ONNX for one length of input only."""

    def __init__(self, channels: int, heads: int = 4) -> None:
        super().__init__()
        self.heads, self.scale = heads, (channels // heads) ** -0.5
        self.attend = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, 3 * channels))
        self.merge = nn.Linear(channels, channels)
        self.feed = nn.Sequential(
            nn.LayerNorm(channels),
            nn.Linear(channels, 2 * channels),
            nn.ReLU(),
            nn.Linear(2 * channels, channels),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        batch, steps, _ = tokens.shape
        query, key, value = (
            self.attend(tokens).reshape(batch, steps, 3 * self.heads, -1).transpose(1, 2).chunk(3, dim=1)
        )
        # Spelled out: on a CPU in bfloat16, torch's fused attention is far slower for so few tokens.
        attention = (query @ key.transpose(2, 3) * self.scale).softmax(3)
        tokens = tokens + self.merge((attention @ value).transpose(1, 2).flatten(2))
        return tokens + self.feed(tokens)


TRUNKS: dict[str, type[RowConvolutions | ConvolutionTransformer]] = {
    "multiresolution": RowConvolutions,
    "paper": ConvolutionTransformer,
}


class SpeechEncoder(nn.Module):
    """Features `(windows, features, rows, frames)` to gated sums over time, and logits of speech.

    The sums are `(windows, rows, gates, channels + 1)`; the last channel is the weight itself. The
    logits say whether a window holds speech at all, and at which of its steps.
    """

    def __init__(self, front_end: str) -> None:
        super().__init__()
        self.trunk = TRUNKS[front_end]()
        self.gates = nn.Linear(self.trunk.channels, GATES)
        self.voice = nn.Linear(self.trunk.rows * self.trunk.channels, 32)
        self.speaking = nn.Linear(32, 1)
        self.any_speech = nn.Linear(64, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        hidden = self.trunk(features).permute(0, 2, 3, 1)
        weights = torch.exp(GATE_RANGE * torch.tanh(self.gates(hidden).float() / GATE_RANGE)).transpose(2, 3)
        voice = relu(self.voice(hidden.transpose(1, 2).flatten(2)))
        any_speech = self.any_speech(torch.cat([voice.mean(1), voice.amax(1)], dim=1))
        with torch.autocast(features.device.type, enabled=False):
            sums = torch.cat([weights @ hidden.float(), weights.sum(3, keepdim=True)], dim=3)
        return sums, any_speech[:, 0].float(), self.speaking(voice)[..., 0].float()
