"""All of a room model's torch modules, and their way into and out of a model folder."""

import os
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from roomprint.errors import RoomprintError, UsageError
from roomprint.estimation.architecture import Architecture
from roomprint.estimation.features import FRONT_ENDS, STEP, WINDOW
from roomprint.estimation.spectrogram import GRIDS
from roomprint.models.folder import read_folder, shipped
from roomprint.training.export import load_weights, to_onnx
from roomprint.training.room.autoencoder import ResponseDecoder, ResponseEncoder, quantised
from roomprint.training.room.encoders import SpeechEncoder
from roomprint.training.room.heads import Comparer, Projector, Regressor


class RoomNetwork(nn.Module):
    """A room model in torch, to fine-tune, or to use as a loss or a metric in other training.

    `network(network.features(windows))` is the embedding of each window, with gradients all the way to
    the waveform, on whichever device the network and the windows are. `decoder` turns embeddings into
    spectrograms of responses in dB.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        grid, dimensions = GRIDS[architecture.grid], architecture.dimensions
        self.response_encoder = ResponseEncoder(grid, dimensions)
        self.decoder = ResponseDecoder(grid, dimensions)
        self.speech_encoder = SpeechEncoder(architecture)
        trunk = self.speech_encoder.trunk
        self.projector = Projector(architecture, trunk.rows, trunk.channels)
        self.regressor = Regressor(dimensions)
        self.comparer = Comparer(dimensions)

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None, *, context: int | None = None) -> "RoomNetwork":
        """The modules of a model folder, or of the shipped model, in evaluation mode.

        `context` gives an encoder that has no context path one of this width, which adds nothing until
        it is trained.
        """
        folder = read_folder(shipped("room") if path is None else path)
        if folder.kind != "room":
            raise RoomprintError(f"{path}: this is a {folder.kind} model, not a room model")
        stored = Architecture(**folder.settings["architecture"])
        network = cls(replace(stored, context=stored.context or context or 0))
        for name, module in network.named_children():
            complete = folder.format_version > 1 and network.architecture == stored
            load_weights(module, folder.path / f"{name}.onnx", all_layers=complete)
        return network.eval()

    def features(self, samples: Tensor | np.ndarray) -> Tensor:
        """The front end, for equally long 16 kHz windows `(windows, samples)`.

        A window lasts up to about 5 s, and is cut to a multiple of 1,024 samples. Its level does not matter.
        """
        windows = torch.as_tensor(samples, dtype=torch.float32)
        if windows.ndim != 2 or windows.shape[1] < 2 * STEP:
            raise UsageError(
                f"features takes (windows, {2 * STEP} or more samples), not {tuple(windows.shape)}"
            )
        return FRONT_ENDS[self.architecture.front_end](windows[..., : windows.shape[-1] // STEP * STEP])

    def forward(self, features: Tensor) -> Tensor:
        """The embedding of each window of `features`, `(windows, dimensions)`."""
        return self.projector(self.speech_encoder(features)[0].sum(1)).latent

    def true_latent(self, spectrogram_db: Tensor) -> Tensor:
        """The latent that stage II aims at."""
        return quantised(self.response_encoder(spectrogram_db)[0], self.architecture.bits)

    @torch.no_grad()
    def files(self) -> dict[str, bytes]:
        """An ONNX file per module. This moves the network to the CPU."""
        self.cpu()
        grid = GRIDS[self.architecture.grid]
        features = self.features(np.sin(np.arange(WINDOW))[None])
        latent, seconds = self(features), torch.ones(1)
        examples = {
            "response_encoder": {"spectrogram_db": torch.zeros(1, grid.bands, grid.frames)},
            "decoder": {"latent": latent},
            "speech_encoder": {"features": features},
            "projector": {"sums": self.speech_encoder(features)[0][0]},
            "regressor": {"latent": latent},
            "comparer": {
                "latent_a": latent,
                "speech_a_s": seconds,
                "latent_b": latent + 1,
                "speech_b_s": seconds + 1,
            },
        }
        free_axes = {"features": [3], "sums": [0], "latent": [0]}
        return {
            f"{name}.onnx": to_onnx(
                self.get_submodule(name), inputs, {key: free_axes[key] for key in inputs if key in free_axes}
            )
            for name, inputs in examples.items()
        }
