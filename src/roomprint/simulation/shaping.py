"""Random excerpts, filters and band-wise envelopes, at 16 kHz."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from roomprint.arrays import FloatArray, amplitude
from roomprint.audio.filtering import minimum_phase
from roomprint.rows import RATE_HZ

Spectrum = NDArray[np.complexfloating[Any, Any]]

COARSE = 16  # bins between the points at which a smooth filter is computed
DECAY = 3 * np.log(10)  # amplitude falls as exp(-DECAY * t / T60)

# Half octaves at the bottom, where a real room's decay changes fastest with frequency.
SHAPING_HZ = np.array([63, 90, 125, 180, 250, 500, 1000, 2000, 4000, 8000])


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def white_noise(rng: Generator, count: int) -> FloatArray:
    return rng.standard_normal(count, dtype=np.float32)


def times_s(count: int) -> FloatArray:
    return np.arange(count, dtype=np.float32) / RATE_HZ


def pick(rng: Generator, recordings: Sequence[FloatArray]) -> FloatArray:
    return recordings[int(rng.integers(len(recordings)))]


def excerpt(rng: Generator, recording: FloatArray, count: int) -> FloatArray:
    """A copy of `count` samples from a random place; a short recording repeats."""
    if len(recording) <= count:
        return np.resize(np.roll(recording, rng.integers(len(recording))), count)
    start = rng.integers(len(recording) - count)
    return np.array(recording[start : start + count])


def at_speed(samples: FloatArray, size: int) -> Spectrum:
    """The spectrum of `samples`, played so fast that they last `size` samples."""
    spectrum = fft.rfft(samples)[: size // 2 + 1]
    return np.pad(spectrum, (0, size // 2 + 1 - len(spectrum)))


def unit_power(spectrum: Spectrum) -> Spectrum:
    """Scaled so that its signal has a mean square of one."""
    return spectrum * np.float32(2**0.5 * (len(spectrum) - 1) / (np.linalg.norm(spectrum) + 1e-20))


def coarse_frequencies_hz(size: int) -> FloatArray:
    """Every `COARSE`th bin of a transform of `size` samples."""
    return np.arange(0, size // 2 + 1, COARSE, dtype=np.float32) * np.float32(RATE_HZ / size)


def per_bin(coarse_gains: FloatArray, size: int) -> FloatArray:
    """Gains for every bin. They are interpolated: steps in a filter would spread a faint echo."""
    slopes = np.diff(coarse_gains, append=coarse_gains[-1]) / COARSE
    gains = coarse_gains[:, None] + slopes[:, None] * np.arange(COARSE, dtype=np.float32)
    return gains.ravel()[: size // 2 + 1]


def wander(rng: Generator, step: float) -> FloatArray:
    """A random walk over `SHAPING_HZ` that is zero on average at mid frequencies."""
    walk = np.cumsum(rng.normal(0, step, len(SHAPING_HZ)))
    return walk - walk[5:7].mean()


def shape_bands(signal: FloatArray, gains: FloatArray) -> FloatArray:
    """Give each band of `SHAPING_HZ` its own gain over time, `(bands, samples)`."""
    size = fft.next_fast_len(len(signal) + 1024, real=True)
    place = np.interp(fft.rfftfreq(size, 1 / RATE_HZ), SHAPING_HZ, np.arange(len(SHAPING_HZ)))
    shares = np.maximum(0, 1 - np.abs(place - np.arange(len(SHAPING_HZ))[:, None])).astype(np.float32)
    bands = fft.irfft(fft.rfft(signal.astype(np.float32), size) * shares, size)[:, : len(signal)]
    return np.einsum("bt,bt->t", bands, gains.astype(np.float32))


def random_colour(rng: Generator, frequencies_hz: FloatArray, spread_db: float) -> FloatArray:
    """Gains of a smooth equaliser: a tilt, and bumps of about `spread_db`."""
    knots_hz = np.geomspace(50, 8000, rng.integers(4, 16))
    level_db = rng.normal(0, spread_db, len(knots_hz)) + rng.normal(0, spread_db / 3) * np.log2(
        knots_hz / 700
    )
    return np.interp(frequencies_hz, knots_hz, amplitude(level_db)).astype(np.float32)


def butterworth(ratio: FloatArray, order: float | np.integer) -> FloatArray:
    """Gains of a low-pass at `frequency / cutoff`, or of a high-pass at the inverse."""
    return (1 / np.sqrt(1 + np.clip(ratio, 1e-9, 1e6 ** (1 / order)) ** (2 * order))).astype(np.float32)


def through_transducers(rng: Generator, response: FloatArray) -> FloatArray:
    """The response as a random loudspeaker and microphone would colour it, with minimum phase."""
    taps = 1024
    frequencies_hz = np.maximum(fft.rfftfreq(taps, 1 / RATE_HZ), 8)
    gains = random_colour(rng, frequencies_hz, rng.uniform(0, 4))
    gains *= butterworth(log_uniform(rng, 20, 160) / frequencies_hz, rng.integers(1, 4))
    size = fft.next_fast_len(len(response) + taps, real=True)
    impulse = minimum_phase(gains, taps)[: taps // 2]
    return fft.irfft(fft.rfft(response, size) * fft.rfft(impulse, size), size).astype(np.float32)
