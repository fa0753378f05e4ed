"""Networks and deconvolution take turns: each makes the other's work easier.

The guide masks what was heard, for the speech and for the background. In each pass, deconvolution then
sharpens the estimate of the speech, and the refiner corrects both. Training shares these steps.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from roomprint.arrays import FloatArray
from roomprint.audio.stft import power_of
from roomprint.enhancement.deconvolution import Separation, deconvolved
from roomprint.enhancement.features import network_input
from roomprint.enhancement.spectra import TO_BINS, Spectrum, band_power, blurred

Network = Callable[[FloatArray], FloatArray]
"""From `network_input` to log odds `(2, bands, frames)`: of the speech's gain, and of the background's."""

PASSES = 2
GUIDE_VIEWS, REFINER_VIEWS = 1, 6
MASKED_VIEW = {GUIDE_VIEWS: 0, REFINER_VIEWS: 4}  # that the speech's gain applies to
MOST_GAIN = {GUIDE_VIEWS: 1.0, REFINER_VIEWS: 4.0}  # the refiner may give back what deconvolution took
GUIDE_EXPONENT = 1.7  # under 2, because expecting too little speech costs more than expecting too much


class Gains(NamedTuple):
    """What a network says of each band and frame."""

    speech: FloatArray
    """The gain that leaves the direct sound."""
    background: FloatArray
    """The share of the heard power that is neither the speech nor its reverberation."""

    @classmethod
    def of(cls, network: Network, views: FloatArray) -> "Gains":
        speech, background = expit(network(network_input(views)))
        return cls(MOST_GAIN[len(views)] * speech, background**2)


@dataclass(frozen=True)
class Estimate:
    """The speech and the room so far, and what the next deconvolution expects of speech and background."""

    heard: Spectrum
    separation: Separation
    expected: FloatArray
    background: FloatArray

    @classmethod
    def masked(cls, heard: Spectrum, t60_s: float, gains: Gains) -> "Estimate":
        mask = TO_BINS @ gains.speech
        start = Separation.without_a_room(heard * mask, t60_s)
        return cls(heard, start, mask**GUIDE_EXPONENT * blurred(power_of(heard)), TO_BINS @ gains.background)

    def deconvolved(self) -> "Estimate":
        separation = deconvolved(self.heard, self.separation, self.expected, self.background)
        return replace(self, separation=separation)

    def views(self) -> FloatArray:
        """The band powers that the refiner sees."""
        heard = power_of(self.heard)
        powers = (
            heard,
            self.expected,
            self.separation.reverberation_power(),
            power_of(self.heard - self.separation.reverberation()),
            power_of(self.separation.speech),
            self.background * heard,
        )
        return np.stack([TO_BINS.T @ view for view in powers])

    def corrected(self, gains: Gains) -> "Estimate":
        speech = self.separation.speech * (TO_BINS @ gains.speech)
        # Half of the old expectation stays, so that a cell that was wrongly emptied can fill again.
        expected = np.sqrt(self.expected) * np.sqrt(blurred(power_of(speech)))
        separation = Separation(speech, self.separation.response)
        return Estimate(self.heard, separation, expected, TO_BINS @ gains.background)


def separated(
    channels: Sequence[Spectrum], t60_s: float, guide: Network, refiner: Network
) -> tuple[list[Spectrum], list[Gains]]:
    """The speech in each channel, and the networks' gains, step by step.

    The networks see the sum of the channels' powers, and their gains apply to all. Each has its own response.
    """
    gains = [Gains.of(guide, np.sum([band_power(heard) for heard in channels], axis=0)[None])]
    estimates = [Estimate.masked(heard, t60_s, gains[0]) for heard in channels]
    for _ in range(PASSES):
        estimates = [estimate.deconvolved() for estimate in estimates]
        gains.append(Gains.of(refiner, np.sum([estimate.views() for estimate in estimates], axis=0)))
        estimates = [estimate.corrected(gains[-1]) for estimate in estimates]
    return [estimate.separation.speech for estimate in estimates], gains


def replayed(heard: Spectrum, t60_s: float, gains: Sequence[Gains]) -> Spectrum:
    """The speech in one more channel, under the gains that `separated` found."""
    estimate = Estimate.masked(heard, t60_s, gains[0])
    for correction in gains[1:]:
        estimate = estimate.deconvolved().corrected(correction)
    return estimate.separation.speech
