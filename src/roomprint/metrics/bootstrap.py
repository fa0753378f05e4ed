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
    rows_of: dict[Hashable, list[int]] = {}
    for row, group in enumerate(groups):
        rows_of.setdefault(group, []).append(row)
    members = [np.array(rows) for rows in rows_of.values()]
    if len(members) < 2:
        return math.nan, math.nan
    random = np.random.default_rng(seed)
    draws = (random.integers(len(members), size=len(members)).tolist() for _ in range(rounds))
    scores = np.array([score(np.concatenate([members[group] for group in draw])) for draw in draws])
    if np.isnan(scores).all():
        return math.nan, math.nan
    low, high = np.nanquantile(scores, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)
