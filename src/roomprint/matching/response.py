"""An impulse response that can be heard: a direct sound, single reflections, and then a dense tail."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from roomprint.acoustics.parameters import room_parameters
from roomprint.arrays import FloatArray, decibels
from roomprint.audio.stft import power_of
from roomprint.matching.equaliser import equaliser
from roomprint.matching.outline import EARLY_STEPS, EDGES_HZ, STEP_S, Outline
from roomprint.matching.stereo import widened
from roomprint.rows import MID_BANDS, RATE_HZ

PERIOD_S = 2  # of the tail's noise; a tail that lasts longer has fallen too far for a repeat to show
FIRST_REFLECTION_S = 0.003
REFLECTIONS = 48  # before the mixing time; like a room's image sources, their density grows as time squared
MIXING_S_PER_ROOT_T60 = 0.06  # a room of 0.25 s turns dense at 30 ms, and one of 0.7 s or more at 50 ms
CORRECTION_DB = 9.0
FIXED_SEED = 0
TRIMS = 2
MOST_TRIM, MOST_TRIM_DB = 0.1, 1.5  # chance moves the decay and C50 of one response no further


@dataclass(frozen=True)
class Response:
    """Two parts that add up to a response, each `(channels, time)`. The direct sound may be the shorter."""

    direct: FloatArray
    reverberation: FloatArray
    lead: int = 0
    """How many samples come before time zero."""

    @classmethod
    def of_no_room(cls, *, stereo: bool) -> "Response":
        direct = np.ones((2 if stereo else 1, 1), np.float32)
        return cls(direct, np.zeros_like(direct))

    @property
    def whole(self) -> FloatArray:
        whole = self.reverberation.copy()
        whole[:, : self.direct.shape[1]] += self.direct
        return whole


def trimmed(outline: Outline) -> Outline:
    """The outline, changed a little so that its response of `FIXED_SEED` measures as estimated."""
    for _ in range(TRIMS):
        [samples] = rendered(outline, RATE_HZ, np.random.default_rng(FIXED_SEED)).whole
        found = room_parameters(samples, RATE_HZ)
        faster = np.nan_to_num(1 - outline.t60_s / found.t60_s).clip(-MOST_TRIM, MOST_TRIM)
        clearer_db = np.nan_to_num(outline.c50_db - found.c50_db).clip(-MOST_TRIM_DB, MOST_TRIM_DB)
        outline = outline.changed(faster * 60 / outline.t60_s, clearer_db)
    return outline


def rendered(outline: Outline, rate_hz: int, rng: Generator, *, stereo: bool = False) -> Response:
    """A response with this outline and a flat spectrum. `rng` places its reflections and draws its tail."""
    reverberation = _reverberation(outline, rate_hz, rng)[None]
    if stereo:
        reverberation = widened(reverberation[0], _reverberation(outline, rate_hz, rng), rate_hz)
    direct = equaliser(rate_hz).taps(_per_bin_db(outline.direct, rate_hz))
    early = _per_bin_db(1 - outline.reverberation[:, EARLY_STEPS:].sum(axis=1), rate_hz)
    directs = [_correct_early(direct, channel, 10 ** (early / 10), rate_hz) for channel in reverberation]
    return Response(np.array(directs), reverberation)


def _reverberation(outline: Outline, rate_hz: int, rng: Generator) -> FloatArray:
    """Single reflections that give way to noise by the mixing time."""
    mixing_s = min(MIXING_S_PER_ROOT_T60 * np.sqrt(outline.t60_s[MID_BANDS].mean()), EARLY_STEPS * STEP_S)
    dense = outline.reverberation.copy()
    dense_share = np.minimum(np.arange(EARLY_STEPS) * STEP_S / mixing_s, 1) ** 3
    sparse = dense[:, :EARLY_STEPS] * (1 - dense_share)
    dense[:, :EARLY_STEPS] *= dense_share
    samples = _tail(dense, rate_hz, rng)
    reflections = _reflections(sparse, mixing_s, rate_hz, rng)
    samples[: len(reflections)] += reflections
    return samples


def _reflections(energies: FloatArray, mixing_s: float, rate_hz: int, rng: Generator) -> FloatArray:
    """Pulses that carry these `(bands, steps)` energies. Each has the energy of the stretch around it."""
    grid = equaliser(rate_hz)
    shares = (np.arange(REFLECTIONS) + rng.random(REFLECTIONS)) / REFLECTIONS
    times_s = FIRST_REFLECTION_S + (mixing_s - FIRST_REFLECTION_S) * np.cbrt(shares)
    times_s[0] = rng.uniform(FIRST_REFLECTION_S, FIRST_REFLECTION_S + 0.1 * mixing_s)  # the floor's
    bounds_s = np.concatenate([[0], (times_s[1:] + times_s[:-1]) / 2, [mixing_s]])
    arrived = np.append(0, np.cumsum(energies.sum(axis=0)))
    strengths = np.diff(np.interp(bounds_s / STEP_S, np.arange(len(arrived)), arrived))
    strengths *= rng.lognormal(0, 0.7, REFLECTIONS)
    heights = np.sqrt(strengths / strengths.sum()) * np.sign(rng.random(REFLECTIONS) - 0.5)
    pulses = np.bincount(np.round(times_s * rate_hz).astype(int), heights, grid.size)
    colour = grid.taps(_per_bin_db(energies.sum(axis=1), rate_hz))
    return np.fft.irfft(np.fft.rfft(pulses) * np.fft.rfft(colour))


def _tail(energies: FloatArray, rate_hz: int, rng: Generator) -> FloatArray:
    """Noise that carries these `(bands, steps)` energies, and is at least a filter's length long."""
    hop = round(STEP_S * rate_hz)
    steps = np.arange(0.5, energies.shape[1] * STEP_S * rate_hz / hop - 0.5) * hop / (STEP_S * rate_hz)
    gains = np.sqrt(energies[:, steps.astype(int)] / np.float32(STEP_S * rate_hz))
    samples = np.zeros(max(len(steps) * hop, equaliser(rate_hz).size), np.float32)
    tail = samples[: len(steps) * hop].reshape(-1, hop)
    for noise, gain, start in zip(_band_noises(rate_hz), gains, rng.random(len(gains)), strict=False):
        period = noise[round(start * PERIOD_S * rate_hz) :][: PERIOD_S * rate_hz]
        stretch = period[: tail.size] if tail.size <= len(period) else np.resize(period, tail.size)
        tail += stretch.reshape(-1, hop) * gain[:, None]
    return samples


@lru_cache(maxsize=4)
def _band_noises(rate_hz: int) -> list[FloatArray]:
    """Two periods of white noise of unit power, band by band up to half the rate.

    Each band is a run of random phases at one amplitude. Gaussian noise would swell and fade by chance,
    and so move a response's T60 and C50 away from its outline's.
    """
    count = PERIOD_S * rate_hz
    noises: list[FloatArray] = []
    for band, (first, stop) in enumerate(pairwise(PERIOD_S * EDGES_HZ)):
        if first < count // 2:
            phases = np.random.default_rng(band).random(stop - first)
            bins = np.fft.fft(np.exp(2j * np.pi * phases), norm="ortho")
            spectrum = np.pad(bins, (first, 0)).astype(np.complex64)
            noises.append(np.tile(np.fft.irfft(spectrum, count, norm="ortho"), 2))
    return noises


def _correct_early(
    direct: FloatArray, reverberation: FloatArray, wanted: FloatArray, rate_hz: int
) -> FloatArray:
    """Give the first 50 ms the spectrum `wanted`, which a few reflections only have on average.

    The reverberation is changed in place, and the direct sound returned.
    """
    grid, count = equaliser(rate_hz), round(EARLY_STEPS * STEP_S * rate_hz)
    parts = np.array([np.fft.rfft(direct), np.fft.rfft(reverberation[:count], grid.size)])
    gains_db = grid.gains_db(
        power_of(parts.sum(axis=0)), grid.bands(wanted), cut_db=CORRECTION_DB, boost_db=CORRECTION_DB
    )
    direct, early = np.fft.irfft(parts * np.fft.rfft(grid.taps(gains_db))).astype(np.float32)
    reverberation[:count] = 0
    reverberation[: grid.size] += early
    return direct


def _per_bin_db(energies: FloatArray, rate_hz: int) -> FloatArray:
    return np.interp(_places(rate_hz), np.arange(len(energies)), decibels(energies))


@lru_cache(maxsize=16)
def _places(rate_hz: int) -> FloatArray:
    """Where each bin lies among the bands. It is level within a band, and slopes only near an edge."""
    near = 2 ** np.array([-1 / 8, 1 / 8])
    bands = np.arange(len(EDGES_HZ) - 2)[:, None] + [0, 1]
    return np.interp(equaliser(rate_hz).frequencies_hz, np.outer(EDGES_HZ[1:-1], near).ravel(), bands.ravel())
