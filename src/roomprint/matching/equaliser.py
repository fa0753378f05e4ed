"""Power spectra on one grid, and the filter that brings a spectrum to given band powers.

A spectrum here has the bins of an FFT of `FRAME_S`, whatever the rate, and its bins add up to its power.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from roomprint.arrays import FloatArray, IntArray, decibels
from roomprint.audio.filtering import minimum_phase

FRAME_S = 0.128
# Third octaves, but half octaves below 354 Hz, where a narrower filter would ring.
EDGES_HZ = 1000 * 2 ** np.concatenate([[-4.5], np.arange(-3.5, -1.5, 1 / 2), np.arange(-1.5, 7.5, 1 / 3)])
REFINEMENTS = 3  # the gain between two bands' centres depends on both, so one step falls short


def fast_size(least: int) -> int:
    """The next FFT size whose only factors are small."""
    step = 1 << max(least.bit_length() - 5, 0)
    return next(factor * step for factor in (16, 18, 20, 24, 25, 27, 30, 32) if factor * step >= least)


@dataclass(frozen=True)
class Equaliser:
    """The bins and bands of one sample rate."""

    rate_hz: int

    @cached_property
    def size(self) -> int:
        """The length of a frame, and of a filter."""
        return fast_size(round(FRAME_S * self.rate_hz) // 2) * 2

    @cached_property
    def frequencies_hz(self) -> FloatArray:
        return np.fft.rfftfreq(self.size, 1 / self.rate_hz)

    @cached_property
    def _first_bins(self) -> IntArray:
        edges_hz = EDGES_HZ[0.47 * self.rate_hz > EDGES_HZ]
        return np.append(0, np.searchsorted(self.frequencies_hz, edges_hz))

    @cached_property
    def _centre_bins(self) -> FloatArray:
        return (self._first_bins + np.append(self._first_bins[1:], len(self.frequencies_hz)) - 1) / 2

    @cached_property
    def centres_hz(self) -> FloatArray:
        return self._centre_bins * self.frequencies_hz[1]

    def bands(self, spectrum: FloatArray) -> FloatArray:
        """The power in each band."""
        return np.add.reduceat(spectrum, self._first_bins, axis=-1)

    def spread(self, bands: FloatArray) -> FloatArray:
        """A value per band as a value per bin, without steps."""
        return np.interp(np.arange(len(self.frequencies_hz)), self._centre_bins, bands)

    def pooled(self, power: FloatArray) -> FloatArray:
        """The bins of a longer FFT, added up into those of this grid."""
        bins = len(self.frequencies_hz)
        firsts = np.ceil((np.arange(bins) - 0.5).clip(0) * (len(power) - 1) / (bins - 1)).astype(int)
        return np.add.reduceat(power, firsts).astype(float)

    def regridded(self, spectrum: FloatArray, rate_hz: int) -> FloatArray:
        """A spectrum from the grid of another rate. It is zero above what that rate holds."""
        if rate_hz == self.rate_hz:
            return spectrum
        own_hz, other_hz = (
            np.append(0, grid.frequencies_hz + grid.frequencies_hz[1] / 2)
            for grid in (self, equaliser(rate_hz))
        )
        return np.diff(np.interp(own_hz, other_hz, np.append(0, np.cumsum(spectrum))))

    def gains_db(
        self, spectrum: FloatArray, wanted: FloatArray, *, cut_db: float, boost_db: float | FloatArray
    ) -> FloatArray:
        """A smooth gain per bin under which `spectrum` has the `wanted` power in each band.

        No band is turned down by more than `cut_db`, or up by more than `boost_db`.
        """
        wanted_db = decibels(wanted)
        bands_db, bins_db = np.zeros_like(wanted_db), np.zeros_like(spectrum)
        for _ in range(REFINEMENTS):
            bands_db += wanted_db - decibels(self.bands(spectrum * np.exp(bins_db * (np.log(10) / 10))))
            bands_db = np.clip(bands_db, -cut_db, boost_db)
            bins_db = self.spread(bands_db)
        return bins_db

    def taps(self, gains_db: FloatArray) -> FloatArray:
        """The filter with these gains per bin that starts at once and rings least."""
        return minimum_phase(np.exp(gains_db * (np.log(10) / 20), dtype=np.float32), self.size)


equaliser = lru_cache(maxsize=16)(Equaliser)
