"""Where a response starts and ends."""

import numpy as np

from roomprint.arrays import FloatArray, amplitude

ONSET_DB = -20
"""Time zero is the first sample this close to the peak (ISO 3382-1, A.3.4)."""
LEAD_S = 0.002
"""What is kept before time zero: the rise of the direct sound."""


def find_onset(response: FloatArray) -> int:
    """The index of time zero in a one-dimensional response."""
    magnitude = np.abs(response)
    return int(np.argmax(magnitude >= magnitude.max() * amplitude(ONSET_DB)))


def trimmed(response: FloatArray, rate_hz: float) -> tuple[FloatArray, int]:
    """The response without the delay in front and the zeros behind, and the index of time zero in it."""
    onset = find_onset(response)
    start = max(onset - round(LEAD_S * rate_hz), 0)
    end = len(response) - int(np.argmax(response[::-1] != 0))
    return response[start:end], onset - start
