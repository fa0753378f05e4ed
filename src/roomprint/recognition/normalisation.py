"""Spectral normalisation from reliable cells, which undoes the colour of a room's early reflections."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from roomprint.arrays import BoolArray, FloatArray

DIVISOR = 5  # the slides' D
# Chosen on lone digits that the models had not heard.
LONE_FRAMES, STRING_FRAMES = 120, 240
FORMANT_CHANNELS, KEPT_FORMANTS = 5, 0.6


def normalisation_factors(rates: FloatArray, mask: BoolArray | FloatArray | None = None) -> FloatArray:
    """Per channel, the mean of its L largest reliable values, where L is a fifth of the frames.

    A soft mask's cell is reliable from 0.5. A channel with no reliable cell takes after its neighbours.
    """
    count = max(1, len(rates) // DIVISOR)
    reliable = rates if mask is None else rates * (mask >= 0.5)
    largest = np.partition(reliable, -count, axis=0)[-count:]
    found = np.count_nonzero(largest, axis=0)
    known = np.flatnonzero(found)
    if not len(known):
        return np.ones(rates.shape[1], np.float32) if mask is None else normalisation_factors(rates)
    factors = largest.sum(axis=0)[known] / found[known]
    return np.interp(np.arange(rates.shape[1]), known, factors).astype(np.float32)


def normalise(rates: FloatArray, mask: BoolArray | FloatArray | None = None) -> FloatArray:
    """A rate map without the colour of its room and microphone, whatever its level.

    Each channel is divided by the mean of its L largest reliable cells, where L is a fifth of the frames.

    Args:
        rates: A rate map of one utterance, `(frames, channels)`.
        mask: Of the same shape; a soft mask's cell is reliable from 0.5. Without one, every cell is.

    Returns:
        `(frames, channels)`, in which each channel's strong frames lie near 1.
    """
    return rates / normalisation_factors(rates, mask)


def normalise_utterance(rates: FloatArray, mask: BoolArray | FloatArray | None = None) -> FloatArray:
    """`normalise`, but a brief utterance's factors are smoothed across the channels.

    A lone word's long-term spectrum is its own formants, which dividing by it would take away.
    """
    factors = normalisation_factors(rates, mask)
    share = np.float32(np.interp(len(rates), (LONE_FRAMES, STRING_FRAMES), (KEPT_FORMANTS, 0)))
    return rates / (
        factors ** (1 - share) * gaussian_filter1d(factors, FORMANT_CHANNELS, mode="nearest") ** share
    )
