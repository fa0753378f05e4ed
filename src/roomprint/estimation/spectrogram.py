"""The mel spectrogram of a response: what stage I encodes, and what its decoder gives back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roomprint.arrays import FloatArray, IntArray, decibels
from roomprint.estimation.filterbank import mel_points_hz, spectra, triangles
from roomprint.rows import RATE_HZ

FLOOR_DB = -80.0


@dataclass(frozen=True)
class Grid:
    """The cells of a response's spectrogram. Each frame is `growth` times as long as the one before."""

    window: int
    hop: int
    bands: int
    frames: int
    growth: float

    @cached_property
    def points_hz(self) -> FloatArray:
        return mel_points_hz(self.bands, 30, RATE_HZ / 2)

    @cached_property
    def edges(self) -> IntArray:
        """Where each frame starts and the last one ends, in hops."""
        return np.append(0, np.round(self.growth ** np.arange(self.frames))).cumsum().astype(int)

    @property
    def times_s(self) -> FloatArray:
        """The middle of each frame, after the direct sound."""
        return (self.edges[:-1] + self.edges[1:] - 1) / 2 * self.hop / RATE_HZ

    def power(self, response: FloatArray) -> FloatArray:
        """Mean power per cell, `(bands, frames)`, of a 16 kHz response that starts at its onset."""
        lead = self.window // self.hop
        hops = min(self.edges[-1], len(response) // self.hop + lead)
        padded = np.pad(response.astype(np.float32), (lead * self.hop + self.hop // 2, 2 * self.window))
        power = np.zeros((self.bands, self.edges[-1]))
        heard = spectra(padded, self.window, self.hop)[lead : lead + hops]
        power[:, :hops] = triangles(self.points_hz, self.window) @ (np.abs(heard) ** 2).T
        return np.add.reduceat(power, self.edges[:-1], axis=1) / np.diff(self.edges)

    def spectrogram(self, response: FloatArray) -> FloatArray:
        """`power` in dB relative to the strongest frame's mean, no lower than `FLOOR_DB`."""
        power = self.power(response)
        return np.maximum(decibels(power / power.mean(axis=0).max()), FLOOR_DB).astype(np.float32)


GRIDS = {
    # 4 ms frames for the early sound that sets clarity, and still 7 s in all for a hall's tail.
    "warped": Grid(window=256, hop=64, bands=24, frames=48, growth=1.118),
    "paper": Grid(window=64, hop=16, bands=16, frames=1024, growth=1.0),
}
