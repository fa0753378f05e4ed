"""Errors of numeric estimates.

NaN means unknown. A pair without a reference is skipped. A pair without an estimate is skipped too, so give
`count_missing` beside any error. A score of nothing is NaN.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from roomprint.arrays import FloatArray


def mean_absolute_error(reference: ArrayLike, estimate: ArrayLike) -> float:
    reference, estimate = _known_pairs(reference, estimate)
    return _mean(np.abs(estimate - reference))


def bias(reference: ArrayLike, estimate: ArrayLike) -> float:
    """The mean error: positive where the estimates are too high."""
    reference, estimate = _known_pairs(reference, estimate)
    return _mean(estimate - reference)


def pearson(reference: ArrayLike, estimate: ArrayLike) -> float:
    """Pearson's correlation, from -1 to 1; NaN where either side is constant."""
    reference, estimate = _known_pairs(reference, estimate)
    if len(reference) < 2 or np.ptp(reference) == 0 or np.ptp(estimate) == 0:
        return math.nan
    return float(np.corrcoef(reference, estimate)[0, 1])


def coverage(reference: ArrayLike, low: ArrayLike, high: ArrayLike) -> float:
    """The share of references that lie within their intervals. A missing interval is a miss."""
    reference, low, high = _alike(reference, low, high)
    inside = (low <= reference) & (reference <= high)
    return _mean(inside[~np.isnan(reference)])


def count_missing(reference: ArrayLike, estimate: ArrayLike) -> int:
    """How many references have no estimate."""
    reference, estimate = _alike(reference, estimate)
    return int(np.count_nonzero(~np.isnan(reference) & np.isnan(estimate)))


def _alike(*values: ArrayLike) -> list[FloatArray]:
    arrays = [np.asarray(value, dtype=float) for value in values]
    if len({array.shape for array in arrays}) > 1:
        raise ValueError(f"the shapes differ: {[array.shape for array in arrays]}")
    return arrays


def _known_pairs(reference: ArrayLike, estimate: ArrayLike) -> tuple[FloatArray, FloatArray]:
    reference, estimate = _alike(reference, estimate)
    known = ~np.isnan(reference) & ~np.isnan(estimate)
    return reference[known], estimate[known]


def _mean(values: ArrayLike) -> float:
    return float(np.mean(np.asarray(values))) if np.size(values) else math.nan
