"""Sample-rate conversion without delay. Whole and streamed conversion give the same samples."""

import numpy as np
import soxr

from roomprint.arrays import FloatArray


def resample(samples: FloatArray, from_hz: float, to_hz: float) -> FloatArray:
    """Convert float32 or float64 samples, time on the last axis. Equal rates give back the same array."""
    if from_hz == to_hz:
        return samples
    if samples.ndim == 1:
        return soxr.resample(samples, from_hz, to_hz)
    return np.stack([resample(row, from_hz, to_hz) for row in samples])


class Resampler:
    """Converts one channel block by block, in float32."""

    def __init__(self, from_hz: float, to_hz: float) -> None:
        self._stream = None if from_hz == to_hz else soxr.ResampleStream(from_hz, to_hz, 1)

    def push(self, block: FloatArray) -> FloatArray:
        """The output that this block completes, which may be empty."""
        block = np.ascontiguousarray(block, dtype=np.float32)
        return block if self._stream is None else self._stream.resample_chunk(block)

    def finish(self) -> FloatArray:
        """The output still held back. The resampler takes no more blocks afterwards."""
        nothing = np.zeros(0, dtype=np.float32)
        return nothing if self._stream is None else self._stream.resample_chunk(nothing, last=True)
