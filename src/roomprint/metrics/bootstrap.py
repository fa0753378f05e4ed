"""How far a score depends on which rooms or talkers happened to be tested."""

import math
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from roomprint.arrays import IntArray


def bootstrap_interval(
    score: Callable[[IntArray], float],
    groups: Iterable[Hashable],
    *,
    confidence: float = 0.9,
    rounds: int = 1000,
    seed: int = 0,
) -> tuple[float, float]:
    """A percentile interval of `score(rows)`, where `groups` names each row's group.

    Whole groups are drawn, because clips of one room err together. Fewer than two groups give NaN.
    """
    numbers: dict[Hashable, int] = {}
    group_of_row = np.array([numbers.setdefault(group, len(numbers)) for group in groups])
    size, rows = len(numbers), np.arange(len(group_of_row))
    if size < 2:
        return math.nan, math.nan
    random = np.random.default_rng(seed)
    draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(rounds))
    scores = np.array([score(rows.repeat(times_drawn[group_of_row])) for times_drawn in draws])
    if np.isnan(scores).all():
        return math.nan, math.nan
    low, high = np.nanquantile(scores, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)
