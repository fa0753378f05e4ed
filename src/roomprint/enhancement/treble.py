"""The sound above 8 kHz, which the networks do not hear."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter, uniform_filter1d

from roomprint.arrays import FloatArray
from roomprint.audio.stft import hann, inverse_stft, power_of, stft
from roomprint.enhancement.spectra import BINS, HOP_S, Spectrum
from roomprint.rows import RATE_HZ

TOP_OCTAVE = slice(BINS // 2, None)
QUIETEST_SHARE = 0.15  # of the frames, by their gain: those show the noise
OVERSUBTRACTION = 2.0
SMOOTHING = (3, 7)  # frames and bins


def treble_gains(heard: Sequence[Spectrum], results: Sequence[Spectrum], most: float) -> FloatArray:
    """For each frame: the treble is turned down when and as far as the octave below it is."""
    before, after = (sum(power_of(one[TOP_OCTAVE]).sum(axis=0) for one in each) for each in (heard, results))
    return uniform_filter1d(np.minimum(np.sqrt((after + 1e-20) / (before + 1e-20)), most), 3)


def without_hiss(samples: FloatArray, rate_hz: int, gains: FloatArray) -> FloatArray:
    """Subtract the steady noise above 8 kHz, which `gains` alone would let through with each syllable."""
    if rate_hz <= RATE_HZ:
        return samples
    hop = 1 << round(np.log2(HOP_S * rate_hz / 2))
    window = np.sqrt(hann(2 * hop))
    spectra = stft(np.pad(samples, (hop, hop + -len(samples) % hop)), window, hop)
    treble = spectra[:, hop * RATE_HZ // rate_hz :]
    powers = power_of(treble)
    passed = np.interp(np.arange(len(spectra)) * hop / (rate_hz * HOP_S), np.arange(len(gains)), gains)
    noise = np.median(powers[passed <= np.quantile(passed, QUIETEST_SHARE)], axis=0) / np.float32(np.log(2))
    smooth = uniform_filter(powers, SMOOTHING, output=powers)
    treble *= 1 - OVERSUBTRACTION * noise / np.maximum(smooth, OVERSUBTRACTION * noise + 1e-30)
    return inverse_stft(spectra, window, hop)[hop : hop + len(samples)]
