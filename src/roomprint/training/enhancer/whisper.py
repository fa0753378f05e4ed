"""A loss on what a speech recogniser hears: the distance between two sounds in Whisper's encoder."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, interpolate

from roomprint.enhancement.spectra import BINS, HOP, TO_BINS
from roomprint.errors import RoomprintError
from roomprint.rows import RATE_HZ
from roomprint.training.devices import fast_precision

WHISPER_HOP = 160
USUAL_POWER = 0.15  # of a band in Whisper's transform, for speech at about -26 dBFS
FLOOR = 1e-6  # of a mel band, about 55 dB under such speech


class WhisperDistance(nn.Module):
    """Of two band powers `(batch, bands, frames)`, in units of a band's mean."""

    to_mel: Tensor

    def __init__(self, encoder: Any) -> None:
        from transformers.audio_utils import mel_filter_bank

        super().__init__()
        self.encoder = encoder.eval().requires_grad_(False)
        mels = self.encoder.conv1.in_channels
        filters = mel_filter_bank(BINS, mels, 0, RATE_HZ / 2, RATE_HZ, "slaney", "slaney")
        to_mel = USUAL_POWER * BINS / TO_BINS.shape[1] * filters.T @ (TO_BINS / TO_BINS.sum(axis=0))
        self.register_buffer("to_mel", torch.from_numpy(to_mel.astype(np.float32)))

    @classmethod
    def load(cls, name: str) -> "WhisperDistance":
        """From a folder, or by a model's name on the Hugging Face Hub."""
        try:
            from transformers import WhisperModel

            return cls(WhisperModel.from_pretrained(name, dtype=torch.float32).encoder)
        except (ImportError, OSError) as error:
            raise RoomprintError(f"{name}: this Whisper model cannot be loaded ({error})") from error

    def forward(self, estimate: Tensor, truth: Tensor) -> Tensor:
        """The mean over the encoder's layers, each relative to its spread."""
        pairs = zip(self._layers(estimate), self._layers(truth), strict=True)
        distances = [
            (ours - theirs).abs().mean() / (theirs - theirs.mean(0)).abs().mean().clamp(min=0.01)
            for ours, theirs in pairs
        ]
        return torch.stack(distances).mean()

    def log_mel(self, powers: Tensor) -> Tensor:
        """Nearly what Whisper's own front end makes of the sound."""
        mel = interpolate(self.to_mel @ powers, scale_factor=HOP / WHISPER_HOP, mode="linear")
        return (mel + FLOOR).log10() / 4 + 1

    def _layers(self, powers: Tensor) -> list[Tensor]:
        """Whisper's own `forward` takes nothing but 30 s."""
        mel = self.log_mel(powers)
        encoder, outputs = self.encoder, []
        with fast_precision(powers.device):
            hidden = gelu(encoder.conv2(gelu(encoder.conv1(mel)))).mT
            hidden = hidden + encoder.embed_positions.weight[: hidden.shape[1]]
            for layer in encoder.layers:
                outputs.append(hidden := layer(hidden, None))
        return outputs
