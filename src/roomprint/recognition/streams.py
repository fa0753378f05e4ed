"""The spectral stream, and the weighted combination of streams."""

from collections.abc import Iterable

import numpy as np

from roomprint.arrays import BoolArray, FloatArray
from roomprint.recognition.deltas import delta_mask, deltas
from roomprint.recognition.marginalisation import MarginalTable
from roomprint.recognition.mixtures import Mixtures
from roomprint.recognition.normalisation import normalise_utterance
from roomprint.recognition.ratemap import CHANNELS

FLOOR = 0.2  # -42 dB below a channel's strong frames: a noise floor and digital silence look alike
SOFT_LEVELS = 5


def spectral_features(rates: FloatArray, mask: BoolArray | FloatArray | None = None) -> FloatArray:
    """The normalised rate map beside its deltas, `(frames, 64)`."""
    normalised = np.maximum(normalise_utterance(rates, mask), FLOOR)
    return np.hstack([normalised, deltas(normalised)])


class SpectralStream:
    """Scores rate maps by mixtures over `spectral_features`, whatever their masks."""

    def __init__(self, mixtures: Mixtures) -> None:
        self.mixtures = mixtures
        self._slopes = mixtures.select(features=slice(CHANNELS, None))
        self._tables: dict[int, MarginalTable] = {}

    def log_likelihoods(self, rates: FloatArray, mask: BoolArray | FloatArray | None = None) -> FloatArray:
        """`(frames, states)`. Unreliable cells are bounded; deltas have no bounds, and are dropped."""
        features = spectral_features(rates, mask)
        if mask is None:
            return self.mixtures.log_likelihoods(features)
        densities = self._table(2 if mask.dtype == bool else SOFT_LEVELS).log_densities(
            features[:, :CHANNELS], mask
        )
        densities += self._slopes.log_densities(features[:, CHANNELS:], delta_mask(mask))
        return self.mixtures.mix(densities)

    def _table(self, mask_levels: int) -> MarginalTable:
        if mask_levels not in self._tables:
            statics = self.mixtures.select(features=slice(CHANNELS))
            self._tables[mask_levels] = MarginalTable(statics, mask_levels=mask_levels)
        return self._tables[mask_levels]


def combine(streams: Iterable[tuple[float, FloatArray]]) -> FloatArray:
    """The weighted sum of streams' log likelihoods, such as w · log f(spectral) + (1 - w) · log f(cepstral).

    Each stream is a weight and its log likelihoods `(frames, states)`. The result has that shape.
    """
    return np.sum([weight * scores for weight, scores in streams], axis=0)
