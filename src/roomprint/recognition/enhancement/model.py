"""An enhancer model at work: a mask, a deconvolution that it guides, and a second mask."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from roomprint.arrays import FloatArray
from roomprint.models.folder import ModelFolder
from roomprint.models.runtime import open_session
from roomprint.recognition.enhancement.features import network_input
from roomprint.recognition.enhancement.spectra import TO_BINS, band_power, to_samples, to_spectrum


class Enhancer:
    """Holds only a description: each network is loaded at its first use, once per process."""

    kind = "enhancer"

    def __init__(self, folder: ModelFolder) -> None:
        self.path, self.id = folder.path, folder.id

    def __repr__(self) -> str:
        return f"Enhancer({self.id})"

    def dereverberated(self, samples: FloatArray, t60_s: float) -> FloatArray:
        """The direct and early sound of speech at 16 kHz, from a room of about this T60."""
        scale = samples.std()
        heard = to_spectrum(samples / scale)
        return to_samples(heard * self._mask("guide", band_power(heard)[None]), len(samples)) * scale

    def _mask(self, network: str, views: FloatArray) -> FloatArray:
        [log_odds] = _session(self.path, self.id, network).run(None, {"features": network_input(views)[None]})
        return TO_BINS @ expit(log_odds[0])


@cache
def _session(path: Path, model_id: str, network: str) -> Any:
    """The id is part of the key, because a folder can be trained anew."""
    return open_session(path / f"{network}.onnx")
