"""The one short-time Fourier transform. It takes NumPy arrays and torch tensors alike.

Time is the last axis of samples, and spectra are `(..., frames, bins)`. Callers pad the samples
themselves, because where the first frame lies is part of each model's definition.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from roomprint.arrays import Array, FloatArray, like, namespace


@cache
def hann(length: int) -> FloatArray:
    """A periodic Hann window of unit mean square."""
    return (np.sin(np.pi * np.arange(length) / length) ** 2 / np.sqrt(3 / 8)).astype(np.float32)


def frames(samples: Array, length: int, hop: int) -> Array:
    """A view `(..., frames, length)` of the whole frames that start every `hop` samples."""
    if not isinstance(samples, np.ndarray):
        return samples.unfold(-1, length, hop)
    *batch, count = samples.shape
    *outer, step = samples.strides
    shape = *batch, max((count - length) // hop + 1, 0), length
    return as_strided(samples, shape, (*outer, hop * step, step), writeable=False)


def stft(samples: Array, window: FloatArray, hop: int, *, size: int | None = None) -> Array:
    """The spectrum of each whole frame under `window`, which is padded with zeros to `size` samples.

    The transform is orthonormal: under a window of unit mean square, white noise has its own power
    in every bin. That scaling is also the only one for which NumPy stays in single precision.
    """
    windowed = frames(samples, len(window), hop) * like(window, samples)
    return namespace(samples).fft.rfft(windowed, n=size, norm="ortho")


def power_of(spectrum: np.ndarray[Any, Any]) -> FloatArray:
    """The squared magnitude."""
    return np.abs(spectrum) ** 2


def inverse_stft(spectra: np.ndarray[Any, Any], window: FloatArray, hop: int) -> FloatArray:
    """Overlap and add, for a `hop` that divides the window's length.

    This undoes `stft` wherever a sample lies in all its frames: all but `len(window) - hop` at each end.
    """
    parts = len(window) // hop
    overlap = np.tile(np.sum(window.reshape(parts, hop) ** 2, axis=0), parts)
    pieces = np.fft.irfft(spectra, len(window), norm="ortho") * (window / overlap)
    *batch, count, _ = pieces.shape
    hops = np.zeros((*batch, count + parts - 1, hop), pieces.dtype)
    for part in range(parts):
        hops[..., part : part + count, :] += pieces[..., part * hop : (part + 1) * hop]
    return hops.reshape(*batch, -1)
