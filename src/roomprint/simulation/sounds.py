"""Made sounds that are not speech, which the estimator learns to refuse and to hear through."""

import numpy as np
from numpy.random import Generator

from roomprint.arrays import FloatArray, amplitude
from roomprint.rows import RATE_HZ
from roomprint.simulation.shaping import log_uniform, times_s, white_noise


def hum(rng: Generator, count: int) -> FloatArray:
    """Mains hum or a steady tone, with a random number of harmonics."""
    pitch_hz = rng.choice([50, 60, 100, 120]) if rng.random() < 0.6 else log_uniform(rng, 40, 3000)
    return _harmonics(rng, pitch_hz * np.arange(count) / RATE_HZ, pitch_hz)


def notes(rng: Generator, count: int) -> FloatArray:
    """Beeps, sirens and tunes: a harmonic tone that steps or glides, and starts and stops."""
    length = int(RATE_HZ * log_uniform(rng, 0.08, 2))
    steps_hz = log_uniform(rng, 90, 1500) * 2 ** (rng.integers(-7, 8, count // length + 2) / 12)
    place = np.arange(count) / length
    pitch_hz = np.interp(place if rng.random() < 0.3 else place // 1, np.arange(len(steps_hz)), steps_hz)
    envelope = np.exp(-rng.uniform(0, 6) * (place % 1)) * (place % 1 < rng.uniform(0.4, 1.2))
    return _harmonics(rng, np.cumsum(pitch_hz) / RATE_HZ, steps_hz.max()) * envelope.astype(np.float32)


def sweeps(rng: Generator, count: int) -> FloatArray:
    """A sine that glides over much of the band, again and again, as when a room is measured."""
    ends_hz = rng.permutation([log_uniform(rng, 20, 300), log_uniform(rng, 2000, 24000)])
    place = times_s(count) / log_uniform(rng, 0.3, 12) + rng.random()
    along = place % 1 * rng.uniform(1, 1.6)  # beyond one is the pause before the next
    pitch_hz = ends_hz[0] * (ends_hz[1] / ends_hz[0]) ** along.astype(float)
    heard = (along < 1) & (pitch_hz < RATE_HZ / 2)
    return (np.sin(2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ) * heard).astype(np.float32)


def bursts(rng: Generator, count: int) -> FloatArray:
    """Clicks, claps and pops, down to a single bare impulse."""
    sound = np.zeros(count, np.float32)
    for start in rng.integers(0, count - 1, int(log_uniform(rng, 1, 30))):
        time_s = times_s(min(count - start, RATE_HZ // 2))
        burst = white_noise(rng, len(time_s)) * np.exp(-np.minimum(time_s / log_uniform(rng, 2e-5, 0.05), 30))
        sound[start : start + len(burst)] += burst
    return sound


def gusts(rng: Generator, count: int) -> FloatArray:
    """White noise whose level swells and falls."""
    knots = int(count / RATE_HZ / log_uniform(rng, 0.1, 3)) + 2
    gains = amplitude(rng.normal(0, rng.uniform(1, 6), knots))
    return white_noise(rng, count) * np.interp(np.linspace(0, knots - 1, count), range(knots), gains).astype(
        np.float32
    )


def patter(rng: Generator, count: int) -> FloatArray:
    """Many small clicks of very different strengths, over a hiss."""
    sound = white_noise(rng, count) * np.float32(log_uniform(rng, 0.02, 0.5))
    places = rng.integers(count, size=int(count / RATE_HZ * log_uniform(rng, 10, 1500)))
    sound[places] += rng.normal(size=len(places)) * rng.lognormal(0, 1, len(places))
    return sound


def _harmonics(rng: Generator, cycles: FloatArray, highest_hz: float) -> FloatArray:
    numbers = np.arange(1, min(RATE_HZ / 2 / highest_hz, log_uniform(rng, 1.5, 60)))[:, None]
    strengths = rng.random(len(numbers)) / numbers[:, 0] ** rng.uniform(0, 2)
    period = strengths @ np.sin(2 * np.pi * (numbers * np.arange(4096) / 4096 + rng.random(numbers.shape)))
    return period[(cycles % 1 * 4096).astype(int)].astype(np.float32)
