"""Short-time spectra and triangular filterbanks, for speech and responses alike."""

from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from roomprint.arrays import FloatArray
from roomprint.rows import RATE_HZ


@cache
def hann(length: int) -> FloatArray:
    """A periodic Hann window of unit mean square."""
    return (np.sin(np.pi * np.arange(length) / length) ** 2 / np.sqrt(3 / 8)).astype(np.float32)


def spectra(samples: FloatArray, window: int, hop: int) -> NDArray[np.complexfloating[Any, Any]]:
    """The spectrum around each whole hop, `(frames, bins)`. Unit white noise has unit power in each bin."""
    margin = (window - hop) // 2
    padded = np.concatenate([samples[margin:0:-1], samples, samples[-2 : -margin - 2 : -1]])
    return np.fft.rfft(sliding_window_view(padded, window)[::hop] * hann(window), norm="ortho")


def mel_points_hz(bands: int, low_hz: float, high_hz: float) -> FloatArray:
    """The corners of `bands` mel filters: their centres, and one more point at each end."""
    return np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700


def triangles(points_hz: FloatArray, window: int) -> FloatArray:
    """Weights `(bands, bins)` that average the bins around each inner point, at least one bin either way."""
    offset_hz = np.fft.rfftfreq(window, 1 / RATE_HZ) - points_hz[1:-1, None]
    steps_hz = np.maximum(np.diff(points_hz), RATE_HZ / window)[:, None]
    weights = np.maximum(0, 1 - np.abs(offset_hz) / np.where(offset_hz < 0, steps_hz[:-1], steps_hz[1:]))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
