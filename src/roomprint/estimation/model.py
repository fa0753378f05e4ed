"""A room model at work: its networks in ONNX Runtime, behind plain functions of arrays."""

from dataclasses import dataclass

import numpy as np

from roomprint.arrays import BoolArray, FloatArray
from roomprint.errors import RoomprintError
from roomprint.estimation.architecture import FULL_EVIDENCE_S, Architecture
from roomprint.estimation.features import FRONT_ENDS, STEP
from roomprint.estimation.intervals import Calibration
from roomprint.estimation.spectrogram import GRIDS, Grid
from roomprint.models.folder import ModelFolder
from roomprint.models.runtime import shared_session
from roomprint.rows import RATE_HZ

ABSENT_LOG_ODDS = -1.5  # a band in doubt, as under a high voice, is given with its wide interval


@dataclass(frozen=True)
class Projection:
    """What pooled speech says: the room's latent, and how far to trust the figures that follow from it."""

    latent: FloatArray
    half_widths: FloatArray
    bands_present: BoolArray
    snr_db: float


class RoomModel:
    """Holds only a description: each network is loaded at its first use, once per process."""

    kind = "room"

    def __init__(self, folder: ModelFolder) -> None:
        self.path, self.id = folder.path, folder.id
        try:
            self.architecture = Architecture(**folder.settings["architecture"])
            self.calibration = Calibration(**folder.settings["calibration"])
            self.grid: Grid = GRIDS[self.architecture.grid]
        except (KeyError, TypeError) as error:
            raise RoomprintError(
                f"{folder.path}: the room model's settings are incomplete ({error})"
            ) from error

    def __repr__(self) -> str:
        return f"RoomModel({self.id})"

    def encode(self, samples: FloatArray) -> tuple[FloatArray, float, float]:
        """A 16 kHz window's gated sums, the log odds that it holds speech, and its seconds of speech."""
        features = FRONT_ENDS[self.architecture.front_end](samples[: len(samples) // STEP * STEP])
        sums, any_speech, speaking = self._run("speech_encoder", features=features)
        return sums, float(any_speech), float(probability(speaking).sum()) * STEP / RATE_HZ

    def project(self, sums: FloatArray, heard_s: float) -> Projection:
        """From the sums over `heard_s` seconds of windows with speech."""
        latent, log_error, present, snr_db = self._run(
            "projector", sums=sums * min(1, FULL_EVIDENCE_S / heard_s)
        )
        return Projection(
            latent, self.calibration.half_widths(log_error, heard_s), present > ABSENT_LOG_ODDS, float(snr_db)
        )

    def figures(self, latent: FloatArray) -> FloatArray:
        """Stage III, in the order of `targets`."""
        return self._run("regressor", latent=latent)[0].astype(float)

    def decode(self, latent: FloatArray) -> FloatArray:
        """Stage I's decoder: the response's spectrogram in dB on `grid`."""
        return self._run("decoder", latent=latent)[0]

    def same_room_log_odds(
        self, latent_a: FloatArray, speech_a_s: float, latent_b: FloatArray, speech_b_s: float
    ) -> float:
        """That two embeddings come from one response, at even odds beforehand."""
        [raw] = self._run(
            "comparer", latent_a=latent_a, speech_a_s=speech_a_s, latent_b=latent_b, speech_b_s=speech_b_s
        )
        return self.calibration.odds_scale * float(raw) + self.calibration.odds_shift

    def _run(self, network: str, **inputs: FloatArray | float) -> list[FloatArray]:
        batch = {name: np.asarray(value, np.float32)[None] for name, value in inputs.items()}
        session = shared_session(self.path / f"{network}.onnx", self.id)
        return [output[0] for output in session.run(None, batch)]


def probability(log_odds: FloatArray | float) -> FloatArray:
    return (1 + np.tanh(np.divide(log_odds, 2))) / 2
