"""Filters from gains, and convolution of a stream."""

from collections.abc import Iterable, Iterator

import numpy as np

from roomprint.arrays import FloatArray


def minimum_phase(gains: FloatArray, count: int) -> FloatArray:
    """The `count` taps, packed as early as can be, whose `rfft` has these positive magnitudes."""
    cepstrum = np.fft.irfft(np.log(gains), count)
    cepstrum[1 : (count + 1) // 2] *= 2
    cepstrum[count // 2 + 1 :] = 0
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)), count).astype(np.float32)


def convolved(blocks: Iterable[FloatArray], taps: FloatArray) -> Iterator[FloatArray]:
    """Blocks of `(channels, time)` through a filter, and last the tail that rings on after them."""
    size = 2 ** (len(taps).bit_length() + 1)
    step = size - len(taps)
    spectrum = (np.fft.rfft(taps, size)).astype(np.complex64)
    tail: FloatArray = np.zeros((1, len(taps) - 1), np.float32)
    for block in blocks:
        for start in range(0, block.shape[1], step):
            part = block[:, start : start + step]
            out = np.fft.irfft(np.fft.rfft(part, size, norm="ortho") * spectrum, size, norm="ortho")
            out[:, : len(taps) - 1] += tail
            yield out[:, : part.shape[1]]
            tail = out[:, part.shape[1] :][:, : len(taps) - 1]
    yield tail
