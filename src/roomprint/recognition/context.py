"""Mixtures over a third of a second of cepstra, in which a room's tail can be told from a word."""

from dataclasses import dataclass

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.recognition.cepstra import COEFFICIENTS
from roomprint.recognition.mixtures import Mixtures

OFFSETS = np.array([-20, -14, -10, -7, -4, -2, 0, 2, 4, 7, 10, 14])  # frames


def in_context(cepstra: FloatArray) -> FloatArray:
    """For each frame of `cepstra`, the static coefficients at all `OFFSETS` from it."""
    frames = np.clip(np.arange(len(cepstra))[:, None] + OFFSETS, 0, len(cepstra) - 1)
    return cepstra[frames, :COEFFICIENTS].reshape(len(cepstra), -1)


@dataclass(frozen=True)
class ContextMixtures:
    """`projection` holds the linear discriminants of the HMM states, which the mixtures model."""

    projection: FloatArray
    mixtures: Mixtures

    def log_likelihoods(self, cepstra: FloatArray) -> FloatArray:
        """`(frames, states)`."""
        return self.mixtures.log_likelihoods(in_context(cepstra) @ self.projection)
