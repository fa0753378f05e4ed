"""Split a stretch of speech into turns, where the room or the talker's place in it changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.estimation import targets
from roomprint.estimation.evidence import Evidence, pooled
from roomprint.estimation.model import RoomModel

CUES = [targets.LOG_T60_MID, targets.C50_MID]
FULL_SPEECH_S = 0.5  # a piece with less counts for less
# In squared expected errors. Tuned on calls between `valid` rooms, and on single ones.
CHANGE_COST = 13.0


@dataclass(frozen=True)
class Pieces:
    """A window's evidence, divided into pieces of about a second. Each takes a share of its duration."""

    whole: Evidence
    sums: FloatArray
    shares: FloatArray
    speech_s: FloatArray

    def part(self, start: int, stop: int) -> Evidence:
        if stop - start == len(self.shares):
            return self.whole
        share = float(self.shares[start:stop].sum())
        return replace(
            self.whole,
            sound_s=share * self.whole.sound_s,
            heard_s=share * self.whole.heard_s,
            speech_s=float(self.speech_s[start:stop].sum()),
            sums=self.sums[start:stop].sum(axis=0),
            spectrum=share * self.whole.spectrum,
            rumble_s=share * self.whole.rumble_s,
        )


class Turn(NamedTuple):
    """`first` counts the pieces before it."""

    first: int
    evidence: Evidence


def turns(model: RoomModel, windows: Sequence[Pieces]) -> list[Turn]:
    """The turns in consecutive windows."""
    heard_s = np.concatenate([window.shares * window.whole.heard_s for window in windows])
    found = model.project(np.concatenate([window.sums for window in windows]), heard_s)
    speech_s = np.concatenate([window.speech_s for window in windows])
    weights = np.minimum(speech_s / FULL_SPEECH_S, 1)[:, None] ** 2 / found.expected_errors[:, CUES] ** 2
    weights[found.is_dry, 0] = 0  # there is no T60 to go by
    edges = change_points(found.figures[:, CUES], weights, CHANGE_COST)

    firsts = np.cumsum([0, *(len(window.shares) for window in windows)]).tolist()

    def between(start: int, stop: int) -> Evidence:
        return pooled(
            window.part(max(start - first, 0), min(stop, last) - first)
            for window, (first, last) in zip(windows, pairwise(firsts), strict=True)
            if first < stop and start < last
        )

    return [Turn(start, between(start, stop)) for start, stop in pairwise(edges)]


def change_points(values: FloatArray, weights: FloatArray, change_cost: float) -> list[int]:
    """The edges, from 0 to the count, of the runs of `(count, cues)` that constants fit best.

    The cost is the weighted squared error, and `change_cost` for each run. Dynamic programming finds its
    exact minimum.
    """
    running = np.cumsum([weights, weights * values, weights * values**2], axis=1)
    running = np.concatenate([np.zeros_like(running[:, :1]), running], axis=1)
    weight, total, squares = running[:, :, None] - running[:, None]  # (stop, start, cues)
    costs = np.sum(squares - total**2 / np.maximum(weight, 1e-9), axis=2) + change_cost

    best, starts = np.zeros(len(values) + 1), [0]
    for stop in range(1, len(best)):
        candidates = best[:stop] + costs[stop, :stop]
        starts.append(int(candidates.argmin()))
        best[stop] = candidates[starts[-1]]
    edges = [len(values)]
    while edges[-1]:
        edges.append(starts[edges[-1]])
    return edges[::-1]
