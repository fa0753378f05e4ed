"""Blind deconvolution in each frequency bin, guided by the power that a network expects of the speech.

What is heard is taken to be the speech convolved, frame by frame, with the room's response in that bin, plus
an error. Response and speech are fitted in turn by weighted least squares. Unlike a mask, this subtracts
reverberation from under the speech; unlike linear prediction, it does not need the room to have an inverse.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from roomprint.arrays import FloatArray
from roomprint.audio.stft import power_of
from roomprint.enhancement.spectra import HOP_S, Spectrum, blurred

# Tuned on the valid split, by the distance from dry speech in Whisper's encoder.
STEPS = 2  # of conjugate gradients in each fit
ERROR_SHARE = 0.05  # of the power heard around a cell: what a convolution within one bin cannot explain
RIDGE = 0.02
LEAST_SPEECH, LEAST_ERROR = 1e-5, 1e-4  # of a bin's mean
T60_SHARE = 0.6  # that the response lasts
FEWEST_TAPS, MOST_TAPS = 20, 80
# Bins that are fitted together, few enough to stay in the cache, and their rounds. Treble gains the least.
ROUNDS = (
    *((slice(first, first + 32), 4) for first in range(0, 128, 32)),
    *((slice(first, first + 43), 1) for first in range(128, 257, 43)),
)


@dataclass(frozen=True)
class Separation:
    """`speech` convolved with `response`, which is `(bins, taps)` with a first tap of 1, was heard."""

    speech: Spectrum
    response: Spectrum

    @classmethod
    def without_a_room(cls, speech: Spectrum, t60_s: float) -> "Separation":
        """Where fitting starts: a response that is long enough for this T60, and as yet empty."""
        taps = np.clip(round(T60_SHARE * t60_s / HOP_S), FEWEST_TAPS, MOST_TAPS)
        return cls(speech, np.eye(1, taps, dtype=np.complex64).repeat(len(speech), axis=0))

    def reverberation(self) -> Spectrum:
        frames, size = self.speech.shape[1], self.size
        return fft.ifft(fft.fft(self.speech, size) * fft.fft(self.response, size))[:, :frames] - self.speech

    def reverberation_power(self) -> FloatArray:
        """What that would be with random phases, which holds even where they were fitted badly."""
        tail = power_of(self.response)
        tail[:, 0] = 0
        product = fft.rfft(power_of(self.speech), self.size) * fft.rfft(tail, self.size)
        return np.abs(fft.irfft(product, self.size)[:, : self.speech.shape[1]])

    @property
    def size(self) -> int:
        """Of transforms over time in which the convolution does not wrap round."""
        return fft.next_fast_len(self.speech.shape[1] + self.response.shape[1], real=True)


def deconvolved(
    heard: Spectrum, start: Separation, expected: FloatArray, background: FloatArray | float = 0.0
) -> Separation:
    """A better separation than `start`.

    `expected` is the power that is expected of the speech in each cell, and `background` the share of the
    heard power that is other sound.
    """
    speech, response, size = start.speech.copy(), start.response.copy(), start.size
    errors = (ERROR_SHARE + background) * _floored(blurred(power_of(heard), frames=5), LEAST_ERROR)
    precision = 1 / _floored(expected, LEAST_SPEECH)
    for bins, rounds in ROUNDS:
        # The room is best heard in the pauses, but full weights would leave its response to them alone.
        mild_weights = errors[bins] ** -0.5
        for_response = _LeastSquares(heard[bins], mild_weights, size)
        for_speech = _LeastSquares(heard[bins], 1 / errors[bins], size)
        for _ in range(rounds):
            ridge = RIDGE * np.vecdot(mild_weights, power_of(speech[bins]))[:, None] + 1e-9
            response[bins] = for_response.improved(response[bins], speech[bins], ridge)
            response[bins, 0] = 1
            speech[bins] = for_speech.improved(speech[bins], response[bins], precision[bins])
    return Separation(speech, response)


class _LeastSquares:
    """Lowers `sum(weights * |heard - known * unknown|^2) + sum(precision * |unknown|^2)` in every bin.

    Convolution commutes, so the unknown can be the speech or the response.
    """

    def __init__(self, heard: Spectrum, weights: FloatArray, size: int) -> None:
        padding = (0, 0), (0, size - heard.shape[1])
        self.size, self.heard = size, np.pad(heard, padding)
        self.weights = np.pad(weights, padding).astype(np.complex64)
        self.weights_transform = fft.rfft(weights, size)

    def improved(self, unknown: Spectrum, known: Spectrum, precision: FloatArray) -> Spectrum:
        """`STEPS` of conjugate gradients, preconditioned by the diagonal."""
        size, count = self.size, unknown.shape[1]
        transform = fft.fft(known, size)
        mirrored = transform.conj()

        def convolved(values: Spectrum) -> Spectrum:
            return fft.ifft(fft.fft(values, size) * transform, overwrite_x=True)

        def correlated(values: Spectrum) -> Spectrum:
            return fft.ifft(fft.fft(values) * mirrored, overwrite_x=True)[:, :count]

        reach = fft.irfft(self.weights_transform * fft.rfft(power_of(known), size).conj(), size)[:, :count]
        scale = 1 / (np.abs(reach) + precision)
        error = self.weights * (self.heard - convolved(unknown))
        direction, last_slope = np.zeros_like(unknown), np.full((1, 1), np.inf, np.float32)
        for _ in range(STEPS):
            descent = correlated(error) - precision * unknown
            scaled = scale * descent
            slope = _inner(descent, scaled)
            direction, last_slope = scaled + slope / last_slope * direction, slope
            change = convolved(direction)
            weighted = self.weights * change
            step = slope / (_inner(change, weighted) + _inner(direction, precision * direction))
            unknown, error = unknown + step * direction, error - step * weighted
        return unknown


def _inner(a: Spectrum, b: Spectrum) -> FloatArray:
    """Per bin, of arrays whose product is not negative. It is never 0, so that an empty bin divides."""
    return np.vecdot(a, b).real[:, None] + 1e-20


def _floored(powers: FloatArray, share: float) -> FloatArray:
    return powers + (share * powers.mean(axis=1, keepdims=True) + 1e-12)
