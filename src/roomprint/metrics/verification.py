"""How well a score tells pairs that belong together from pairs that do not."""

import math

import numpy as np
from numpy.typing import ArrayLike


def equal_error_rate(reference: ArrayLike, score: ArrayLike) -> float:
    """The share of errors at the threshold where false accepts and false rejects are equally likely.

    `reference` is true for pairs that belong together, and `score` is higher for those. One kind gives NaN.
    """
    same, scores = np.asarray(reference, dtype=bool), np.asarray(score, dtype=float)
    if same.all() or not same.any():
        return math.nan
    thresholds = np.append(np.unique(scores), np.inf)
    rejects = np.searchsorted(np.sort(scores[same]), thresholds) / same.sum()
    accepts = 1 - np.searchsorted(np.sort(scores[~same]), thresholds) / (~same).sum()
    return float(np.interp(0, rejects - accepts, rejects))
