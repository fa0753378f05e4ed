"""An enhancer model at work: its two networks in ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.enhancement.passes import Gains, Network, separated
from roomprint.enhancement.spectra import Spectrum
from roomprint.models.folder import ModelFolder
from roomprint.models.runtime import shared_session

GUIDE_FILE, REFINER_FILE = "guide.onnx", "refiner.onnx"


class Enhancer:
    """Holds only a description: each network is loaded at its first use, once per process."""

    kind = "enhancer"

    def __init__(self, folder: ModelFolder) -> None:
        self.path, self.id = folder.path, folder.id
        # The networks of release 0.1.0 leave the background in the speech.
        self.denoises = bool(folder.settings.get("denoises"))

    def __repr__(self) -> str:
        return f"Enhancer({self.id})"

    @property
    def guide(self) -> Network:
        return load_network(self.path / GUIDE_FILE, self.id)

    @property
    def refiner(self) -> Network:
        return load_network(self.path / REFINER_FILE, self.id)

    def dereverberated(self, heard: Sequence[Spectrum], t60_s: float) -> tuple[list[Spectrum], list[Gains]]:
        """The direct sound in each channel, given at unit level, and the gains that all shared."""
        return separated(heard, t60_s, self.guide, self.refiner)


def load_network(path: Path, model_id: str) -> Network:
    """A network without an output for the background is not shown one, and finds none."""
    session = shared_session(path, model_id)
    planes = session.get_inputs()[0].shape[1]

    def network(features: FloatArray) -> FloatArray:
        log_odds = session.run(None, {"features": features[None, :planes]})[0][0]
        return log_odds if log_odds.ndim == 3 else np.stack([log_odds, np.full_like(log_odds, -np.inf)])

    return network
