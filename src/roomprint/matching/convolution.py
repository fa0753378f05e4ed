"""A tape through a response and an equaliser, by overlap and save.

Nothing is carried from one stretch to the next, so a long response on many channels costs little memory.
"""

from collections.abc import Iterator

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.audio.stft import power_of
from roomprint.audio.tape import Tape
from roomprint.matching.equaliser import equaliser, fast_size

SHORTEST_STEP, LONGEST_STEP = 1 << 17, 1 << 22
MOST_VALUES = 1 << 25  # in a stretch of all channels


class Convolution:
    """The transforms of a tape, sized for a response of `taps` samples and an equaliser after it."""

    def __init__(self, tape: Tape, taps: int) -> None:
        self._tape, self._grid = tape, equaliser(tape.rate_hz)
        self._overlap = taps + self._grid.size - 2
        step = min(max(3 * self._overlap, SHORTEST_STEP), LONGEST_STEP, MOST_VALUES // tape.channels)
        self._size = fast_size(min(step, tape.length) + self._overlap)
        self._step = self._size if tape.length <= step else step
        self._last: tuple[tuple[int, int, int], np.ndarray] | None = None

    def transfer(self, taps: FloatArray) -> np.ndarray:
        """A filter's complex gain per bin, for each row of `taps`."""
        return np.fft.rfft(taps, self._size, norm="ortho") * np.float32(np.sqrt(self._size))

    def energy_spectra(self, transfer: np.ndarray) -> tuple[FloatArray, FloatArray]:
        """The tape's energy over all channels on the equaliser's grid, before a filter and after it."""
        energy = np.zeros(self._size // 2 + 1, np.float32)
        for start in range(0, self._tape.length, self._step):
            for channel in range(self._tape.channels):
                energy += power_of(self._spectrum(channel, start, start + self._step))
        return 2 * self._grid.pooled(energy), 2 * self._grid.pooled(energy * power_of(transfer).mean(axis=0))

    def filtered(self, transfer: np.ndarray, first: int, stop: int) -> Iterator[FloatArray]:
        """The output from sample `first` to `stop`. One channel on either side serves all of the other."""
        channels = max(self._tape.channels, len(transfer))
        for start in range(0, stop, self._step):
            begin, end = max(start - self._overlap, 0), min(start + self._step, stop)
            kept = slice(max(start, first) - begin, end - begin)
            stretch = np.empty((channels, kept.stop - kept.start), np.float32)
            for channel in range(channels):
                spectrum = self._spectrum(channel % self._tape.channels, begin, start + self._step)
                samples = np.fft.irfft(spectrum * transfer[channel % len(transfer)], self._size, norm="ortho")
                stretch[channel] = samples[kept]
            yield stretch

    def _spectrum(self, channel: int, start: int, stop: int) -> np.ndarray:
        """The last one is kept, so that a short clip is transformed only once."""
        if self._last is None or self._last[0] != (channel, start, stop):
            samples = self._tape.read(channel, start, stop)
            self._last = (channel, start, stop), np.fft.rfft(samples, self._size, norm="ortho")
        return self._last[1]
