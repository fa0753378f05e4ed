"""Mixtures of diagonal Gaussians, one per HMM state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roomprint.arrays import FloatArray


@dataclass(frozen=True)
class Mixtures:
    """`log_weights` is `(components, states)`; `means` and `deviations` add an axis of features."""

    log_weights: FloatArray
    means: FloatArray
    deviations: FloatArray

    def select(self, *, states: slice = slice(None), features: slice = slice(None)) -> "Mixtures":
        """Some of the states, or the marginal distribution of some of the features."""
        part = np.s_[:, states, features]
        return Mixtures(self.log_weights[:, states], self.means[part], self.deviations[part])

    @cached_property
    def _quadratic(self) -> FloatArray:
        """Each log density's coefficients of x², x and 1, `(3 * features, Gaussians)`."""
        precisions = self.deviations**-2
        constants = -0.5 * (self.means**2 * precisions + np.log(2 * np.pi / precisions))
        terms = np.concatenate([-0.5 * precisions, self.means * precisions, constants], axis=-1)
        return np.ascontiguousarray(terms.reshape(-1, terms.shape[-1]).T, np.float32)

    def log_densities(self, features: FloatArray, shares: FloatArray | None = None) -> FloatArray:
        """Of every Gaussian, `(frames, components, states)`. Each feature counts by its share, 0 to 1."""
        shares = np.ones_like(features) if shares is None else shares
        powers = np.hstack([shares * features**2, shares * features, shares], dtype=np.float32)
        return (powers @ self._quadratic).reshape(len(features), *self.log_weights.shape)

    def mix(self, log_densities: FloatArray) -> FloatArray:
        """The states' log likelihoods, `(frames, states)`, from those of their Gaussians."""
        weighted = log_densities + self.log_weights
        peak = weighted.max(axis=1)
        weighted -= peak[:, None]
        np.maximum(weighted, -40, out=weighted)  # or exp slows down on subnormal numbers
        return peak + np.log(np.exp(weighted, out=weighted).sum(axis=1))

    def log_likelihoods(self, features: FloatArray) -> FloatArray:
        """log f(x | state) of complete features, `(frames, states)`."""
        return self.mix(self.log_densities(features))
