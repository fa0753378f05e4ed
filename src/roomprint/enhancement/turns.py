"""Whose turn each frame is.

The room estimate finds turns to about a second. Their middles show how each talker sounds, and a linear
discriminant that is fitted to them places their ends. The guide finds dry remarks too brief for an estimate.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_opening, uniform_filter1d

from roomprint.arrays import BoolArray, FloatArray, IntArray
from roomprint.enhancement.passes import Gains, Network
from roomprint.enhancement.plan import Plan
from roomprint.enhancement.spectra import HOP_S

# All were chosen on calls between talkers and rooms of `valid`.
DOUBT_S = 1.5  # this near to a change, the plan is less sure
SHRINKAGE = 0.02
FITS = 2
# In log likelihoods: the most that one frame counts, a change of talker, and a frame's treatment.
MOST_COST, CHANGE_COST, TREATMENT_COST = 4.0, 15.0, 0.2
SAFETY_FRAMES = 2  # at each change go to the drier talker, who would be heard to change
LOUDNESS_EXPONENT = 0.3
REMARK_COST = 0.4  # of its start and of its end, in squared shares of reverberation
SHORTEST_REMARK = 28  # frames: any first word is dry until the room has filled
LEAST_REVERBERANT = 0.3  # a talker with a smaller share cannot be told from a dry one by that alone


def owners(plan: Plan, heard: FloatArray, guide: Network, *, find_dry: bool) -> IntArray:
    """The index of the talker in each frame of the band powers `heard`.

    With `find_dry`, one past the plan's talkers stands for dry speech that is none of theirs.
    """
    times_s = HOP_S * np.arange(heard.shape[1])
    found, needs = plan.talker_at(times_s), np.array([*(talker.need for talker in plan.talkers), 0])
    changes_s = np.compress(np.diff(plan.order) != 0, plan.turns_s[1:])
    sureness = np.minimum(np.abs(times_s - changes_s[:, None]).min(axis=0, initial=np.inf) / DOUBT_S, 1) ** 2
    if find_dry and needs[:-1].all():
        found[_dry_frames(heard, Gains.of(guide, heard[None]))] = len(plan.talkers)
    if not np.ptp(found):
        return found

    traits = _traits(heard)
    for weights in sureness + 1e-6, *[np.ones_like(sureness)] * (FITS - 1):
        present = np.unique(found)
        costs = _discriminant_costs(traits, weights * (found == present[:, None]))
        found = present[cheapest_path(costs.T + TREATMENT_COST * needs[present], CHANGE_COST)]
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(found, SAFETY_FRAMES, "edge"), len(found))
    return np.take_along_axis(nearby, needs[nearby].argmin(axis=0)[None], axis=0)[0]


def _traits(heard: FloatArray) -> FloatArray:
    """`(traits, frames)`, standardised: the spectrum, and how it flickers, as reverberation makes it do."""
    levels = np.log(heard / (heard.mean(axis=1, keepdims=True) + 1e-20) + 1e-4)
    steps = np.diff(levels, prepend=levels[:, :1])
    flicker = steps - uniform_filter1d(steps, 7, axis=0)
    kinds = (levels, len(levels)), (np.abs(flicker), 8), (np.abs(steps), 4)
    traits = np.vstack([one.reshape(count, -1, heard.shape[1]).mean(1, float) for one, count in kinds])
    return (traits - traits.mean(axis=1, keepdims=True)) / (traits.std(axis=1, keepdims=True) + 1e-9)


def _discriminant_costs(traits: FloatArray, weights: FloatArray) -> FloatArray:
    """By how much each talker explains each frame worse than the best does. `weights` choose their frames."""
    means = weights @ traits.T / weights.sum(axis=1, keepdims=True)
    deviations = traits - means[weights.argmax(axis=0)].T
    covariance = np.cov(deviations, aweights=weights.sum(axis=0), ddof=0) + SHRINKAGE * np.eye(len(traits))
    slopes = np.linalg.solve(covariance, means.T).T
    costs = np.vecdot(slopes, means)[:, None] / 2 - slopes @ traits
    return np.minimum(costs - costs.min(axis=0), MOST_COST)


def _dry_frames(heard: FloatArray, gains: Gains) -> BoolArray:
    """Stretches in which the guide takes next to none of the speech for reverberation."""
    spoken = 1 - gains.background
    loudness = (heard * spoken) ** LOUDNESS_EXPONENT
    totals = loudness.sum(axis=0) + 1e-10
    shares = (loudness * np.maximum(1 - gains.speech**2 / (spoken + 1e-6), 0)).sum(axis=0) / totals
    weights = totals * totals.sum() / (totals @ totals)  # about 1 at the usual level
    if (usual := np.average(shares, weights=weights)) < LEAST_REVERBERANT:
        return np.zeros(len(shares), bool)
    states = cheapest_path(weights[:, None] * (shares[:, None] - [usual, 0]) ** 2, REMARK_COST)
    return binary_opening(states, np.ones(SHORTEST_REMARK))


def cheapest_path(costs: FloatArray, change_cost: float) -> IntArray:
    """A state for each row of `(frames, states)`, where every change of state costs extra."""
    totals = costs.astype(float)
    for previous, current in pairwise(totals):
        current += np.minimum(previous, previous.min() + change_cost)
    path = totals.argmin(axis=1)
    excess = totals - totals.min(axis=1, keepdims=True)
    for frame in range(len(path) - 2, -1, -1):
        if excess[frame, path[frame + 1]] <= change_cost:
            path[frame] = path[frame + 1]
    return path
