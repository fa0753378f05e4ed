"""A take is a scene with what the room model learns of it: the truth as the recording is heard."""

from dataclasses import dataclass, fields, replace
from functools import cache

import numpy as np

from roomprint.arrays import BoolArray, FloatArray, decibels
from roomprint.audio.stft import hann, power_of, stft
from roomprint.estimation.features import STEP
from roomprint.estimation.silence import sounding
from roomprint.rows import BANDS_HZ, RATE_HZ
from roomprint.simulation.mixer import FRAMES, SCENE
from roomprint.simulation.scene import Scene

CELL = 256  # samples per frame in which the gain of any processing is measured
CELL_BINS = 2
HIGHEST_GAIN = 30  # in power, over the mean gain; more is a processor's own noise
# A suppressor is at work if it turns quiet steps down this much more than loud ones, or adds this to C50.
SUPPRESSED_QUIET_DB, SUPPRESSED_C50_DB = 2.0, 1.0
LEVELLED_DB = 2.0  # a compressor is at work if it turns them up this much; a codec does not


@dataclass(frozen=True)
class Take:
    samples: FloatArray
    speaking: BoolArray  # this and the next two per step of the encoder
    speech_power: FloatArray
    noise_power: FloatArray  # with the source's own floor
    bands_present: BoolArray
    room_snr_db: float  # before any processing
    clarity_gain_db: FloatArray  # what processing added to C50: per band, then broadband
    suppressed: float  # 1 or 0; NaN where a suppressor ran, but to next to no effect

    @classmethod
    def of(cls, scene: Scene) -> "Take":
        speech, noise = _per_step(scene.reverberant), _per_step(scene.noise)
        floor = np.float32(scene.own_floor) * speech.mean()
        snr_db = float(decibels(speech.mean()) - decibels(noise.mean() + floor))
        gain_db, suppressed = np.zeros(len(BANDS_HZ) + 1, np.float32), 0.0
        quiet_gain_db = _quiet_gain_db(scene) if scene.processed else 0.0
        if scene.suppressed or quiet_gain_db > LEVELLED_DB:
            before = noise.sum() / speech.sum()
            speech, noise, gain_db = _as_processed(scene)
            noise_kept = noise.sum() / (speech.sum() + 1e-20) / before
            floor = np.float32(scene.own_floor * noise_kept) * speech.mean()
            if scene.suppressed:
                effective = quiet_gain_db < -SUPPRESSED_QUIET_DB or gain_db[-1] > SUPPRESSED_C50_DB
                suppressed = 1.0 if effective else np.nan
        assert scene.speaking is not None
        return cls(
            scene.heard,
            scene.speaking,
            speech,
            noise + floor,
            scene.bands_present,
            snr_db,
            gain_db,
            suppressed,
        )

    def labels(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def shifted(self, samples: int) -> "Take":
        """The same take from another start: its end runs into its beginning."""
        return self._at(np.roll(self.samples, samples), np.roll(np.arange(FRAMES), round(samples / STEP)))

    def sounding(self) -> "Take":
        """Without digital silence, as it is in use. The take repeats to keep its length."""
        keep = sounding(self.samples, RATE_HZ)
        if keep.all() or not keep.any():
            return self
        kept = np.resize(np.flatnonzero(keep), SCENE)
        return self._at(self.samples[kept], kept[STEP // 2 :: STEP] // STEP)

    def _at(self, samples: FloatArray, steps: np.ndarray) -> "Take":
        per_step = {name: getattr(self, name)[steps] for name in ("speaking", "speech_power", "noise_power")}
        return replace(self, samples=samples, **per_step)


def _per_step(samples: FloatArray) -> FloatArray:
    steps = samples.reshape(FRAMES, -1)
    return np.einsum("ij,ij->i", steps, steps)


def _quiet_gain_db(scene: Scene) -> float:
    """How much more gain the quietest third of the steps had than the loudest."""
    mixed = _per_step(scene.reverberant + scene.noise)
    gains_db = (decibels(_per_step(scene.heard)) - decibels(mixed))[np.argsort(mixed)]
    return float(gains_db[: FRAMES // 3].mean() - gains_db[-FRAMES // 3 :].mean())


def _as_processed(scene: Scene) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Speech and noise per step, and the gain in clarity, if each stem got the gains that their sum did."""
    stems = (
        scene.heard,
        scene.reverberant + scene.noise,
        scene.early,
        scene.reverberant - scene.early,
        scene.noise,
    )
    heard, mixed, early, late, noise = map(_cells, stems)
    gains = np.minimum(heard / (mixed + 1e-12) * (mixed.sum() / (heard.sum() + 1e-20)), HIGHEST_GAIN)

    def clarity_db(weights: FloatArray | float) -> FloatArray:
        return decibels((weights * early).sum(axis=0) @ _bands()) - decibels(
            (weights * late).sum(axis=0) @ _bands()
        )

    speech_power, noise_power = (
        (gains * cells).reshape(FRAMES, -1).sum(axis=1) for cells in (early + late, noise)
    )
    return speech_power, noise_power, (clarity_db(gains) - clarity_db(1)).clip(-20, 30).astype(np.float32)


def _cells(samples: FloatArray) -> FloatArray:
    """Energy `(frames, cells)`, scaled as `_per_step` is."""
    power = power_of(stft(np.pad(samples, CELL // 2, "wrap"), hann(2 * CELL), CELL))[:, :-1]
    return power[:, ::CELL_BINS] + power[:, 1::CELL_BINS]


@cache
def _bands() -> FloatArray:
    """Which cells lie in each octave band, and in the whole."""
    centres_hz = (np.arange(CELL // CELL_BINS) + 0.25) * CELL_BINS * RATE_HZ / (2 * CELL)
    octaves = np.abs(np.log2(centres_hz[:, None] / BANDS_HZ)) < 0.5
    return np.column_stack([octaves, np.ones(len(octaves))]).astype(np.float32)
