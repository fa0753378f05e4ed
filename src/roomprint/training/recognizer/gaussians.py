"""Fit Gaussian mixtures to the frames that an alignment gives each state."""

import numpy as np
from numpy.random import Generator

from roomprint.arrays import FloatArray, IntArray
from roomprint.recognition.mixtures import Mixtures

FRAMES_PER_COMPONENT = 120
MOST_FRAMES = 6000  # per state: more change little
PRIOR_FRAMES = 30.0  # how strongly a variance is drawn to that within all states
ROUNDS = 5
UNUSED = -1e4  # the log weight of a component that a state has too few frames for


def clusters(rng: Generator, points: FloatArray, count: int) -> IntArray:
    """Each point's cluster by a few rounds of k-means; no cluster is empty given `count` points."""
    points = (points - points.mean(axis=0)) / (points.std(axis=0) + 1e-6)
    seeds = rng.choice(len(points), count, replace=False)
    centres = points[seeds]
    for _ in range(ROUNDS):
        nearest = (points @ centres.T - 0.5 * np.sum(centres**2, axis=1)).argmax(axis=1)
        nearest[seeds] = np.arange(count)
        members = np.eye(count, dtype=np.float32)[nearest]
        centres = members.T @ points / members.sum(axis=0)[:, None]
    return nearest


def fit_mixtures(
    rng: Generator,
    features: FloatArray,
    states: IntArray,
    *,
    components: int,
    least_deviation: FloatArray | float = 0.0,
) -> Mixtures:
    """A mixture for each of the states 0 to `states.max()`, by expectation-maximisation."""
    order = rng.permutation(len(states))
    order = order[np.argsort(states[order], kind="stable")]
    groups = [features[part[:MOST_FRAMES]] for part in np.split(order, np.cumsum(np.bincount(states))[:-1])]
    typical = np.mean([frames.var(axis=0) for frames in groups], axis=0) + 1e-6
    floor = np.maximum(0.1 * typical, np.square(least_deviation))

    shape = components, len(groups), features.shape[1]
    result = Mixtures(np.full(shape[:2], UNUSED, "f4"), np.zeros(shape, "f4"), np.ones(shape, "f4"))
    for state, frames in enumerate(groups):
        used = int(np.clip(len(frames) // FRAMES_PER_COMPONENT, 1, components))
        shares = np.eye(used, dtype=np.float32)[clusters(rng, frames, used)]
        for _ in range(ROUNDS if used > 1 else 1):
            mixture = _maximise(frames, shares, typical, floor)
            densities = mixture.log_densities(frames)
            shares = np.exp(
                np.maximum(densities + mixture.log_weights - mixture.mix(densities)[:, None], -30)
            )[..., 0]
        for name in "log_weights", "means", "deviations":
            getattr(result, name)[:used, state] = getattr(mixture, name)[:, 0]
    return result


def _maximise(frames: FloatArray, shares: FloatArray, typical: FloatArray, floor: FloatArray) -> Mixtures:
    counts = shares.sum(axis=0)[:, None] + 1e-6
    means = shares.T @ frames / counts
    variances = (shares.T @ frames**2 - counts * means**2 + PRIOR_FRAMES * typical) / (counts + PRIOR_FRAMES)
    return Mixtures(
        np.log(counts / counts.sum()), means[:, None], np.sqrt(np.maximum(variances, floor))[:, None]
    )


def draw(rng: Generator, mixtures: Mixtures, states: IntArray) -> FloatArray:
    """A random frame from each of `states`."""
    log_weights = mixtures.log_weights[:, states]
    chosen = (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=0), states
    return rng.normal(mixtures.means[chosen], mixtures.deviations[chosen]).astype(np.float32)
