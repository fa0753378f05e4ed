"""Where a decay meets its noise floor.

After Lundeby, Vigran, Bietz and Vorländer, "Uncertainties of measurements in room acoustics". Time counts in
blocks of equal length, and levels are those of the energy in one block.
"""

import math
from dataclasses import dataclass

import numpy as np

from roomprint.arrays import FloatArray, decibels

NOISE_SHARE = 0.1
"""At least this share of the response, at its end, counts as noise."""
HEADROOM_DB = 10
"""Slopes are fitted this far above the noise, and noise is taken where the decay is this far below it."""
LATE_RANGE_DB = 20
INTERVAL_DB = 2
"""Levels are averaged over the time in which the decay falls this much."""
ITERATIONS = 5


@dataclass(frozen=True)
class Line:
    """A level in dB that changes evenly with time."""

    start_db: float
    slope_db: float

    def level_db(self, time: float) -> float:
        return self.start_db + self.slope_db * time

    def time_at(self, level_db: float) -> float:
        return (level_db - self.start_db) / self.slope_db

    def energy_after(self, time: float) -> float:
        """The integral of the energy from `time` on, for a falling line."""
        return 10 ** (self.level_db(time) / 10) / (-self.slope_db * math.log(10) / 10)


def fit_line(levels_db: FloatArray, first: float, step: float = 1) -> Line:
    """The least-squares line through two or more levels at the times `first`, `first + step`, ..."""
    count = len(levels_db)
    middle = (count - 1) / 2
    slope_db = float(np.arange(-middle, middle + 0.5) @ levels_db) * 12 / (count * (count**2 - 1) * step)
    return Line(float(levels_db.sum()) / count - slope_db * (first + middle * step), slope_db)


@dataclass(frozen=True)
class NoiseFloor:
    """The noise's level, the late decay, and the block at which one gives way to the other."""

    level_db: float
    decay: Line
    crossing: int


def find_noise_floor(remaining: FloatArray, interval: int) -> NoiseFloor | None:
    """The noise floor, or None where nothing decays.

    `remaining` is the energy from each block on, with a last value of 0. Averaging starts at `interval`.
    """
    blocks = len(remaining) - 1
    last_share = min(int(blocks * (1 - NOISE_SHARE)), blocks - 1)

    def noise_from(block: int) -> float:
        return 10 * math.log10(max(remaining[block] / (blocks - block), 1e-30))

    noise_db = noise_from(last_share)
    decay = _fit_decay(remaining, interval, math.inf, noise_db + HEADROOM_DB)
    while decay is None and interval > 1:  # the whole decay may lie within one interval
        interval //= 2
        decay = _fit_decay(remaining, interval, math.inf, noise_db + HEADROOM_DB, least_points=4)
    if decay is None:
        return _bare_impulse(remaining, noise_db)
    crossing = decay.time_at(noise_db)
    interval = max(round(INTERVAL_DB / -decay.slope_db), 1)
    for _ in range(ITERATIONS):
        noise_db = noise_from(min(max(int(crossing - HEADROOM_DB / decay.slope_db), 0), last_share))
        bottom_db = noise_db + HEADROOM_DB
        decay = _fit_decay(remaining, interval, bottom_db + LATE_RANGE_DB, bottom_db) or decay
        previous, crossing = crossing, decay.time_at(noise_db)
        if abs(crossing - previous) < interval:
            break
    if crossing >= last_share:  # what was taken for noise is still the decay
        crossing = blocks
    return NoiseFloor(noise_db, decay, max(round(crossing), 1))


def _bare_impulse(remaining: FloatArray, noise_db: float) -> NoiseFloor | None:
    """The floor behind a sound that is over too soon for any slope to be fitted."""
    levels_db = decibels(-np.diff(remaining))
    peak = int(levels_db.argmax())
    fall_db = float(levels_db[peak]) - noise_db
    if fall_db < HEADROOM_DB + LATE_RANGE_DB:
        return None
    blocks = int((levels_db[peak:] < noise_db + HEADROOM_DB).argmax()) + 1
    slope_db = -fall_db / blocks
    decay = Line(float(levels_db[peak]) - slope_db * peak, slope_db)
    return NoiseFloor(noise_db, decay, min(peak + blocks, len(levels_db)))


def _fit_decay(
    remaining: FloatArray, interval: int, top_db: float, bottom_db: float, least_points: int = 2
) -> Line | None:
    """The falling line through the averaged levels after their peak, from `top_db` down to `bottom_db`."""
    edges = remaining[::interval]
    if len(edges) <= least_points:
        return None
    levels_db = decibels((edges[:-1] - edges[1:]) / interval)
    peak = int(levels_db.argmax())
    start = peak + int((levels_db[peak:] <= top_db).argmax())
    below = levels_db[start:] < bottom_db
    end = start + int(below.argmax()) if below.any() else len(levels_db)
    if end - start < least_points:
        return None
    line = fit_line(levels_db[start:end], (start + 0.5) * interval, interval)
    return line if line.slope_db < 0 else None
