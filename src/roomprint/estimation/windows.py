"""Cut a stream of samples into the windows that the encoder hears, without its digital silence."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.estimation.features import WINDOW
from roomprint.estimation.silence import SHORTEST_S, sounding
from roomprint.rows import RATE_HZ

SHORTEST_REST_S = 1.0  # less than this at the end joins the last window


@dataclass(frozen=True)
class Window:
    """Samples at the recording's rate, and where in the recording they stop."""

    samples: FloatArray
    stop_s: float


class Windower:
    """The windows depend on the samples alone, never on the blocks that they arrive in."""

    def __init__(self, rate_hz: int) -> None:
        self.rate_hz = rate_hz
        self.length = round(WINDOW * rate_hz / RATE_HZ)
        self.received = 0
        self._samples: FloatArray = np.empty(0, np.float32)
        self._places = np.empty(0, np.int64)  # of `_samples` in the recording
        self._undecided = 0  # the last samples, which may yet turn out to begin a silence

    def push(self, block: FloatArray) -> Iterator[Window]:
        """The windows that this block completes."""
        for start in range(0, len(block), 2 * self.length):
            self._take(block[start : start + 2 * self.length])
            while len(self._samples) - self._undecided >= self.length + SHORTEST_REST_S * self.rate_hz:
                yield self._window(self._samples[: self.length], self._places[: self.length])
                self._samples, self._places = self._samples[self.length :], self._places[self.length :]

    def rest(self) -> list[Window]:
        """The last window, if the recording were to end here."""
        stop = len(self._samples)
        if self._undecided:
            stop -= int(np.sum(~sounding(self._samples[-self._undecided :], self.rate_hz)))
        return [self._window(self._samples[:stop], self._places[:stop])] if stop else []

    def _take(self, block: FloatArray) -> None:
        decided = len(self._samples) - self._undecided
        samples = np.concatenate([self._samples, block])
        places = np.concatenate([self._places, np.arange(self.received, self.received + len(block))])
        self.received += len(block)

        # Enough of the final run of one value stays to show, next time, whether it is a silence.
        end = samples[decided:][-int(SHORTEST_S * self.rate_hz) - 2 :]
        self._undecided = int(np.argmax(np.append(end[::-1] != end[-1], True)))
        keep = np.concatenate([np.ones(decided, bool), sounding(samples[decided:], self.rate_hz)])
        keep[-self._undecided :] = True
        self._samples, self._places = (samples, places) if keep.all() else (samples[keep], places[keep])

    def _window(self, samples: FloatArray, places: np.ndarray) -> Window:
        return Window(samples, int(places[-1] + 1) / self.rate_hz)
