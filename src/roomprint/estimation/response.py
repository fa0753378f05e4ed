"""From an embedding to an impulse response that can be heard.

The decoded spectrogram shapes a direct sound and bands of noise. Being a smooth average, it gives a
decay a little unlike the estimated one, so each octave is then trimmed until it measures as estimated.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from roomprint.acoustics.parameters import room_parameters
from roomprint.arrays import FloatArray, amplitude, decibels
from roomprint.audio.filtering import minimum_phase
from roomprint.estimation import targets
from roomprint.estimation.model import RoomModel
from roomprint.estimation.spectrogram import FLOOR_DB
from roomprint.rows import BANDS_HZ, RATE_HZ

TRUSTED_DB = 45.0  # below a band's reverberation, the decoded decay gives way to a straight line
TAIL_DB = 75.0  # of decay in the slowest band
LONGEST_S = 12
TRIMS = 5
ABOVE_HZ = np.array([9000, 12_000, 16_000, 24_000])  # bands that speech at 16 kHz says nothing about
AIR_DB_S = 33.0  # air's share of the decay at 8 kHz; it grows as frequency to the power 1.7


@dataclass(frozen=True)
class Sketch:
    """A response in outline: per band, the direct sound's energy and the level of what follows it."""

    centres_hz: FloatArray
    times_s: FloatArray
    direct_db: FloatArray
    levels_db: FloatArray  # power per 16 kHz sample, `(bands, times)`

    def trimmed(self, faster_db_s: FloatArray, earlier_db: FloatArray) -> "Sketch":
        """With each octave's decay steepened, and its first 50 ms raised."""
        faster, earlier = (
            np.interp(np.log(self.centres_hz), np.log(BANDS_HZ), change)[:, None]
            for change in (faster_db_s, earlier_db)
        )
        early = np.clip((0.07 - self.times_s) / 0.04, 0, 1)
        levels_db = self.levels_db - faster * np.maximum(self.times_s - 0.05, 0) + earlier * early
        return replace(self, direct_db=self.direct_db + earlier[:, 0], levels_db=levels_db)

    def extended(self) -> "Sketch":
        """With bands above 8 kHz: the top band again, with more absorption by the air."""
        air_db = (
            AIR_DB_S
            * ((ABOVE_HZ / 8000) ** 1.7 - (self.centres_hz[-1] / 8000) ** 1.7)[:, None]
            * self.times_s
        )
        return Sketch(
            np.append(self.centres_hz, ABOVE_HZ),
            self.times_s,
            np.pad(self.direct_db, (0, len(ABOVE_HZ)), "edge"),
            np.vstack([self.levels_db, self.levels_db[-1] - air_db]),
        )

    def render(self, rate_hz: int) -> tuple[FloatArray, FloatArray]:
        """The direct sound and the reverberation: the same at every rate, as far up as that reaches."""
        count = round(self.times_s[-1] * rate_hz)
        frequencies_hz = np.fft.rfftfreq(count, 1 / rate_hz)
        phases = np.random.default_rng(0).random(len(frequencies_hz))
        noise = np.exp(2j * np.pi * phases).astype(np.complex64) * np.float32(np.sqrt(RATE_HZ / rate_hz))
        place = np.interp(frequencies_hz, self.centres_hz, np.arange(len(self.centres_hz))).astype(np.float32)
        time_s = np.arange(count) / rate_hz
        reverberation = np.zeros(count, np.float32)
        for band, levels_db in enumerate(self.levels_db):
            share = np.maximum(0, 1 - np.abs(place - band))
            reverberation += np.fft.irfft(noise * share, count, norm="ortho") * np.interp(
                time_s, self.times_s, amplitude(levels_db)
            )
        direct = minimum_phase(amplitude(np.interp(frequencies_hz, self.centres_hz, self.direct_db)), count)
        return direct, reverberation


def estimated_response(
    model: RoomModel, embedding: Sequence[float], rate_hz: int
) -> tuple[FloatArray, FloatArray]:
    """The direct sound, from the first sample on, and the reverberation. They add up to the response."""
    latent = np.array(embedding)
    values = model.figures(latent)
    t60_s, c50_db = np.exp(values[targets.LOG_T60]), np.minimum(values[targets.C50], targets.DRIEST_DB)
    sketch = _sketch(model, model.decode(latent), t60_s)
    faster_db_s, earlier_db = np.zeros((2, len(BANDS_HZ)))
    for _ in range(TRIMS):
        found = room_parameters(np.add(*sketch.trimmed(faster_db_s, earlier_db).render(RATE_HZ)), RATE_HZ)
        faster_db_s = np.clip(
            faster_db_s + np.nan_to_num(60 / t60_s - 60 / found.t60_s), -20 / t60_s, 30 / t60_s
        )
        earlier_db = np.clip(earlier_db + np.nan_to_num(c50_db - found.c50_db), -8, 20)
    return sketch.trimmed(faster_db_s, earlier_db).extended().render(rate_hz)


def _sketch(model: RoomModel, spectrogram_db: FloatArray, t60_s: FloatArray) -> Sketch:
    grid = model.grid
    centres_hz = grid.points_hz[1:-1]
    # The analysis window spreads the direct sound over the frames within a third of its length.
    after = grid.times_s > grid.window / RATE_HZ / 3
    first, reflected = 10 ** (spectrogram_db[:, 0] / 10), 10 ** (spectrogram_db[:, after][:, 0] / 10)
    direct_db = decibels(np.maximum(first - reflected / 2, first / 4) * grid.window * 3 / 8)

    # A length in whole tenths of a second is a whole number of samples at the usual rates.
    length_s = min(np.ceil(10 * (0.1 + TAIL_DB / 60 * t60_s.max())) / 10, LONGEST_S)
    times_s = np.linspace(0, length_s, round(length_s * 500) + 1)
    levels_db = np.array([np.interp(times_s, grid.times_s[after], band[after]) for band in spectrogram_db])
    slopes_db_s = 60 / np.interp(np.log(centres_hz), np.log(BANDS_HZ), t60_s)
    for band, slope_db_s in zip(levels_db, slopes_db_s, strict=True):
        trusted = (band > max(band.max() - TRUSTED_DB, FLOOR_DB + 12)) & (times_s < grid.times_s[-1])
        last = np.flatnonzero(trusted).max(initial=0)
        band[last:] = band[last] - slope_db_s * (times_s[last:] - times_s[last])
    levels_db[:, 0] -= 20  # reflections take a moment to arrive
    return Sketch(centres_hz, times_s, direct_db, levels_db)
