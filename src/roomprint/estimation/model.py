"""A room model at work: its networks in ONNX Runtime, behind plain functions of arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roomprint.arrays import BoolArray, FloatArray
from roomprint.errors import RoomprintError
from roomprint.estimation import targets
from roomprint.estimation.architecture import FULL_EVIDENCE_S, Architecture
from roomprint.estimation.evidence import Evidence
from roomprint.estimation.features import FRONT_ENDS, STEP
from roomprint.estimation.intervals import Calibration, circumstances
from roomprint.estimation.rumble import with_rumble
from roomprint.estimation.spectrogram import GRIDS, Grid
from roomprint.models.folder import ModelFolder
from roomprint.models.runtime import shared_session
from roomprint.rows import MID_BANDS

FAST_ENCODER = "speech_encoder.int8.onnx"
# These were chosen on `valid`.
HOPELESS_ERROR = 0.45  # expected of a log T60, as where noise covers dry speech
MOST_RUMBLE_DB = 10.0  # that rumble takes off the SNR: far above all other noise, it is still hardly heard
SUPPRESSED_LOG_ODDS = 1.0
ABSENT_LOG_ODDS = -1.5  # a band in doubt, as under a high voice, is given with its wide interval


@dataclass(frozen=True)
class Projection:
    """What pooled speech says, with a row for each pool. `figures` are in the order of `targets`."""

    latent: FloatArray
    figures: FloatArray
    expected_errors: FloatArray
    half_widths: FloatArray
    bands_present: BoolArray
    bands_dry: BoolArray
    suppressed: BoolArray
    snr_db: FloatArray

    @property
    def is_dry(self) -> BoolArray:
        """Whether no decay can be heard at mid frequencies."""
        return np.asarray(self.bands_dry[..., MID_BANDS].any(axis=-1))

    def __getitem__(self, pool: int) -> "Projection":
        return Projection(*(value[pool] for value in vars(self).values()))


class RoomModel:
    """Holds only a description: each network is loaded at its first use, once per process."""

    kind = "room"

    def __init__(self, folder: ModelFolder) -> None:
        self.path, self.id = folder.path, folder.id
        self._first_format = folder.format_version == 1
        self._encoder = FAST_ENCODER if FAST_ENCODER in folder.files else "speech_encoder.onnx"
        # The models whose embeddings mean the same as this one's: it and those that it was trained from.
        self.same_latent_space = frozenset([folder.id, *folder.settings.get("ancestors", ())])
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

    def encode(self, samples: FloatArray) -> tuple[FloatArray, float, FloatArray]:
        """A 16 kHz window's gated sums per piece, and the log odds of speech: in it, and in each step."""
        features = FRONT_ENDS[self.architecture.front_end](samples[: len(samples) // STEP * STEP])
        sums, any_speech, speaking = self._run(self._encoder, features=features)
        return sums.reshape(-1, *sums.shape[-3:]), float(any_speech), speaking

    def project(self, sums: FloatArray, heard_s: FloatArray) -> Projection:
        """From the sums of several pools, each over `heard_s` seconds of windows with speech."""
        scaled = sums * np.minimum(1, FULL_EVIDENCE_S / heard_s).astype(sums.dtype)[:, None, None, None]
        latent, log_error, present, snr_db, *judged = self._run_on_all("projector.onnx", "sums", scaled)
        # A model of format 1 corrects nothing, and notices neither dry speech nor suppression.
        unjudged = 0, np.full_like(present, -np.inf), np.full_like(snr_db, -np.inf)
        correction, dry, suppressed = judged or unjudged
        [plain] = self._run_on_all("regressor.onnx", "latent", latent)
        figures = targets.with_mids((plain + correction).astype(float))
        errors = self.calibration.expected_errors(log_error, circumstances(figures, probability(suppressed)))
        too_clear = figures[:, targets.C50_MID] > targets.DRY_C50_DB
        unknown = errors[:, targets.LOG_T60_MID] > HOPELESS_ERROR
        is_dry = (dry[:, MID_BANDS].mean(axis=1) > 0) & (too_clear | unknown)
        return Projection(
            latent,
            figures,
            errors,
            self.calibration.half_widths(errors, heard_s),
            present > ABSENT_LOG_ODDS,
            (dry > 0) & is_dry[:, None],
            suppressed > SUPPRESSED_LOG_ODDS,
            snr_db,
        )

    def project_each(self, pools: Sequence[Evidence]) -> Projection:
        """`project`, for pools that hold speech."""
        return self.project(np.array([one.sums for one in pools]), np.array([one.heard_s for one in pools]))

    def snr_db(self, found: Projection, rumble: float) -> float:
        """Of one pool, with this share of rumble. A model of format 1 has guessed at the rumble itself."""
        snr_db = np.asarray(found.snr_db)
        return float(
            snr_db if self._first_format else max(with_rumble(snr_db, rumble), snr_db - MOST_RUMBLE_DB)
        )

    def figures(self, latent: FloatArray) -> FloatArray:
        """Stage III on an embedding alone, in the order of `targets`. It is part of the latent space."""
        return self._run("regressor.onnx", latent=latent)[0].astype(float)

    def decode(self, latent: FloatArray) -> FloatArray:
        """Stage I's decoder: the response's spectrogram in dB on `grid`."""
        return self._run("decoder.onnx", latent=latent)[0]

    def same_room_log_odds(
        self, latent_a: FloatArray, speech_a_s: float, latent_b: FloatArray, speech_b_s: float
    ) -> float:
        """That two embeddings come from one response, at even odds beforehand."""
        [raw] = self._run(
            "comparer.onnx",
            latent_a=latent_a,
            speech_a_s=speech_a_s,
            latent_b=latent_b,
            speech_b_s=speech_b_s,
        )
        return self.calibration.odds_scale * float(raw) + self.calibration.odds_shift

    def _run(self, file: str, **inputs: FloatArray | float) -> list[FloatArray]:
        batch = {name: np.asarray(value, np.float32)[None] for name, value in inputs.items()}
        return [output[0] for output in shared_session(self.path / file, self.id).run(None, batch)]

    def _run_on_all(self, file: str, name: str, rows: FloatArray) -> list[FloatArray]:
        if not self._first_format:  # whose networks take one row at a time
            return shared_session(self.path / file, self.id).run(None, {name: np.asarray(rows, np.float32)})
        return [
            np.stack(output) for output in zip(*(self._run(file, **{name: row}) for row in rows), strict=True)
        ]


def probability(log_odds: FloatArray | float) -> FloatArray:
    return (1 + np.tanh(np.divide(log_odds, 2))) / 2
