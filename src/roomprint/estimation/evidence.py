"""What windows of speech say about a room. Evidence adds up, so that any stretch pools the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.audio import resample
from roomprint.estimation.bandwidth import long_term_spectrum
from roomprint.estimation.model import RoomModel
from roomprint.rows import RATE_HZ

BRIEFEST_S = 0.15  # less sound than this is not even a syllable


@dataclass(frozen=True)
class Evidence:
    """`sound_s` counts every window; the rest only those with speech, so that pauses pull nothing."""

    sound_s: float = 0.0
    heard_s: float = 0.0
    speech_s: float = 0.0
    speech_log_odds: float = -np.inf  # of the surest window
    sums: FloatArray | float = 0.0
    spectrum: FloatArray | float = 0.0

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(
            self.sound_s + other.sound_s,
            self.heard_s + other.heard_s,
            self.speech_s + other.speech_s,
            max(self.speech_log_odds, other.speech_log_odds),
            np.add(self.sums, other.sums, dtype=float),
            np.add(self.spectrum, other.spectrum, dtype=float),
        )


def hear(model: RoomModel, window: FloatArray, rate_hz: int) -> Evidence:
    """Run the encoder over one window."""
    seconds = len(window) / rate_hz
    if seconds < BRIEFEST_S:
        return Evidence(seconds)
    samples = window - window.mean()
    peak = np.abs(samples).max()
    samples /= peak
    sums, log_odds, speech_s = model.encode(resample(samples, rate_hz, RATE_HZ))
    if log_odds < 0:
        return Evidence(seconds)
    spectrum = long_term_spectrum(samples, rate_hz).astype(float) * float(peak) ** 2
    return Evidence(seconds, seconds, speech_s, log_odds, sums, spectrum)


def most_speech(channels: Sequence[Evidence]) -> int:
    """The channel with the most speech; of those that hold about as much, the loudest."""
    most_s = max(evidence.speech_s for evidence in channels)
    ranks = [(e.speech_s >= 0.9 * most_s, np.sum(e.spectrum), e.sound_s) for e in channels]
    return ranks.index(max(ranks))
