"""Which channels belong together.

The channels of a stereo or surround microphone must be treated alike, or the image would wander. Those of a
call's two ends, or of a dry lapel microphone and a boom, have nothing to gain from that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.enhancement.plan import Plan
from roomprint.enhancement.spectra import band_power, to_spectrum

# Two places in a room give about 0.9, and two talkers who do not hear each other about 0.
LEAST_CORRELATION = 0.5
MOST_NEED_APART = 0.5
BANDS_TOGETHER = 8


@dataclass(frozen=True)
class Channel:
    """`envelope` is of unit length: the rise and fall of the level in a dozen bands."""

    index: int
    plan: Plan
    level: float
    envelope: FloatArray

    @classmethod
    def of(cls, index: int, plan: Plan, low: FloatArray) -> "Channel":
        """From its samples at 16 kHz."""
        powers = band_power(to_spectrum(low))
        levels = powers.reshape(-1, BANDS_TOGETHER, powers.shape[1]).sum(axis=1) ** 0.25
        envelope = (levels - levels.mean(axis=1, keepdims=True)).ravel()
        return cls(index, plan, float(low.std()), envelope / (np.linalg.norm(envelope) + 1e-30))

    def is_like(self, other: "Channel") -> bool:
        apart = abs(self.plan.need - other.plan.need)
        return bool(apart <= MOST_NEED_APART and self.envelope @ other.envelope >= LEAST_CORRELATION)


def grouped(channels: Sequence[Channel]) -> list[list[Channel]]:
    """Channels that hear the same sound in the same way, each group with its loudest first."""
    groups: list[list[Channel]] = []
    for channel in sorted(channels, key=lambda channel: -channel.level):
        if group := next((group for group in groups if group[0].is_like(channel)), None):
            group.append(channel)
        else:
            groups.append([channel])
    return groups
