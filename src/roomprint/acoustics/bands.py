"""Octave and third-octave filters without delay.

A filter has the magnitude of a fourth-order Butterworth band-pass and no phase, so it moves no energy from
early to late. A band that reaches beyond Nyquist is cut there.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from roomprint.arrays import BoolArray, FloatArray
from roomprint.rows import BANDS_HZ

RINGING_CYCLES = 8
"""A filter has died away after this many periods of its bandwidth."""
LEAST_OWN_SHARE = 0.05


@dataclass(frozen=True)
class Bands:
    """Adjacent base-two bands, named by their nominal centres."""

    nominal_hz: tuple[int, ...]
    per_octave: int

    @property
    def centres_hz(self) -> FloatArray:
        steps = np.round(self.per_octave * np.log2(np.array(self.nominal_hz) / 1000))
        return 1000 * 2 ** (steps / self.per_octave)

    @property
    def edges_hz(self) -> tuple[FloatArray, FloatArray]:
        half_band = 2 ** (0.5 / self.per_octave)
        return self.centres_hz / half_band, self.centres_hz * half_band

    @property
    def widths_hz(self) -> FloatArray:
        low_hz, high_hz = self.edges_hz
        return high_hz - low_hz

    @property
    def ringing_s(self) -> float:
        """How far the narrowest filter spreads an impulse, either way."""
        return float(RINGING_CYCLES / self.widths_hz[0])

    def gains(self, frequencies_hz: FloatArray) -> FloatArray:
        """Magnitudes, shape (bands, frequencies)."""
        low_hz, high_hz = (edge_hz[:, None] for edge_hz in self.edges_hz)
        frequencies_hz = np.maximum(frequencies_hz, 1e-3)
        detuning = (frequencies_hz - low_hz * high_hz / frequencies_hz) / (high_hz - low_hz)
        return 1 / np.sqrt(1 + np.square(np.square(np.square(detuning))))


OCTAVES = Bands(BANDS_HZ, 1)
THIRDS = Bands(
    (
        *(100, 125, 160, 200, 250, 315, 400, 500, 630, 800, 1000),
        *(1250, 1600, 2000, 2500, 3150, 4000, 5000, 6300, 8000, 10000),
    ),
    3,
)


def octave_gains(frequencies_hz: FloatArray) -> FloatArray:
    """The octave filters' magnitudes, shape (7, frequencies)."""
    return OCTAVES.gains(frequencies_hz)


def occupied(signal: FloatArray, rate_hz: float, bands: Bands) -> BoolArray:
    """Which bands hold sound of their own at a signal's start, not just a neighbour's leakage."""
    length = fast_length(round(2 * bands.ringing_s * rate_hz))
    power = np.abs(np.fft.rfft(signal, length)) ** 2
    gains = _bin_gains(bands, length, rate_hz, False) ** 2
    own = np.where(gains >= 0.5, gains, 0) @ power
    return (own > LEAST_OWN_SHARE * (gains @ power)) & (np.array(bands.nominal_hz) <= rate_hz / 2)


def fast_length(samples: int) -> int:
    """The next FFT length among four to an octave: all fast, and few enough for their gains to be cached."""
    step = 1 << max(samples.bit_length() - 4, 0)
    return next(factor * step for factor in (8, 10, 12, 15, 16) if factor * step >= samples)


@lru_cache(maxsize=32)
def _bin_gains(bands: Bands, length: int, rate_hz: float, complementary: bool) -> FloatArray:
    gains = bands.gains(np.fft.rfftfreq(length, 1 / rate_hz))
    if complementary:
        gains = gains**2 / np.sum(gains**2, axis=0)
    return np.where(gains > 1e-12, gains, 0).astype(np.float32)  # denormal numbers are slow


def split(
    signal: FloatArray, rate_hz: float, bands: Bands = OCTAVES, *, complementary: bool = False
) -> tuple[FloatArray, int]:
    """The signal in each band, and how many samples of the filters' spread come before its start.

    The shape is (bands, that lead + samples). `complementary` bands add up to the signal.
    """
    lead = round(bands.ringing_s * rate_hz)
    length = fast_length(len(signal) + 2 * lead)
    padded = np.zeros(length, np.float32)
    padded[lead : lead + len(signal)] = signal
    spectra = np.fft.rfft(padded) * _bin_gains(bands, length, rate_hz, complementary)
    return np.fft.irfft(spectra, length)[:, : lead + len(signal)], lead
