"""The spectra that the enhancer works on, and the bands that its networks work in."""

import numpy as np
from numpy.typing import NDArray

from roomprint.arrays import FloatArray
from roomprint.audio.stft import inverse_stft, power_of, stft
from roomprint.rows import RATE_HZ

Spectrum = NDArray[np.complex64]

HOP = 256
HOP_S = HOP / RATE_HZ
BINS = HOP + 1
BANDS = 96
SINGLE_BINS = 40  # up to 1.25 kHz each bin is a band, so that harmonics stay apart
# A sine window. Its scale undoes that of the orthonormal transform: the deconvolution's floors assume so.
WINDOW = (np.sqrt(2 * HOP) * np.sin(np.pi * (np.arange(2 * HOP) + 0.5) / (2 * HOP))).astype(np.float32)

_CENTRES = np.append(np.arange(SINGLE_BINS, dtype=float), np.geomspace(SINGLE_BINS, HOP, BANDS - SINGLE_BINS))
CENTRES_HZ = _CENTRES * RATE_HZ / (2 * HOP)
TO_BINS = np.stack(
    [np.interp(np.arange(BINS), _CENTRES, band) for band in np.eye(BANDS)], 1, dtype=np.float32
)
"""`(bins, bands)`: interpolates a value per band. Its transpose sums bins into overlapping triangles."""


def to_spectrum(samples: FloatArray) -> Spectrum:
    """Frame `t` is centred on sample `t * HOP`, and every sample lies in two frames."""
    padded = np.pad(samples, (HOP, HOP + -len(samples) % HOP))
    return np.ascontiguousarray(stft(padded, WINDOW, HOP).T)


def to_samples(spectrum: Spectrum, count: int) -> FloatArray:
    return inverse_stft(np.ascontiguousarray(spectrum.T), WINDOW, HOP)[HOP : HOP + count]


def band_power(spectrum: Spectrum) -> FloatArray:
    """`(bands, frames)`."""
    return TO_BINS.T @ power_of(spectrum)


def blurred(powers: FloatArray, frames: int = 3) -> FloatArray:
    """The mean over three bins and an odd number of frames."""
    padded = np.pad(powers, ((1, 1), (frames // 2, frames // 2)), mode="edge")
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return np.sum([rows[:, lag : lag + powers.shape[1]] for lag in range(frames)], axis=0) / (3 * frames)
