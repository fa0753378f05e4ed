"""Cut a recording of any length into utterances, which are normalised and decoded one by one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from roomprint.arrays import FloatArray, decibels
from roomprint.recognition import FRAME_RATE_HZ, HOP
from roomprint.rows import RATE_HZ

LONGEST = 16 * FRAME_RATE_HZ  # frames
MARGIN = 25  # frames kept either side of the sound
PAUSE = 120  # frames of quiet that part two utterances
RISE_DB = 6.0  # above the noise floor, which steady noise and hum never reach
LEAST_RANGE_DB = 15.0
RANGE_DB = 30.0  # below the loudest frame nearby


@dataclass(frozen=True)
class Utterance:
    """Whole frames of sound with a margin at each end. `start_s` is negative where zeros lead a file."""

    samples: FloatArray
    start_s: float


def levels_db(samples: FloatArray) -> FloatArray:
    """The level of each whole frame, smoothed over 50 ms, with a slight tilt against rumble and DC.

    Where hiss leaves that level next to flat, it is the level below 2 kHz, if that varies more.
    """
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP).astype(np.float64)
    whole_db = _tilted_db(frames)
    if np.ptp(whole_db) > LEAST_RANGE_DB:
        return whole_db
    return max(whole_db, _tilted_db(frames.reshape(len(frames), -1, 5).mean(axis=2)), key=np.ptp)


def _tilted_db(frames: FloatArray) -> FloatArray:
    power = np.var(frames[:, 1:] - 0.9 * frames[:, :-1], axis=1)
    return decibels(np.convolve(power, np.full(5, 0.2))[2:-2])


def stretches(level_db: FloatArray) -> list[tuple[int, int]]:
    """The first frame of each stretch of sound that is not steady, and the frame after its last."""
    floor_db = np.percentile(level_db, 2)
    nearby_db = maximum_filter1d(level_db, 4 * PAUSE)
    active = np.flatnonzero(
        level_db
        > np.maximum(np.maximum(floor_db + RISE_DB, nearby_db - RANGE_DB), level_db.max() - 2 * RANGE_DB)
    )
    runs = np.split(active, np.flatnonzero(np.diff(active) > PAUSE) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]


def cut(samples: FloatArray, first: int, stop: int) -> FloatArray:
    """The frames from `first` to `stop` and their margins, without DC and with a peak of one."""
    begin, end = (first - MARGIN) * HOP, (stop + MARGIN) * HOP
    part = samples[max(begin, 0) : end]
    part = part - part.mean()
    return np.pad(part / (np.abs(part).max() or 1), (max(-begin, 0), max(end - len(samples), 0)))


class Splitter:
    """Takes one channel block by block, and holds no more than `LONGEST` frames beyond the latest block."""

    def __init__(self) -> None:
        self._held: FloatArray = np.zeros(0, np.float32)
        self._passed = 0  # samples

    def push(self, block: FloatArray) -> Iterator[Utterance]:
        """The utterances that are complete. Unbroken speech is cut where it is quietest."""
        self._held = np.concatenate([self._held, block])
        while len(self._held) > LONGEST * HOP:
            later_db = levels_db(self._held[LONGEST // 2 * HOP : LONGEST * HOP])
            lull_db = uniform_filter1d(later_db, 2 * MARGIN) + later_db
            yield from self._release((LONGEST // 2 + MARGIN + int(lull_db[MARGIN:-MARGIN].argmin())) * HOP)

    def finish(self) -> Iterator[Utterance]:
        """The utterances that remain."""
        return self._release(len(self._held))

    def _release(self, count: int) -> Iterator[Utterance]:
        samples, self._held = self._held[:count], self._held[count:]
        offset, self._passed = self._passed, self._passed + count
        if count >= HOP:
            for first, stop in stretches(levels_db(samples)):
                yield Utterance(cut(samples, first, stop), (offset + (first - MARGIN) * HOP) / RATE_HZ)
