"""What the learned mask and the neural acoustic stream are given to look at."""

from typing import Any

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.recognition.normalisation import normalisation_factors

FLOOR = 0.15  # -49 dB


def network_input(levels: FloatArray) -> FloatArray:
    """Two planes `(2, frames, bands)` of log levels, from cube roots of amplitude such as a rate map.

    The first is normalised band by band, which removes a room's colour. The second keeps the spectrum's
    shape, which tells a band with speech from an empty one. Frames come in pairs.
    """
    levels = np.pad(levels, ((0, len(levels) % 2), (0, 0)), mode="edge")
    factors = normalisation_factors(levels)
    planes = np.stack([levels / factors, levels / factors.mean()])
    return (np.log(planes**6 + FLOOR**6) / 3 + 1.7).astype(np.float32)


def slid(levels: FloatArray, shifts: FloatArray | float) -> FloatArray:
    """As if from another vocal tract: each band takes the level that lies so many bands above it."""
    bands = np.arange(levels.shape[1])
    places = np.clip(bands + shifts, 0, bands[-1])
    return levels @ np.maximum(0, 1 - np.abs(bands[:, None] - places)).astype(np.float32)


def run_network(session: Any, levels: FloatArray) -> FloatArray:
    """A network's outputs for each frame of `levels`."""
    return session.run(None, {"features": network_input(levels)[None]})[0][0, : len(levels)]
