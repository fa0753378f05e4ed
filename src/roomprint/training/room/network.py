"""All of a room model's torch modules, and their way into and out of a model folder."""

import os

import numpy as np
import torch
from torch import Tensor, nn

from roomprint.errors import RoomprintError
from roomprint.estimation.architecture import Architecture
from roomprint.estimation.features import FRONT_ENDS, WINDOW
from roomprint.estimation.spectrogram import GRIDS
from roomprint.models.folder import read_folder, shipped
from roomprint.training.export import load_weights, to_onnx
from roomprint.training.room.autoencoder import ResponseDecoder, ResponseEncoder, quantised
from roomprint.training.room.encoders import SpeechEncoder
from roomprint.training.room.heads import Comparer, Projector, Regressor


class RoomNetwork(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        grid, dimensions = GRIDS[architecture.grid], architecture.dimensions
        self.response_encoder = ResponseEncoder(grid, dimensions)
        self.decoder = ResponseDecoder(grid, dimensions)
        self.speech_encoder = SpeechEncoder(architecture.front_end)
        self.projector = Projector(architecture.front_end, dimensions)
        self.regressor = Regressor(dimensions)
        self.comparer = Comparer(dimensions)

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> "RoomNetwork":
        """The modules of a model folder, or of the shipped model."""
        folder = read_folder(shipped("room") if path is None else path)
        if folder.kind != "room":
            raise RoomprintError(f"{path}: this is a {folder.kind} model, not a room model")
        network = cls(Architecture(**folder.settings["architecture"]))
        for name, module in network.named_children():
            load_weights(module, folder.path / f"{name}.onnx")
        return network.eval()

    def features(self, samples: np.ndarray) -> Tensor:
        """The front end, for a batch of equally long 16 kHz windows, `(windows, samples)`."""
        front_end = FRONT_ENDS[self.architecture.front_end]
        return torch.from_numpy(np.stack([front_end(window) for window in np.asarray(samples, np.float32)]))

    def forward(self, features: Tensor) -> Tensor:
        """The embedding of each window of `features`."""
        return self.projector(self.speech_encoder(features)[0])[0]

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
            "projector": {"sums": self.speech_encoder(features)[0]},
            "regressor": {"latent": latent},
            "comparer": {
                "latent_a": latent,
                "speech_a_s": seconds,
                "latent_b": latent + 1,
                "speech_b_s": seconds + 1,
            },
        }
        return {
            f"{name}.onnx": to_onnx(
                self.get_submodule(name), inputs, {"features": [3]} if "features" in inputs else None
            )
            for name, inputs in examples.items()
        }
